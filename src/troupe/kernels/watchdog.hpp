// Lets the host find out which actor's handler keeps a lease from ending.
#pragma once

#include <troupe/kernels/site.hpp>

namespace troupe::detail {

TROUPE_INLINE u64* suspect_word(const Site& site) {
  return &site.lease->link->suspects[site.block->number % kSuspectWords].actor;
}

/// Notes the actor that this thread runs, or with the empty address that it runs none. A GPU thread writes to its
/// block's memory, since the host's is too far away.
TROUPE_INLINE void note_running(const Site& site, Address actor) {
  if constexpr (kOnGpu) {
    store(&site.block->running[crew::thread()], actor.bits);
  } else {
    store_own(suspect_word(site), actor.bits);
  }
}

TROUPE_INLINE void tell_team(const Site& site, u64 on_block, u64 on_grid) {
  Muster& muster = site.block->muster;
  auto& words = site.lease->link->suspects[site.block->number % kSuspectWords];
  if (muster.suspects[kBlockLine] != on_block) store(&words.on_block, muster.suspects[kBlockLine] = on_block);
  if (muster.suspects[kGridLine] != on_grid) store(&words.on_grid, muster.suspects[kGridLine] = on_grid);
}

/// A team leaves nobody to watch it, so the host hears of each new actor that one runs.
TROUPE_INLINE void note_team(const Site& site, u32 line, Address actor) {
  note_running(site, {});
  if (crew::thread() != kThreads - 1) return;
  const bool is_home = site.block->number == site.block_number();
  tell_team(site, line == kBlockLine ? actor.bits : 0, line == kGridLine && is_home ? actor.bits : 0);
}

/// For one thread, while no team is at work.
TROUPE_INLINE void forget_team(const Site& site) { tell_team(site, 0, 0); }

/// One crew of a GPU block waits until the others have left or mustered, and if that takes long, tells the host whom
/// they run.
template <class AllHere>
TROUPE_INLINE void watch_stragglers(const Site& site, AllHere all_here) {
  constexpr u32 kPollsBetweenReports = 4096;
  bool reported = false;
  for (u32 polls = 1; crew::share(all_here()) == 0; ++polls) {
    if (polls >= 64) pause(polls < 256 ? 32 : 1000);
    if (polls % kPollsBetweenReports != 0) continue;
    TROUPE_ROLLED
    for (u32 thread = crew::rank(); thread < kThreads; thread += crew::kWidth) {
      if (const u64 actor = load(&site.block->running[thread])) store(suspect_word(site), actor);
    }
    reported = true;
  }
  crew::sync();
  if (reported && crew::rank() == 0) store(suspect_word(site), 0);
}

}  // namespace troupe::detail
