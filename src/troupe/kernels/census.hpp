// Finding out on the device whether inboxes are quiet.
//
// A home publishes its position only after a batch has run and its sends are claimed. If two readings in a row find
// every tail at that position, and no count of batches has grown, then between them nothing was queued or running.
#pragma once

#include <troupe/kernels/window.hpp>

namespace troupe::detail {

/// The reply to an ask on the census lane, whose payload has one bit for each pool to look at.
struct Census {
  u32 quiet;
  u32 slots_to_host;  ///< All that the pools have written to their outward lanes, modulo 2^32.
};

struct Reading {
  u32 busy = 0;
  u32 batches = 0;
  u32 slots_to_host = 0;
};

/// An inbox's `tail` and `done`. Pairs with `claim` and `publish`.
TROUPE_INLINE Part load_ends(const Inbox& inbox) {
  static_assert(offsetof(Inbox, done) == offsetof(Inbox, tail) + sizeof(u64));
  return load_pair(&inbox.tail);
}

TROUPE_INLINE Reading read_inboxes(const World& world, u32 pools) {
  constexpr u32 kAtOnce = 12;
  Reading mine;
  for (; pools != 0; pools &= pools - 1) {
    const Route route = world.route(first_bit(pools));
    const Inbox* inboxes = world.granule<Inbox>(route.inboxes);
    const u32 count = route.homes + kOutboxes;
    for (u32 first = crew::rank(); first < count; first += kAtOnce * crew::kWidth) {
      Part ends[kAtOnce];
      for (u32 k = 0; k < kAtOnce; ++k) ends[k] = load_ends(inboxes[least(first + k * crew::kWidth, count - 1)]);
      for (u32 k = 0; k < kAtOnce; ++k) {
        const u32 index = first + k * crew::kWidth;
        mine.busy |= ends[k].low != tail_at(static_cast<u32>(ends[k].high)) ? 1U : 0U;
        // An outbox counts slots in the place of batches.
        const u32 tally = index < count ? static_cast<u32>(ends[k].high >> 32) : 0;
        mine.batches += index < route.homes ? tally : 0;
        mine.slots_to_host += index < route.homes ? 0 : tally;
      }
    }
  }
  if (load(&world.ledger().deferred) != 0 || load(&world.ledger().stashed) != 0) mine.busy = 1;
  return {crew::unite(mine.busy), crew::sum(mine.batches), crew::sum(mine.slots_to_host)};
}

TROUPE_COLD Census take_census(const World& world, u32 pools) {
  const Reading first = read_inboxes(world, pools);
  if (first.busy != 0) return {};
  acquire_fence();  // The second reading must begin after the first has ended.
  const Reading second = read_inboxes(world, pools);
  const bool same = second.busy == 0 && second.batches == first.batches && second.slots_to_host == first.slots_to_host;
  return {same ? 1U : 0U, second.slots_to_host};
}

}  // namespace troupe::detail
