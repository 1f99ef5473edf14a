// What a block keeps for its duties during a lease.
#pragma once

#include <troupe/kernels/duties.hpp>
#include <troupe/kernels/home.hpp>

namespace troupe::detail {

/// A block's shared memory. On the CPU one thread has every duty, and they take turns with one room.
struct BlockMemory {
  Part windows[kHomes + 1][2 * kWindowSlots];
  Part hot_room[2 * kHaulSlots];
  Haul hauls[kOnGpu ? kGpuPorters : 1];
  LanePlace lanes[kLanes];
  OutboxPlace outboxes[kOutboxes];
  Block block;
  // What each duty keeps while its crew is in a team.
  HomeState homes[kHomes];
  SharedLaneState shared_lane;
  u32 credits[kGpuPorters];
  u32 alarms_to_look_at;
};

/// In a pool with a grid, the last porter is the usher.
template <class P>
inline constexpr u32 kWorkingPorters = kGpuPorters - (kHasGrid<P> ? 1 : 0);

}  // namespace troupe::detail
