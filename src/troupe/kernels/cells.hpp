// Where actors live. A range is one block: a header, the state that its actors start from, their cells, and for each
// the head of its list of buffers. A cell is the state and then a seal, which is valid only while the actor lives.
#pragma once

#include <troupe/kernels/buffers.hpp>

namespace troupe::detail {

inline constexpr u32 kMaxStateBytes = 4096;

TROUPE_INLINE constexpr u32 stride_for(u32 state_bytes, u32 alignment) {
  return round_up(round_up(state_bytes, 8) + 8, alignment);
}
template <class A>
inline constexpr u32 kStrideOf = stride_for(sizeof(A), alignof(A));

/// A child's place under a supervisor.
struct Lineage {
  BufferId supervisor;
  u64 ordinal = 0;
};

struct RangeHeader {
  /// Set once every home has its birth message, so that actors that start may message each other.
  u64 seal;
  Address first;
  Lineage lineage;
  u32 count;
  u32 alive;
  u32 granules;
  u32 place;  ///< The first actor's.

  TROUPE_INLINE std::byte* prototype() { return reinterpret_cast<std::byte*>(this + 1); }
  TROUPE_INLINE static u64 seal_for(const World& world, Address first) {
    return first.bits * 0x9E3779B97F4A7C15ULL ^ world.salt;
  }
};

/// What few actors need. Once an actor has one, the head of its list names the dossier.
struct Dossier {
  u32 buffers;
  u32 watchers;  ///< A row of tokens.
  u32 stash_first;
  u32 stash_last;
  u32 suspensions;
  Error restart_cause;  ///< Set while a restart is still to come.
};

// The low byte of a seal: how many granules back the header is, and what the head of the actor's list holds.
inline constexpr u64 kFarHeader = 63;
inline constexpr u64 kHasDossier = 64;
inline constexpr u64 kOwnsBuffers = 128;
/// Flipping this bit makes the common path take a suspended actor for an absent one.
inline constexpr u64 kSuspended = 256;

/// The place of one actor. Only its home may use it.
struct Cell {
  Address address;
  u32 stride;
  u32 place = address.cell();  ///< It differs only for an actor that an upgrade has moved.

  [[nodiscard]] TROUPE_INLINE u64 offset() const { return u64{place} * stride; }
  [[nodiscard]] TROUPE_INLINE bool within(const World& world) const { return offset() + stride <= world.bytes; }
  [[nodiscard]] TROUPE_INLINE u64* seal(const World& world) const { return world.at<u64>(offset() + stride - 8); }
  [[nodiscard]] TROUPE_INLINE bool matches(const World& world, u64 seen) const {
    return (seen ^ (address.bits ^ world.salt) << 8) >> 8 == 0;
  }
  [[nodiscard]] TROUPE_INLINE bool running(const World& world) const {
    return within(world) && matches(world, load_own(seal(world)));
  }
  [[nodiscard]] TROUPE_INLINE bool suspended(const World& world) const {
    return within(world) && matches(world, load_own(seal(world)) ^ kSuspended);
  }
  /// Any thread that has heard of the actor may ask this.
  [[nodiscard]] TROUPE_INLINE bool alive(const World& world) const {
    if (!within(world)) return false;
    const u64 seen = peek(seal(world));
    return matches(world, seen) || matches(world, seen ^ kSuspended);
  }
  [[nodiscard]] TROUPE_INLINE bool has(const World& world, u64 flag) const {
    return (load_own(seal(world)) & flag) != 0;
  }
  TROUPE_INLINE void flip(const World& world, u64 flag) const { store_own(seal(world), load_own(seal(world)) ^ flag); }

  TROUPE_INLINE void set_seal(const World& world, u32 header) const {
    const u64 distance = least(offset() / kGranuleBytes - header, kFarHeader);
    // Actors of several homes write the same value, and each reads back its own.
    if (distance == kFarHeader) store(&world.origins[offset() / kPageBytes], header);
    store_own(seal(world), (address.bits ^ world.salt) << 8 | distance);
  }

