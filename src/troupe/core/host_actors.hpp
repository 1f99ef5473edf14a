// The actors that run on the host: their addresses, their mailboxes, and the strands that drain those.
#pragma once

#include <boost/asio/any_io_executor.hpp>
#include <memory>
#include <mutex>
#include <unordered_map>

#include <troupe/core/gate.hpp>
#include <troupe/core/host_actor.hpp>

namespace troupe::detail {

class Hub;

class HostActors final : public Gate {
 public:
  HostActors(Hub& hub, std::size_t byte_limit) : hub_(hub), byte_limit_(byte_limit) {}

  Address spawn(const boost::asio::any_io_executor& executor, std::unique_ptr<HostActor> actor);

  /// Refuses while the mailboxes together are over their limit.
  bool put(Parts messages) override;
  /// Ignores the limit. For replies, whose number the open asks bound.
  void deliver(Parts messages);

  /// Waits for running handlers and destroys the actors. Returns how many had mail left.
  std::size_t close();

  /// Grows with every message.
  [[nodiscard]] u64 posted() const { return posted_.load(); }
  [[nodiscard]] bool idle() const {
    const u64 before = finished_.load();
    return before == posted();
  }
  [[nodiscard]] u64 handled() const { return handled_.load(); }

 private:
  struct Mailbox;

  std::shared_ptr<Mailbox> find(u64 address);
  void schedule(const std::shared_ptr<Mailbox>& mailbox);
  void drain(const std::shared_ptr<Mailbox>& mailbox);
  bool run(Mailbox& mailbox, const Part* message);
  void retire(Mailbox& mailbox);
  void bury(const Part* message);

  Hub& hub_;
  std::size_t byte_limit_;
  std::mutex mutex_;
  std::unordered_map<u64, std::shared_ptr<Mailbox>> mailboxes_;
  u64 spawned_ = 0;
  std::atomic<bool> closed_{false};
  // Counted in parts, so that their difference is the size of the mailboxes.
  std::atomic<u64> posted_{0};
  std::atomic<u64> finished_{0};
  std::atomic<u64> handled_{0};
};

}  // namespace troupe::detail
