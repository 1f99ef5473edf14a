// Blocks of any size, for actors, buffers and open asks. Any thread of any pool may allocate and free.
//
// A block of up to half a page is a row of granules in a slab, whose free granules are the bits of one word. That
// word is zero for every other page, so any page may be probed. A slab that empties is a free page again.
#pragma once

#include <troupe/kernels/crew.hpp>
#include <troupe/kernels/pages.hpp>

namespace troupe::detail {

inline constexpr u32 kSmallBytes = kPageBytes / 2;

TROUPE_INLINE u64 granule_mask(u32 count) { return (u64{1} << count) - 1; }

/// Takes `count` granules in a row from a page if it is a slab with room, or returns 0.
TROUPE_INLINE u32 take_granules(const World& world, u32 page, u32 count) {
  u64* word = &world.slabs[page];
  for (u64 vacant = load(word);;) {
    u64 starts = vacant;
    for (u32 length = 1; length < count;) {
      const u32 step = least(length, count - length);
      starts &= starts >> step;
      length += step;
    }
    if (starts == 0) return 0;
    const u32 first = first_bit64(starts);
    // Pairs with the `fetch_or` in `free_block`.
    const u64 seen = compare_swap(word, vacant, vacant & ~(granule_mask(count) << first));
    if (seen == vacant) return page * kPageGranules + first;
    vacant = seen;
  }
}

/// Looks for room in `probes` pages in a row, starting at random among those that may be slabs.
TROUPE_INLINE u32 search_slabs(const World& world, u32 count, u32 seed, u32 probes) {
  const u32 reach = load(&world.ledger().slab_reach);
  u32 depth = pick(scatter(seed + scatter(ticks())), reach);
  for (u32 left = least(probes, reach); left != 0; --left, depth = depth + 1 == reach ? 0 : depth + 1) {
    if (const u32 granule = take_granules(world, world.pages - 1 - depth, count)) return granule;
  }
  return 0;
}

TROUPE_INLINE u32 open_slab(const World& world, u32 count, u32 seed, bool for_mail) {
  if (!(for_mail ? draw(world, 1, kReplyPages, 0) : draw_heap(world, 1))) return 0;
  Ledger& ledger = world.ledger();
  const u32 page = take_page(world, seed, false);
  fetch_add(&ledger.slabs, 1);
  const u32 depth = world.pages - page;
  for (u32 reach = load(&ledger.slab_reach); reach < depth;) reach = compare_swap(&ledger.slab_reach, reach, depth);
  store(&world.slabs[page], ~granule_mask(count));
  return page * kPageGranules;
}

TROUPE_INLINE u32 allocate_small(const World& world, u32 count, u32 seed, bool for_mail) {
  u32* hint = &world.ledger().slab_hints[seed % kSlabHints];
  u32 granule = take_granules(world, load(hint), count);
  if (granule != 0) return granule;
  granule = search_slabs(world, count, seed, 4);
  if (granule == 0) granule = open_slab(world, count, seed, for_mail);
  if (granule == 0) granule = search_slabs(world, count, seed, 256);
  if (granule != 0) store(hint, granule / kPageGranules);
  return granule;
}

/// Returns the first granule of a block with unknown contents, or 0. Callers with different seeds rarely contend.
/// A small block `for_mail` may use the pages that are kept for messages.
TROUPE_COLD u32 allocate_block(const World& world, u64 bytes, u32 seed, bool for_mail = false) {
  if (bytes > world.bytes) return 0;
  u32 granule = 0;
  // The threads of a warp share a seed; at once, each would open a slab of its own.
  crew::in_turn([&] {
    granule = bytes <= kSmallBytes
                  ? allocate_small(world, static_cast<u32>(divide_up(bytes, kGranuleBytes)), seed, for_mail)
                  : take_run(world, static_cast<u32>(divide_up(bytes, kPageBytes))) * kPageGranules;
  });
  return granule;
}

TROUPE_COLD void free_block(const World& world, u32 granule, u64 bytes) {
  release_fence();  // Our writes must land before those of the block's next user.
  const u32 page = granule / kPageGranules;
  if (bytes > kSmallBytes) {
    give_run(world, page, static_cast<u32>(divide_up(bytes, kPageBytes)));
    return;
  }
  const u64 mask = granule_mask(static_cast<u32>(divide_up(bytes, kGranuleBytes))) << granule % kPageGranules;
  u64* word = &world.slabs[page];
  if (~(fetch_or(word, mask) | mask) != 0 || ~compare_swap(word, ~u64{0}, 0) != 0) return;
  fetch_sub(&world.ledger().slabs, 1);
  unmark_run(world, page, page + 1);
  repay_heap(world, 1);
}

/// Whether a block, which may long be gone, starts with that seal.
TROUPE_INLINE bool is_sealed(const World& world, u32 granule, u64 seal) {
  return granule != 0 && granule < world.pages * kPageGranules && peek(world.granule<u64>(granule)) == seal;
}

/// A number that tells a buffer or ticket from earlier ones in the same place.
TROUPE_INLINE u32 next_serial(const World& world) { return fetch_add(&world.ledger().serials, 1); }

}  // namespace troupe::detail
