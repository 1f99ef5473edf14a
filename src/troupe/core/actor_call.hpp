// An ask or a monitor of a host actor, whose outcome becomes a `Reply` or a `Down` in its mailbox.
#pragma once

#include <troupe/core/call.hpp>

namespace troupe::detail {

class Hub;

class ActorCall final : public Call {
 public:
  ActorCall(Hub& hub, const Asker& its_asker) : hub_(hub), asker_(its_asker) {}

  void complete(const Outcome& outcome) override;
  [[nodiscard]] const Asker* asker() const override { return &asker_; }

 private:
  Hub& hub_;
  Asker asker_;
};

}  // namespace troupe::detail
