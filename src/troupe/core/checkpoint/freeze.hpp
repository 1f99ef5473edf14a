// Holds a runtime still: no lease runs, nobody else uses the arena, and the keeper rests. Senders fill the lanes.
#pragma once

#include <spdlog/fmt/fmt.h>

#include <troupe/core/error.hpp>
#include <troupe/core/hub.hpp>

namespace troupe::detail {

class Freeze {
 public:
  /// The caller holds `structure_mutex`. Throws if a lease does not end in time.
  Freeze(Hub& hub, Clock::time_point deadline, const char* call) : arena_(hub.arena.monopolise()), pools_(hub) {
    for (LivePool* pool : hub.pools()) {
      // In short steps, so that a shutdown need not wait for this.
      while (!pool->await_lease(deadline_after(std::chrono::milliseconds(10)))) {
        check(hub.failure(), call);
        if (Clock::now() < deadline) continue;
        fail(Error::timed_out, fmt::format("{}: a handler in the pool {} has not returned", call, pool->name()));
      }
      if (const std::string fault = pool->fault(); !fault.empty()) hub.report_loss(fault);
    }
    check(hub.failure(), call);
    keeper_ = hub.keeper.pause();
  }

 private:
  class Pools {
   public:
    explicit Pools(Hub& hub) : hub_(hub) {
      for (LivePool* pool : hub_.pools()) pool->freeze();
    }
    Pools(const Pools&) = delete;
    Pools& operator=(const Pools&) = delete;
    ~Pools() {
      for (LivePool* pool : hub_.pools()) pool->thaw();
      hub_.keeper.nudge();
    }

   private:
    Hub& hub_;
  };

  std::unique_lock<std::shared_mutex> arena_;
  Pools pools_;
  std::unique_lock<std::mutex> keeper_;
};

}  // namespace troupe::detail
