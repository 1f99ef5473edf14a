#include <troupe/core/inlet.hpp>

#include <troupe/core/live_pool.hpp>

namespace troupe::detail {
namespace {

/// The device has read the lines ahead, so they are not ours to write, and the next claim would wait for each.
void prefetch_for_writing(const Part* part) {
#ifdef __x86_64__
  asm volatile("prefetchw %0" : : "m"(*part));
#else
  __builtin_prefetch(part, 1);
#endif
}

constexpr u64 kPrefetchParts = 24;

}  // namespace

bool Inlet::put(Parts messages) {
  const u64 slots = messages.size() / 2;
  u64 at = tail_.load(std::memory_order_relaxed);
  do {
    if (at + slots > room_.load(std::memory_order_acquire)) {
      const u64 room = consumed() + kLaneSlots;
      room_.store(room, std::memory_order_release);  // Passes on the acquire of the reader's position.
      if (at + slots > room) return false;
    }
    // Sequentially consistent, with `LivePool::awake_`: the pool sees this claim as it parks, or we see it parked.
  } while (!tail_.compare_exchange_weak(at, at + slots));
  u64 part = 2 * at;
  Lane& lane = *lane_;
  for (const Part& content : messages) {
    if (part % 4 == 0) prefetch_for_writing(lane.at(part + kPrefetchParts));
    lane.put(part++, content);
  }
  pool_->keep_awake();
  return true;
}

}  // namespace troupe::detail
