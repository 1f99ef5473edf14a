// An operation on the host that completes exactly once.
#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include <troupe/kernels/slot.hpp>

namespace troupe::detail {

/// What an ask came to. The words beyond the reply are zero.
struct Outcome {
  Error error = Error::none;
  std::array<u32, kMaxMessageWords> words{};
};

/// The host actor that an outcome is for, and the form of its message.
struct Asker {
  Address actor;
  Address target;
  u64 tag;
  u32 id;
  std::uint16_t value_words;
  std::uint16_t watches;  ///< It is a monitor.
};

/// The outcome in a message of kind `answer`.
inline Outcome outcome_in(const Part* message) {
  Outcome outcome{Header::in(*message).error()};
  const u32 words = least(Header::in(*message).slots() * kSlotWords - 2, kMaxMessageWords);
  for (u32 i = 0; i < words; ++i) outcome.words[i] = word_at(message, 2 + i);
  return outcome;
}

class Call {
 public:
  Call() = default;
  Call(const Call&) = delete;
  Call(Call&&) = delete;
  Call& operator=(const Call&) = delete;
  Call& operator=(Call&&) = delete;
  virtual ~Call() = default;

  /// Completes the call, unless something else already has. Any thread may try.
  bool finish(const Outcome& outcome) {
    if (!settle([] { return true; })) return false;
    complete(outcome);
    return true;
  }

  /// Marks the call as done if it is not yet, and `attempt` succeeds. The caller must then complete it.
  template <class Attempt>
  bool settle(Attempt attempt) {
    const std::scoped_lock lock(mutex_);
    if (done() || !attempt()) return false;
    done_.store(true, std::memory_order_release);  // Pairs with the load in `done`.
    return true;
  }

  [[nodiscard]] bool done() const { return done_.load(std::memory_order_acquire); }

  /// Passes the outcome on. It runs on any thread, so it neither waits nor calls the application.
  virtual void complete(const Outcome& outcome) = 0;

  /// Null unless a host actor waits for it. Only such calls survive a checkpoint.
  [[nodiscard]] virtual const Asker* asker() const { return nullptr; }

  /// Its number among the open calls, or 0 while it has none.
  std::atomic<u64> number{0};

 private:
  std::mutex mutex_;
  std::atomic<bool> done_{false};
};

}  // namespace troupe::detail