  [[nodiscard]] TROUPE_INLINE u32 header_granule(const World& world) const {
    const u64 distance = load_own(seal(world)) & kFarHeader;
    if (distance == kFarHeader) return load(&world.origins[offset() / kPageBytes]);
    return static_cast<u32>(offset() / kGranuleBytes - distance);
  }
  [[nodiscard]] TROUPE_INLINE RangeHeader& header(const World& world) const {
    return *world.granule<RangeHeader>(header_granule(world));
  }

  /// It is written only when first needed, which spares a large spawn from touching them all.
  [[nodiscard]] TROUPE_INLINE u32& list_head(const World& world) const {
    const RangeHeader& range = header(world);
    return world.at<u32>((u64{range.place} + range.count) * stride)[place - range.place];
  }
  [[nodiscard]] TROUPE_INLINE Dossier& dossier(const World& world) const {
    return *world.granule<Dossier>(list_head(world));
  }

  [[nodiscard]] TROUPE_INLINE Owner as_owner(const World& world) const {
    if (has(world, kHasDossier)) return {address.bits, &dossier(world).buffers};
    u32& head = list_head(world);
    if (!has(world, kOwnsBuffers)) {
      head = 0;
      flip(world, kOwnsBuffers);
    }
    return {address.bits, &head};
  }
};

/// Returns the actor's dossier, which it makes if need be, or null if there is no memory.
TROUPE_COLD Dossier* need_dossier(const World& world, Cell cell, u32 seed) {
  if (cell.has(world, kHasDossier)) return &cell.dossier(world);
  const u32 granule = allocate_block(world, sizeof(Dossier), seed);
  if (granule == 0) return nullptr;
  u32& head = *cell.as_owner(world).first;
  auto* dossier = world.granule<Dossier>(granule);
  *dossier = {head, 0, 0, 0, 0, Error::none};
  head = granule;
  cell.flip(world, kHasDossier);
  return dossier;
}

/// A range whose type changed its size in an upgrade. Its addresses stay, and an open-addressed table leads from them
/// to the new cells. The table never changes while pools run.
struct Move {
  Address first;
  u32 count;
  u32 place;
  u32 stride;
  u32 unused;

  TROUPE_INLINE static u32 first_probe(Address actor, u32 slots) { return pick(scatter(actor.generation()), slots); }
};

TROUPE_INLINE Cell locate(const World& world, Address actor, u32 stride) {
  if (world.move_slots == 0) return {actor, stride};
  const Move* moves = world.granule<Move>(world.moves);
  for (u32 at = Move::first_probe(actor, world.move_slots); moves[at].count != 0; at = (at + 1) % world.move_slots) {
    const u32 index = actor.cell() - moves[at].first.cell();
    if (index < moves[at].count && moves[at].first.plus(index).bits == actor.bits) {
      return {actor, moves[at].stride, moves[at].place + index};
    }
  }
  return {actor, stride};
}

/// A moved range no longer holds the memory that its addresses name, so no new range may have its generation.
TROUPE_INLINE u32 next_generation(const World& world) {
  const Move* moves = world.granule<Move>(world.moves);
  for (;;) {
    const auto generation = static_cast<u32>(fetch_add(&world.ledger().spawns, 1) % (kGenerations - 1) + 1);
    if (world.move_slots == 0) return generation;
    u32 at = Move::first_probe(Address::of(0, 0, generation, 0), world.move_slots);
    while (moves[at].count != 0 && moves[at].first.generation() != generation) at = (at + 1) % world.move_slots;
    if (moves[at].count == 0 || world.move_slots > kGenerations) return generation;
  }
}

/// Makes a zeroed buffer that the actor owns. Its granule is 0 if there is no memory.
TROUPE_COLD BufferId allocate_owned(const World& world, Cell cell, u64 bytes, u32 seed) {
  const BufferId id = make_zeroed_buffer(world, bytes, seed);
  if (id.granule == 0) return id;
  store(&header_of(world, id.granule).owner, cell.address.bits);
  enlist(world, cell.as_owner(world), id.granule);
  release_fence();  // Pairs with the acquire in `pin`.
  return id;
}

}  // namespace troupe::detail
