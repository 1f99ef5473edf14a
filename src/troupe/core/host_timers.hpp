// The delayed and periodic messages of the host and its actors, which the keeper sends.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include <troupe/core/gate.hpp>
#include <troupe/core/options.hpp>
#include <troupe/kernels/result.hpp>

namespace troupe::detail {

class Hub;

struct HostTimer {
  u64 number;
  u64 due;     ///< On the runtime's clock.
  u64 period;  ///< 0 if it fires once.
  u64 owner;   ///< The actor with which a periodic one ends, or 0.
  std::vector<Part> message;
};

class HostTimers {
 public:
  explicit HostTimers(Hub& hub) : hub_(hub) {}

  /// Fails if timers would pass the ceiling on the host's memory, which does not hold for the runtime's own.
  Result<Timer> set(const Part* message, u64 delay, u64 period, Address owner);
  Error cancel(u64 number, Address caller);
  void cancel_owned(Address owner);

  /// Sends what is due, and returns when the next is. For the keeper alone.
  Clock::time_point tend(Clock::time_point now);

  /// Copies out the timers and the last number. Nobody can set or cancel one while the lock is held.
  [[nodiscard]] std::unique_lock<std::mutex> save(std::vector<HostTimer>& timers, u64& last_number);
  void restore(const std::vector<HostTimer>& timers, u64 last_number);
  [[nodiscard]] bool used();

 private:
  static std::size_t cost(const HostTimer& timer) { return timer.message.size() * sizeof(Part) + 192; }
  void insert(HostTimer timer);
  HostTimer remove(u64 number);

  Hub& hub_;
  std::mutex mutex_;
  std::map<u64, HostTimer> timers_;
  std::set<std::pair<u64, u64>> by_due_;
  std::set<std::pair<u64, u64>> by_owner_;
  u64 last_number_ = 0;
  std::size_t bytes_ = 0;
  std::atomic<u64> earliest_{kNever};  // Lets the keeper's loop pass by without taking the mutex.
};

}  // namespace troupe::detail
