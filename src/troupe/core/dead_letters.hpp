// Counts the messages that die on the host, and publishes the counts of the whole runtime.
#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include <troupe/core/options.hpp>
#include <troupe/kernels/chore.hpp>

namespace troupe::detail {

class Hub;

inline constexpr const char* kDeadLetterTopic = "troupe.dead_letters";

class DeadLetterOffice {
 public:
  explicit DeadLetterOffice(Hub& hub) : hub_(hub) {}

  Error count(Error reason, Address target);
  [[nodiscard]] u64 operator[](u32 reason) const { return counts_[reason].load(std::memory_order_relaxed); }
  /// Those together with the pools'.
  [[nodiscard]] std::map<Error, u64> by_reason(const Tally& pools) const;
  /// Of the host's, the ones for a pool's type of actor.
  [[nodiscard]] u64 of_type(u32 pool, u32 type) const { return by_type_[pool][type].load(std::memory_order_relaxed); }

  /// Returns the topic's name. What dies from the first call on is published there.
  u64 open_topic();
  [[nodiscard]] bool publishes() const { return topic_ != 0; }
  /// Publishes what is new, at most once a millisecond. Returns when it wants the next look. For the keeper alone.
  Clock::time_point tend(Clock::time_point now);

 private:
  Hub& hub_;
  std::array<std::atomic<u64>, kErrorRoom> counts_{};
  std::array<std::atomic<u64>, kErrorRoom> targets_{};
  std::array<std::array<std::atomic<u64>, kMaxTypes>, kMaxPools + 1> by_type_{};
  std::mutex opening_;
  std::atomic<u64> topic_{0};  // Storing it hands the rest to the keeper.
  std::array<u64, kErrorRoom> published_from_host_{};
  std::array<u64, kErrorRoom> published_from_pools_{};
  Clock::time_point next_look_;
};

}  // namespace troupe::detail
