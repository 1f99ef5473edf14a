// The GPU's scheduler: a block shares out its duties among its warps.
#pragma once

#include <troupe/kernels/block_memory.hpp>

namespace troupe::detail {

/// A warp's way through a lease.
struct Shift {
  bool resumed = false;
  bool finished = false;
  bool busy = false;  ///< It did work or left some.
  u32 expected = 0;   ///< The arrivals that the courier waits for.
  bool may_rest = false;
};

/// Works at a duty until the lease ends, which returns true, or until the crew is wanted for a muster.
template <class P, class Duty>
TROUPE_INLINE bool hold(const Site& site, Duty& duty, Shift& shift) {
  if (shift.resumed) {
    if (awaits_turn<P>(site)) return false;
    duty.resume();
    if (crew::share(site.lease_is_over()) != 0) return true;
  }
  do {
    const bool moved = duty.work();
    shift.busy |= moved;
    if constexpr (kHasTeams<P>) {
      while (shift.may_rest && !shift.busy && crew::share(just_mustered(site) && !is_called<P>(site)) != 0) pause(32);
      if (crew::share(is_called<P>(site) || awaits_turn<P>(site)) != 0) return false;
    }
  } while (crew::share(site.lease_is_over()) == 0);
  return true;
}

/// On the GPU each duty has a warp to itself, so that none waits for another's trip to memory. True once it is done.
template <class P>
TROUPE_INLINE bool work_shift(const Site& site, BlockMemory& memory, Shift& shift) {
  const u32 number = crew::number();
  const auto see_through = [&](auto duty, auto& kept) {
    shift.resumed ? duty.restore(kept) : duty.enter();
    if (!duty.has_work()) return true;
    if (hold<P>(site, duty, shift)) {
      shift.busy |= duty.leave();
      return true;
    }
    crew::sync();
    if (crew::rank() == 0) kept = duty.state();
    return false;
  };
  if (number < kHomes) {
    const Site own = site.at_door(number, home_step<P>(*site.lease));
    return see_through(Home<P>(own, memory.windows[number], memory.hot_room), memory.homes[number]);
  }
  if (number == kHomes) return see_through(SharedLaneDuty<P>(site, memory.hauls[0]), memory.shared_lane);
  if (number == kHomes + kGpuPorters) {
    return see_through(CourierDuty<P>(site, memory.windows[kHomes], memory.outboxes), memory.alarms_to_look_at);
  }
  if constexpr (kHasGrid<P>) {
    if (number == kHomes + kWorkingPorters<P>) return usher<P>(site);
  }
  const u32 blocks = site.lease->blocks;
  const u32 porter = (number - kHomes - 1) * blocks + site.block_number();
  return see_through(
      OtherLanesDuty(site, memory.hauls[number - kHomes], memory.lanes, porter, (kWorkingPorters<P> - 1) * blocks),
      memory.credits[number - kHomes]);
}

/// True if there was work, or some is left.
template <class P>
TROUPE_INLINE bool serve_in_warps(const Site& site, BlockMemory& memory) {
  constexpr u64 kQuietLeases = 16;
  const u32 porter = crew::number() - kHomes;
  u64* last_traffic = nullptr;
  Shift shift;
  if (kHasTeams<P> && porter < kGpuPorters) {
    last_traffic = &site.lease->grid->last_traffic[(site.block_number() * kGpuPorters + porter) % kTrafficWords];
    const u64 last = load(last_traffic);
    shift.may_rest = crew::share(last == 0 || site.lease->number - last > kQuietLeases) != 0;
  }
  note_running(site, {});
  do {
    if (!shift.finished) {
      shift.finished = work_shift<P>(site, memory, shift);
      if (last_traffic != nullptr && shift.finished && shift.busy) store(last_traffic, site.lease->number);
      const bool is_counted = crew::number() < kHomes + kWorkingPorters<P>;
      if (shift.finished && is_counted && crew::rank() == 0) fetch_sub(&memory.block.crews_at_work, 1);
    }
    if (crew::number() == kHomes + kGpuPorters) {
      shift.expected += kHomes + kGpuPorters;
      watch_stragglers(site, [&] {
        return kHasTeams<P> ? load(&memory.block.muster.arrivals) == shift.expected
                            : load(&memory.block.crews_at_work) == 0;
      });
    } else if (kHasTeams<P> && crew::rank() == 0) {
      fetch_add(&memory.block.muster.arrivals, 1);
    }
    shift.resumed = true;
  } while (kHasTeams<P> && attend<P>(site));
  return shift.busy;
}

}  // namespace troupe::detail
