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

  /// Its number among the open calls, or 0 while it has none.
  std::atomic<u64> number{0};

 private:
  std::mutex mutex_;
  std::atomic<bool> done_{false};
};

}  // namespace troupe::detail
