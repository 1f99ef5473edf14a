// Lets the host find out which actor's handler keeps a lease from ending.
#pragma once

#include <troupe/kernels/site.hpp>

namespace troupe::detail {

TROUPE_INLINE u64* suspect_word(const Site& site) {
  return &site.lease->link->suspects[site.block_number() % kSuspectWords].actor;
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

/// A team leaves nobody to watch it, so the host hears of each new actor whose handler one runs.
TROUPE_INLINE void note_team(const Site& site, Address actor) {
  if (!kOnGpu || crew::thread() != kThreads - 1 || site.block->number != site.block_number()) return;
  if (site.block->muster.suspect != actor.bits) store(suspect_word(site), site.block->muster.suspect = actor.bits);
}

/// For one thread, while no team is at work.
TROUPE_INLINE void forget_team(const Site& site) {
  if (site.block->muster.suspect != 0) store(suspect_word(site), site.block->muster.suspect = 0);
}

/// One crew of a GPU block stays until the others have left, and if that takes long, tells the host whom they run.
/// It breaks off for a muster.
template <class IsCalled>
TROUPE_INLINE void watch_stragglers(const Site& site, IsCalled is_called) {
  constexpr u32 kPollsBetweenReports = 4096;
  bool reported = false;
  for (u32 polls = 1; crew::share(load(&site.block->crews_at_work) != 0 && !is_called()) != 0; ++polls) {
    pause(polls < 64 ? 32 : 1000);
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
