// The messages that reach a suspended actor wait in its stash, a list of blocks that count as held by messages. So a
// flood of such an actor pushes back on the host as any other does.
#pragma once

#include <troupe/kernels/answer.hpp>
#include <troupe/kernels/cells.hpp>

namespace troupe::detail {

/// Its slots follow it.
struct alignas(kSlotBytes) StashBlock {
  u32 next;
  u32 granules;
  u32 taken;
  u32 filled;
  u32 incarnation;

  TROUPE_INLINE Part* slot(u32 index) { return reinterpret_cast<Part*>(this + 1 + index); }
};

TROUPE_INLINE void count_as_mail(const World& world, std::int64_t granules) {
  Ledger& ledger = world.ledger();
  const u64 before = fetch_add(&ledger.stashed, static_cast<u64>(granules));
  const u64 pages = (before + static_cast<u64>(granules)) / kPageGranules - before / kPageGranules;
  if (pages != 0) fetch_add(&ledger.budget, pages);
}

/// False if there is no memory.
TROUPE_COLD bool stash(const World& world, Dossier& dossier, const Part* message, u32 seed) {
  const u32 slots = Header::in(*message).slots();
  auto* last = dossier.stash_first != 0 ? world.granule<StashBlock>(dossier.stash_last) : nullptr;
  if (last == nullptr || last->filled + slots >= 2 * last->granules || last->incarnation != world.incarnation) {
    const u32 granules = least(slots / 2 + 1 + (last != nullptr ? 2 * last->granules : 0), kSmallBytes / kGranuleBytes);
    const u32 granule = allocate_block(world, u64{granules} * kGranuleBytes, seed, true);
    if (granule == 0) return false;
    count_as_mail(world, granules);
    (last != nullptr ? last->next : dossier.stash_first) = dossier.stash_last = granule;
    last = world.granule<StashBlock>(granule);
    *last = {0, granules, 0, 0, world.incarnation};
  }
  TROUPE_ROLLED
  for (u32 i = 0; i < 2 * slots; ++i) last->slot(last->filled)[i] = message[i];
  last->filled += slots;
  return true;
}

/// The oldest message, or null.
TROUPE_INLINE const Part* stash_front(const World& world, const Dossier& dossier) {
  if (dossier.stash_first == 0) return nullptr;
  StashBlock& block = *world.granule<StashBlock>(dossier.stash_first);
  if (block.incarnation != world.incarnation) forget_reply_cell(block.slot(block.taken));
  return block.slot(block.taken);
}

TROUPE_COLD void pop_stash(const World& world, Dossier& dossier) {
  const u32 granule = dossier.stash_first;
  StashBlock& block = *world.granule<StashBlock>(granule);
  block.taken += Header::in(*block.slot(block.taken)).slots();
  if (block.taken != block.filled) return;
  dossier.stash_first = block.next;
  count_as_mail(world, -std::int64_t{block.granules});
  free_block(world, granule, u64{block.granules} * kGranuleBytes);
}

}  // namespace troupe::detail
