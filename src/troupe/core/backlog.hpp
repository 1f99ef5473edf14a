// Messages from senders that must not wait, held in order until their gate has room.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <vector>

#include <troupe/core/call.hpp>
#include <troupe/core/gate.hpp>

namespace troupe::detail {

class OpenCalls;

class Backlog {
 public:
  Backlog(OpenCalls& calls, std::size_t byte_limit) : calls_(calls), byte_limit_(byte_limit) {}

  /// Queues one message, or returns false at the limit, which `forced` ones may pass. With a call, that call completes
  /// when the message goes through the gate, and if it completes first the message is withdrawn.
  bool push(Gate& gate, Parts message, std::shared_ptr<Call> call, bool forced = false);

  /// Puts what fits. True if messages remain.
  bool flush();

  [[nodiscard]] bool empty() const { return bytes_.load() == 0; }
  [[nodiscard]] bool is_full() const { return bytes_.load() >= byte_limit_; }

  /// Copies out the messages that have been accepted. Nothing is queued while the lock is held.
  [[nodiscard]] std::unique_lock<std::mutex> save(std::vector<Part>& messages);

 private:
  struct Waiting {
    std::vector<Part> parts;
    std::shared_ptr<Call> call;
  };

  static std::size_t cost(Parts message) { return message.size_bytes() + sizeof(Waiting); }
  bool release(Gate& gate, const Waiting& waiting);

  OpenCalls& calls_;
  std::size_t byte_limit_;
  std::atomic<std::size_t> bytes_{0};
  std::mutex mutex_;
  std::map<Gate*, std::deque<Waiting>> queues_;
};

}  // namespace troupe::detail
