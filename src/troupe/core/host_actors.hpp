// The actors that run on the host: their addresses, their mailboxes, and the strands that drain those.
#pragma once

#include <array>
#include <boost/asio/any_io_executor.hpp>
#include <memory>
#include <mutex>
#include <unordered_map>

#include <troupe/core/gate.hpp>
#include <troupe/core/host_actor.hpp>

namespace troupe::detail {

class Hub;

class HostActors {
 public:
  HostActors(Hub& hub, std::size_t byte_limit) : hub_(hub), byte_limit_(byte_limit) {
    for (Entrance& entrance : entrances_) entrance.actors = this;
  }

  /// There are many gates, so that messages that wait for one actor rarely hold up those for another.
  Gate& gate_for(Address actor) { return entrances_[actor.cell() % entrances_.size()]; }

  Address spawn(const boost::asio::any_io_executor& executor, std::unique_ptr<HostActor> actor);

  /// Refuses while the mailboxes together are near their limit, and a receiver is behind.
  bool put(Parts messages);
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
  struct Entrance final : Gate {
    HostActors* actors = nullptr;
    bool put(Parts messages) override { return actors->put(messages); }
  };

  bool keeps_up(u64 address);
  void evict(Mailbox& mailbox);

  std::shared_ptr<Mailbox> find(u64 address);
  void schedule(const std::shared_ptr<Mailbox>& mailbox);
  void drain(const std::shared_ptr<Mailbox>& mailbox);
  bool run(Mailbox& mailbox, const Part* message);
  void retire(Mailbox& mailbox);
  void bury(const Part* message);

  Hub& hub_;
  std::size_t byte_limit_;
  std::array<Entrance, 256> entrances_;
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
