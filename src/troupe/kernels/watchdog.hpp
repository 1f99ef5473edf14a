// Lets the host find out which actor's handler keeps a lease from ending.
#pragma once

#include <troupe/kernels/site.hpp>

namespace troupe::detail {

TROUPE_INLINE u64* suspect_word(const Site& site) {
  return &site.lease->link->suspects[(site.home >> kHomeShift) % kSuspectWords].actor;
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

/// One crew of a GPU block stays until the others have left, and if that takes long, tells the host whom they run.
TROUPE_INLINE void watch_stragglers(const Site& site) {
  constexpr u32 kPollsBetweenReports = 4096;
  bool reported = false;
  for (u32 polls = 1; crew::share(load(&site.block->crews_at_work)) != 0; ++polls) {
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
