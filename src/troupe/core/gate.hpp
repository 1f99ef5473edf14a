// A way in for the host's messages, which may be full: a lane, or the mailboxes of the host actors.
#pragma once

#include <atomic>
#include <span>

#include <troupe/kernels/slot.hpp>

namespace troupe::detail {

/// Whole messages, back to back.
using Parts = std::span<const Part>;

inline Parts first_message(const Part* parts) { return {parts, std::size_t{2} * Header::in(*parts).slots()}; }

class Gate {
 public:
  Gate() = default;
  Gate(const Gate&) = delete;
  Gate(Gate&&) = delete;
  Gate& operator=(const Gate&) = delete;
  Gate& operator=(Gate&&) = delete;
  virtual ~Gate() = default;

  /// Takes all of the messages or none, and never waits for room. It does not look at the backlog.
  virtual bool put(Parts messages) = 0;

  /// The same, but only if nothing is waiting, which keeps each sender's order.
  bool try_put(Parts messages) { return !backed_up.load(std::memory_order_acquire) && put(messages); }

  /// Messages wait for this gate in the backlog, which clears this after it has put the last of them.
  std::atomic<bool> backed_up{false};
};

}  // namespace troupe::detail
