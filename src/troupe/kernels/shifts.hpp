// How a block shares out its duties for a lease: among its warps on the GPU, and in turn on the CPU.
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

/// Like the next, it returns true if there was work, or some is left.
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

/// Tells the other threads of a pool on the CPU if this one leaves by an exception.
class Presence {
 public:
  TROUPE_INLINE explicit Presence(GridMuster* grid) : grid_(grid) {}
  Presence(const Presence&) = delete;
  Presence(Presence&&) = delete;
  Presence& operator=(const Presence&) = delete;
  Presence& operator=(Presence&&) = delete;
  TROUPE_INLINE ~Presence() {
    if (grid_ != nullptr) store(&grid_->broken, 1);
  }

  TROUPE_INLINE void leave() { grid_ = nullptr; }

 private:
  GridMuster* grid_;
};

/// When an idle thread yields its core. A yield is a system call, which the next message would wait for, so the thread
/// first spins for a while. It spins little for the rest of a lease in which another thread has taken up a yield.
class Idling {
 public:
  TROUPE_INLINE void note(bool moved, u32 now) {
    if (moved) moved_at_ = now;
    if (now - moved_at_ < spin_ticks_) return;
    pause(0);
    if (ticks() - now > kLongTicks) spin_ticks_ = kShortTicks;
  }

 private:
  static constexpr u32 kLongTicks = 20'000;
  static constexpr u32 kShortTicks = 1'000;

  u32 moved_at_ = ticks();
  u32 spin_ticks_ = kLongTicks;
};

/// The CPU's one crew is its own usher. False if no turn was called.
template <class P>
TROUPE_COLD bool attend_alone(const Site& site) {
  if constexpr (kHasGrid<P>) listen<P>(site);
  return attend<P>(site);
}

template <class P>
TROUPE_INLINE bool serve_in_turn(const Site& site, BlockMemory& memory) {
  Presence presence(site.lease->grid);
  Home<P> home(site, memory.windows[0], memory.hot_room);
  SharedLaneDuty<P> shared(site, memory.hauls[0]);
  OtherLanesDuty others(site, memory.hauls[0], memory.lanes, site.home, site.lease->blocks);
  CourierDuty<P> outboxes(site, memory.windows[0], memory.outboxes);
  home.enter();
  shared.enter();
  others.enter();
  outboxes.enter();
  const auto work = [&](auto& duty) {
    bool moved = duty.work();
    if constexpr (kHasTeams<P>) {
      moved |= attend_alone<P>(site);
      duty.resume();
    }
    return moved;
  };
  bool busy = false;
  Idling idling;
  u32 now = ticks();
  do {
    bool moved = shared.has_work() && work(shared);
    moved |= others.work();
    // A porter brings in up to four windows at a time, and the home must be able to keep up.
    for (u32 i = 0; i < kHaulSlots / kWindowSlots && (i == 0 || !site.lease_is_over()) && work(home); ++i) moved = true;
    moved |= outboxes.work();
    busy |= moved;
    const u32 before = now;
    now = ticks();
    if (moved) memory.block.meter.busy += now - before;
    idling.note(moved, now);
  } while (!site.lease_is_over(now));
  busy |= home.leave();
  busy |= shared.has_work() && shared.leave();
  busy |= others.leave();
  busy |= outboxes.leave();
  if constexpr (kHasGrid<P>) {
    while (!usher<P>(site)) attend_alone<P>(site);
  }
  presence.leave();
  return busy;
}

}  // namespace troupe::detail
