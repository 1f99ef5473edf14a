// The runtime's one thread. While any pool is awake it renews leases, collects what pools send to the host, and
// completes the calls that nobody polls for. Otherwise it sleeps.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include <troupe/core/collator.hpp>
#include <troupe/core/gate.hpp>
#include <troupe/core/options.hpp>
#include <troupe/kernels/link.hpp>

namespace troupe::detail {

class Hub;
class LivePool;

class Keeper {
 public:
  explicit Keeper(Hub& hub) : hub_(hub) {}

  void start();
  void stop();

  /// Makes the keeper go round at least once more. Any thread may call it.
  void nudge();

  /// Keeps the keeper between two rounds until the lock is released.
  [[nodiscard]] std::unique_lock<std::mutex> pause();

 private:
  struct Round {
    bool awake = false;    // A pool is running.
    bool waiting = false;  // Messages wait for room.
    bool moved = false;
    Clock::time_point deadline = Clock::time_point::max();
  };

  void run();
  Round go_round(Clock::time_point now);
  void collect(LivePool& pool, u32 outbox, Round& round);
  void take_answers(Parts messages);
  void sleep_until(Clock::time_point time);

  Hub& hub_;
  std::thread thread_;
  std::atomic<bool> stopping_{false};
  std::atomic<bool> nudged_{false};
  std::mutex turnstile_;  // Without it, the keeper would always get the next mutex back first.
  std::mutex round_mutex_;
  std::mutex mutex_;
  std::condition_variable wakeup_;
  std::vector<Part> parts_;
  Collator collator_;
};

}  // namespace troupe::detail
