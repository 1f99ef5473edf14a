// One block's part of one lease: the body of a pool's kernel, and of a pool's thread on the CPU.
#pragma once

#include <troupe/kernels/duties.hpp>
#include <troupe/kernels/home.hpp>

namespace troupe::detail {

/// A block's shared memory. On the CPU one thread has every duty, and they take turns with one room.
struct Scratch {
  Part windows[kHomes + 1][2 * kWindowSlots];
  Part hot_room[2 * kHaulSlots];
  Haul hauls[kOnGpu ? kGpuPorters : 1];
  LanePlace lanes[kLanes];
  OutboxPlace outboxes[kOutboxes];
  Block block;
};

template <class... Actors>
TROUPE_INLINE void prepare_block(const Lease& lease, u32 number, Block& block, Pool<Actors...> /*pool*/) {
  static_assert(sizeof...(Actors) >= 1 && sizeof...(Actors) <= kMaxTypes, "A pool holds from 1 to 32 actor types.");
  for (u32 i = crew::rank(); i < kHomes; i += crew::kWidth) {
    const Inbox& inbox = lease.inboxes[number * kHomes + i];
    block.doors[i] = {0, inbox.front.position, inbox.hot, inbox.rear};
  }
  if (crew::rank() != 0) return;
  u32 type = 0;
  ((block.type_keys[type++] = kTypeKey<Actors>), ...);
  while (type < kMaxTypes) block.type_keys[type++] = 0;
  block.hot_room_taken = 0;
  block.mailed = 0;
}

/// Works at a duty until the lease ends. True if it did work or left some.
template <class Duty>
TROUPE_INLINE bool hold(const Site& site, Duty& duty) {
  bool busy = false;
  do {
    busy |= duty.work();
  } while (crew::share(site.lease_is_over()) == 0);
  return busy;
}

/// On the GPU each duty has a warp to itself, so that none waits for another's trip to memory.
template <class P>
TROUPE_INLINE bool serve_in_warps(Site site, Scratch& scratch) {
  const u32 number = crew::number();
  const auto see_through = [&](auto duty) {
    if (!duty.has_work()) return false;
    const bool busy = hold(site, duty);
    return duty.leave() || busy;
  };
  if (number < kHomes) {
    site.home += number;
    return see_through(Home<P>(site, scratch.windows[number], scratch.hot_room));
  }
  if (number == kHomes) return see_through(SharedLaneDuty<P>(site, scratch.hauls[0]));
  if (number == kHomes + kGpuPorters) return see_through(OutboxDuty(site, scratch.windows[kHomes], scratch.outboxes));
  const u32 blocks = site.lease->blocks;
  const u32 porter = (number - kHomes - 1) * blocks + (site.home >> kHomeShift);
  return see_through(
      OtherLanesDuty(site, scratch.hauls[number - kHomes], scratch.lanes, porter, (kGpuPorters - 1) * blocks));
}

template <class P>
TROUPE_INLINE bool serve_in_turn(const Site& site, Scratch& scratch) {
  constexpr u32 kSpinsBeforeYield = 16;
  Home<P> home(site, scratch.windows[0], scratch.hot_room);
  SharedLaneDuty<P> shared(site, scratch.hauls[0]);
  OtherLanesDuty others(site, scratch.hauls[0], scratch.lanes, site.home, site.lease->blocks);
  OutboxDuty outboxes(site, scratch.windows[0], scratch.outboxes);
  bool busy = false;
  u32 idle = 0;
  do {
    bool moved = shared.has_work() && shared.work();
    moved |= others.work();
    // A porter brings in up to four windows at a time, and the home must be able to keep up.
    for (u32 i = 0; i < kHaulSlots / kWindowSlots && home.work(); ++i) moved = true;
    moved |= outboxes.work();
    busy |= moved;
    idle = moved ? 0 : idle + 1;
    if (idle > kSpinsBeforeYield) pause(0);
  } while (!site.lease_is_over());
  busy |= home.leave();
  busy |= shared.has_work() && shared.leave();
  busy |= others.leave();
  return outboxes.leave() || busy;
}

template <class P>
TROUPE_FN inline void serve(const Lease& lease, u32 number) {
#ifdef __CUDA_ARCH__
  __shared__ Scratch scratch;
#else
  Scratch scratch;
#endif
  const Site site{&lease, &scratch.block, number * kHomes, ticks()};
  const bool first_crew = crew::number() == 0;
  if (first_crew) prepare_block(lease, number, scratch.block, P{});
  crew::sync_block();

  bool busy = false;
  if constexpr (kOnGpu) {
    busy = serve_in_warps<P>(site, scratch);
  } else {
    busy = serve_in_turn<P>(site, scratch);
  }
  if (busy && crew::rank() == 0) store(&lease.state->busy, 1);
  crew::sync_block();

  if (first_crew && crew::rank() == 0 && scratch.block.mailed != 0) {
    release_to_host();  // The host must find the messages when it hears the bells, and the bells when it has the
                        // report.
    for (u32 pools = scratch.block.mailed; pools != 0; pools &= pools - 1) {
      store(&lease.world.commons->bells[first_bit(pools)], 1);
    }
    release_to_host();
  }
  if (crew::last_out(&lease.state->leavers, lease.blocks)) {
    const u64 report = 2 * lease.number + exchange(&lease.state->busy, 0);
    release_to_host();  // Pairs with the host's load of the report, after which it looks at the lanes once more.
    store(&lease.link->report, report);
  }
}

}  // namespace troupe::detail
