// Waiting on the host for something that the device does without telling anyone.
#pragma once

#include <mutex>
#include <thread>

#include <troupe/core/options.hpp>

namespace troupe::detail {

/// Waking a sleeping thread costs about this much, so shorter waits are spent polling.
inline constexpr Duration kSpinTime = std::chrono::microseconds(100);

inline void relax_core() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

/// Paces a polling loop: it spins at first, then yields, then sleeps. The clock starts at the first slow round.
class Patience {
 public:
  explicit Patience(Duration timeout) : timeout_(timeout) {}

  /// Waits a little. False once the timeout has passed.
  bool wait() {
    if (++rounds_ < kBlindRounds) {
      relax_core();
      return true;
    }
    const Duration waited = elapsed();
    if (waited >= timeout_) return false;
    if (waited < 4 * kSpinTime) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::min<Duration>(waited / 64, std::chrono::milliseconds(1)));
    }
    return true;
  }

  /// As `wait`, after a round that was itself a wait for the device, so that at first there is no need for another.
  bool wait_after_round_trip() {
    rounds_ = kBlindRounds;
    return elapsed() < std::min(timeout_, 4 * kSpinTime) || wait();
  }

  Duration remaining() { return timeout_ - std::min(timeout_, elapsed()); }

 private:
  static constexpr std::uint64_t kBlindRounds = 256;

  Duration elapsed() {
    const Clock::time_point now = Clock::now();
    if (start_ == Clock::time_point{}) start_ = now;
    return now - start_;
  }

  Duration timeout_;
  Clock::time_point start_;
  std::uint64_t rounds_ = 0;
};

/// The lock is not held if the deadline passed first. It polls, since ThreadSanitizer does not know timed locks.
template <class Mutex>
std::unique_lock<Mutex> lock_before(Mutex& mutex, Clock::time_point deadline) {
  std::unique_lock lock(mutex, std::try_to_lock);
  for (Patience patience(time_until(deadline)); !lock && patience.wait();) static_cast<void>(lock.try_lock());
  return lock;
}

}  // namespace troupe::detail
