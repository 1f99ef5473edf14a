// The page allocator, which any thread of any pool may call.
//
// A caller first draws on the budget and then finds its pages in the map, so a search for one page always ends.
// Single pages come from the end of the arena and runs from its start, which keeps long runs available.
#pragma once

#include <troupe/kernels/world.hpp>

namespace troupe::detail {

/// Pages that only replies may take.
inline constexpr u32 kReplyPages = 32;
/// Pages that actors and buffers must leave for messages, beside one for each inbox.
inline constexpr u32 kMailPages = 128;

inline constexpr u32 kRandomProbes = 32;

TROUPE_INLINE std::int64_t free_pages(u64 budget) { return static_cast<std::int32_t>(budget >> 32); }
TROUPE_INLINE u32 mail_pages(u64 budget) { return static_cast<u32>(budget); }

/// Takes `pages` from the budget if `spare` remain. `as_mail` of them count as held by messages.
TROUPE_INLINE bool draw(const World& world, u32 pages, u32 spare, u32 as_mail) {
  u64* budget = &world.ledger().budget;
  const std::int64_t needed = std::int64_t{pages} + spare;
  // An overdraft makes others fail until it is paid back, so it looks first.
  if (free_pages(load(budget)) < needed) return false;
  const u64 change = u64{as_mail} - (u64{pages} << 32);
  if (free_pages(fetch_add(budget, change)) >= needed) return true;
  fetch_sub(budget, change);
  return false;
}

TROUPE_INLINE bool draw_mail(const World& world, u32 pages, u32 spare = kReplyPages) {
  return draw(world, pages, spare, pages);
}

TROUPE_INLINE void repay_mail(const World& world, u32 pages) {
  fetch_add(in_device_memory(&world.ledger().budget), (u64{pages} << 32) - pages);
}

TROUPE_INLINE bool draw_heap(const World& world, u32 pages) {
  return draw(world, pages, kMailPages + static_cast<u32>(load(&world.ledger().inboxes)), 0);
}

TROUPE_INLINE void repay_heap(const World& world, u32 pages) { fetch_add(&world.ledger().budget, u64{pages} << 32); }

/// A reading of how full the store is. Taking it and judging it are apart, so that other work can hide the wait.
struct StoreLevel {
  Part budget_and_inboxes;

  TROUPE_INLINE explicit StoreLevel(const World& world) : budget_and_inboxes(load_pair(&world.ledger().budget)) {}

  /// True once a backlog holds half of what actors and buffers leave. The rest is for handlers, which cannot wait.
  [[nodiscard]] TROUPE_INLINE bool low() const {
    const u64 budget = budget_and_inboxes.low;
    return mail_pages(budget) > budget_and_inboxes.high && free_pages(budget) < mail_pages(budget);
  }
};

/// Finds a page that has been drawn from the budget. A page for messages comes back zeroed.
TROUPE_INLINE u32 take_page(const World& world, u32 seed, bool for_mail) {
  const Ledger& ledger = world.ledger();
  const u32 words = world.pages / 32;
  // Probes fall at random within twice the room that single pages need, so that they rarely collide. Stepping on
  // from a full word would crawl through the dense end of the arena, so that is only the last resort.
  const u32 window = least(words, (mail_pages(load(&ledger.budget)) + load(&ledger.slabs)) / 16 + 2);
  u32 random = seed + scatter(ticks());
  for (u32 probes = 0, depth = 0;; ++probes) {
    random = scatter(random + probes);
    depth = probes < kRandomProbes ? pick(random, window) : (depth + 1) % words;
    const u32 index = words - 1 - depth;
    u64 seen = load(&world.page_map[index]);
    while (const u32 vacant = ~static_cast<u32>(seen)) {
      const u32 above = vacant & ~low_bits(random >> 8 & 31);
      const u32 bit = first_bit(above != 0 ? above : vacant);
      // Pairs with the `fetch_and` that gave the page back, which followed a release fence.
      seen = fetch_or(&world.page_map[index], (for_mail ? 1 : 1 | u64{1} << 32) << bit);
      if ((seen >> bit & 1) != 0) continue;
      const u32 page = index * 32 + bit;
      if (for_mail && (seen >> (32 + bit) & 1) != 0) {
        Part* parts = world.slot(page * kPageSlots);
        TROUPE_ROLLED
        for (u32 i = 0; i < 2 * kPageSlots; ++i) parts[i] = {};
        release_fence();  // The zeros must land before any sender's stamps.
      }
      return page;
    }
  }
}

/// Gives back a page of messages that has been zeroed and fenced.
TROUPE_INLINE void give_mail_page(const World& world, u32 page) {
  fetch_and(in_device_memory(&world.page_map[page / 32]), ~((1 | u64{1} << 32) << page % 32));
  repay_mail(world, 1);
}

/// The pages of `[first, end)` that share a word of the map with `first`.
TROUPE_INLINE u32 run_mask(u32 first, u32 end) { return low_bits(least(end - first, 32 - first % 32)) << first % 32; }

TROUPE_INLINE void unmark_run(const World& world, u32 first, u32 end) {
  TROUPE_ROLLED
  for (u32 at = first; at < end; at = (at | 31) + 1) fetch_and(&world.page_map[at / 32], ~u64{run_mask(at, end)});
}

TROUPE_INLINE bool mark_run(const World& world, u32 first, u32 end) {
  for (u32 at = first; at < end; at = (at | 31) + 1) {
    const u64 mask = run_mask(at, end);
    const u64 seen = fetch_or(&world.page_map[at / 32], mask | mask << 32);
    if ((seen & mask) == 0) continue;
    fetch_and(&world.page_map[at / 32], ~(mask & ~seen));
    unmark_run(world, first, at);
    return false;
  }
  return true;
}

/// Takes the first run of `count` free pages at or after `page`, or returns 0.
TROUPE_INLINE u32 take_run_from(const World& world, u32 page, u32 count) {
  for (u32 length = 0; page < world.pages;) {
    const u32 taken = static_cast<u32>(load(&world.page_map[page / 32])) >> page % 32;
    if ((taken & 1) != 0) {
      page += ~taken != 0 ? first_bit(~taken) : 32;
      length = 0;
      continue;
    }
    const u32 gap = least(taken != 0 ? first_bit(taken) : 32 - page % 32, count - length);
    page += gap;
    length += gap;
    if (length < count) continue;
    if (mark_run(world, page - count, page)) return page - count;
    page -= count - 1;
    length = 0;
  }
  return 0;
}

/// Takes `count` pages in a row for an actor range or a buffer, or returns 0.
TROUPE_COLD u32 take_run(const World& world, u32 count) {
  if (!draw_heap(world, count)) return 0;
  u32* rover = &world.ledger().rover;
  // The rover is only a hint. Moving it first sends simultaneous callers to different places.
  const u32 start = fetch_add(rover, count);
  u32 page = take_run_from(world, start, count);
  if (page == 0) page = take_run_from(world, 0, count);
  if (page != start) store(rover, page == 0 ? 0 : page + count);
  if (page == 0) repay_heap(world, count);
  return page;
}

TROUPE_INLINE void give_run(const World& world, u32 page, u32 count) {
  unmark_run(world, page, page + count);
  repay_heap(world, count);
  u32* rover = &world.ledger().rover;
  if (page < load(rover)) store(rover, page);
}

}  // namespace troupe::detail
