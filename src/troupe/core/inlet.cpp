#include <troupe/core/inlet.hpp>

#include <troupe/core/live_pool.hpp>

namespace troupe::detail {

bool Inlet::put(Parts messages) {
  const u64 slots = messages.size() / 2;
  u64 at = 0;
  const auto fits = [&](u64 end) {
    if (has_room(end)) return true;
    const u64 room = consumed() + kLaneSlots;
    room_.store(room, std::memory_order_release);
    return end <= room;
  };
  if (!tail_.claim(at, slots, fits)) return false;
  Lane& lane = *lane_;
  for (u64 slot = 0; slot < slots; slot += 2) prefetch(lane, at + slot);
  for (u64 slot = 0; slot < slots; ++slot) stamp(lane, at + slot, &messages[2 * slot]);
  keep_awake();
  return true;
}

void Inlet::wake() { pool_->wake(); }

}  // namespace troupe::detail
