// The CPU's scheduler: one thread takes a block's duties in turn.
#pragma once

#include <troupe/kernels/block_memory.hpp>

namespace troupe::detail {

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

/// True if there was work, or some is left.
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
