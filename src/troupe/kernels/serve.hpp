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
    block.doors[i] = {0, inbox.front.position, inbox.hot, inbox.rear, first_due(lease.world, inbox), 0};
  }
  if (crew::rank() != 0) return;
  u32 type = 0;
  ((block.type_keys[type++] = kTypeKey<Actors>), ...);
  while (type < kMaxTypes) block.type_keys[type++] = 0;
  block.crews_at_work = kHomes + kGpuPorters;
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
  if (number == kHomes + kGpuPorters) return see_through(CourierDuty(site, scratch.windows[kHomes], scratch.outboxes));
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
  CourierDuty outboxes(site, scratch.windows[0], scratch.outboxes);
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

/// For one thread of a block whose crews have all left.
TROUPE_INLINE void close_block(const Lease& lease, const Block& block) {
  u64 due = kNever;
  for (const Door& door : block.doors) due = least(due, door.due);
  for (u64 known = 0; due != kNever && (known == 0 || due < known);) {
    const u64 seen = compare_swap(&lease.state->first_alarm, known, due);
    known = seen == known ? due : seen;
  }
  if (block.mailed == 0) return;
  // The host must find the messages when it hears the bells, and the bells when it has the report.
  release_to_host();
  for (u32 pools = block.mailed; pools != 0; pools &= pools - 1)
    store(&lease.world.commons->bells[first_bit(pools)], 1);
  release_to_host();
}

/// For the last thread of the pool.
TROUPE_INLINE void report(const Lease& lease) {
  const u64 due = exchange(&lease.state->first_alarm, 0);
  const u64 busy = exchange(&lease.state->busy, 0);
  store(&lease.link->until_alarm, due == 0 ? kNever : due - least(due, runtime_now(lease.world)));
  TROUPE_ROLLED
  for (u32 reason = 0; lease.reports_dead_letters && reason < kErrorRoom; ++reason) {
    const Part dead = load_pair(&lease.world.ledger().dead[reason].target);
    if (dead.high == 0) continue;
    store(&lease.link->dead[reason].target, dead.low);
    store(&lease.link->dead[reason].count, dead.high);
  }
  release_to_host();  // Pairs with the host's load of the report, after which it looks at the lanes once more.
  store(&lease.link->report, 2 * lease.number + busy);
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
    note_running(site, {});
    busy = serve_in_warps<P>(site, scratch);
    if (crew::number() == kHomes + kGpuPorters) {
      watch_stragglers(site);
    } else if (crew::rank() == 0) {
      fetch_sub(&scratch.block.crews_at_work, 1);
    }
  } else {
    busy = serve_in_turn<P>(site, scratch);
  }
  if (busy && crew::rank() == 0) store(&lease.state->busy, 1);
  crew::sync_block();

  if (first_crew && crew::rank() == 0) close_block(lease, scratch.block);
  if (crew::last_out(&lease.state->leavers, lease.blocks)) report(lease);
}

}  // namespace troupe::detail
