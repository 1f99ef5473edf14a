// A way in for the host's messages, which may be full: a lane, or the mailboxes of the host actors.
#pragma once

#include <atomic>
#include <span>
#include <vector>

#include <troupe/kernels/ticket.hpp>

namespace troupe::detail {

/// Whole messages, back to back.
using Parts = std::span<const Part>;

inline Parts first_message(const Part* parts) { return {parts, std::size_t{2} * Header::in(*parts).slots()}; }

template <class Visit>
void each_message(Parts messages, Visit visit) {
  for (std::size_t at = 0; at < messages.size(); at += first_message(&messages[at]).size()) visit(&messages[at]);
}

inline void append(std::vector<Part>& to, Parts messages) { to.insert(to.end(), messages.begin(), messages.end()); }

inline Letter<kMaxSlots> wrap(const Parcel& parcel) {
  Letter<kMaxSlots> letter{};
  for (u32 i = 0; i < 2 * parcel.header.slots(); ++i) {
    letter.parts[i] = pack_part(i, parcel.header, parcel.target.bits, parcel.payload, parcel.words);
  }
  return letter;
}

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

  /// The same, but only if nothing is waiting, which keeps each sender's order. Pairs with `Backlog::flush`.
  bool try_put(Parts messages) { return !backed_up.load(std::memory_order_acquire) && put(messages); }

  /// Messages wait for this gate in the backlog, which clears this after it has put the last of them.
  std::atomic<bool> backed_up{false};
  /// It carries the runtime's own messages, so it stays open while a shutdown drains.
  bool is_control = false;
};

}  // namespace troupe::detail
