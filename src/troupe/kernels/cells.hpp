// Where actors live. A range is one block: a header, the state that its actors start from, their cells, and for each
// the head of its list of buffers. A cell is the state and then a seal, which is valid only while the actor lives.
#pragma once

#include <troupe/kernels/buffers.hpp>
#include <troupe/kernels/inbox.hpp>

namespace troupe::detail {

inline constexpr u32 kMaxStateBytes = 4096;

template <class A>
inline constexpr u32 kStrideOf = round_up<u32>(round_up<u32>(sizeof(A), 8) + 8, alignof(A));

struct RangeHeader {
  u64 bytes;
  u64 first;  ///< The address of the first actor.
  u32 count;
  u32 alive;
  u32 announced;  ///< Every home has its birth message, so actors that start may message each other.
  u32 unused;

  TROUPE_INLINE std::byte* prototype() { return reinterpret_cast<std::byte*>(this + 1); }
};

// The low byte of a seal: how many granules back the header is, and whether the actor's list of buffers is in use.
inline constexpr u64 kFarHeader = 127;
inline constexpr u64 kOwnsBuffers = 128;

/// The place of one actor. Only its home may use it.
struct Cell {
  Address address;
  u32 stride;

  [[nodiscard]] TROUPE_INLINE u64 offset() const { return u64{address.cell()} * stride; }
  [[nodiscard]] TROUPE_INLINE bool within(const World& world) const { return offset() + stride <= world.bytes; }
  [[nodiscard]] TROUPE_INLINE u64* seal(const World& world) const { return world.at<u64>(offset() + stride - 8); }
  [[nodiscard]] TROUPE_INLINE bool matches(const World& world, u64 seen) const {
    return (seen ^ (address.bits ^ world.salt) << 8) >> 8 == 0;
  }
  [[nodiscard]] TROUPE_INLINE bool alive(const World& world) const {
    return within(world) && matches(world, load_own(seal(world)));
  }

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

  /// The list head is written only when first needed, which spares a large spawn from touching them all.
  [[nodiscard]] TROUPE_INLINE Owner as_owner(const World& world) const {
    const RangeHeader& range = header(world);
    const u32 first = Address{range.first}.cell();
    u32* list = world.at<u32>((u64{first} + range.count) * stride) + (address.cell() - first);
    if (const u64 seen = load_own(seal(world)); (seen & kOwnsBuffers) == 0) {
      *list = 0;
      store_own(seal(world), seen | kOwnsBuffers);
    }
    return {address.bits, list};
  }
};

/// Makes a zeroed buffer that the actor owns. Its granule is 0 if there is no memory.
TROUPE_COLD BufferId allocate_owned(const World& world, Cell cell, u64 bytes, u32 seed) {
  const BufferId id = make_buffer(world, bytes, seed);
  if (id.granule == 0) return id;
  auto* data = world.at<Part>(data_offset(id.granule));
  TROUPE_ROLLED
  for (u64 i = 0; i < divide_up(bytes, sizeof(Part)); ++i) data[i] = {};
  store(&header_of(world, id.granule).owner, cell.address.bits);
  enlist(world, cell.as_owner(world), id.granule);
  release_fence();  // Pairs with the acquire in `pin`.
  return id;
}

/// Ends an actor and frees its buffers. The last of a range frees the range.
TROUPE_COLD void retire(const World& world, Cell cell) {
  if ((load_own(cell.seal(world)) & kOwnsBuffers) != 0) free_owned(world, *cell.as_owner(world).first);
  const u32 granule = cell.header_granule(world);
  RangeHeader& range = *world.granule<RangeHeader>(granule);
  const u64 bytes = range.bytes;
  store_own(cell.seal(world), 0);
  release_fence();  // This actor's last writes must land before the memory is reused.
  if (fetch_sub(&range.alive, 1) == 1) free_block(world, granule, bytes);
}

/// An order to every home about its actors in a range. The message's target is the first of them.
struct Sweep {
  enum class Op : u8 { birth, stop, read, write };

  u64 data;  ///< The offset of the range's header for a birth, and of the states for a read or write.
  Token token;
  u32 count;
  Op op;
};

TROUPE_INLINE u32 homes_swept(const Route& route, u32 count) { return least(count, route.homes); }

/// Posts a sweep to all its homes, or for lack of memory to none.
TROUPE_COLD bool post_sweep(const World& world, Route route, Address first, Sweep sweep) {
  const u32 homes = homes_swept(route, sweep.count);
  if (!draw_mail(world, homes)) return false;
  const auto letter = pack<Kind::sweep>(first.bits, 0, sweep);
  auto* inboxes = world.granule<Inbox>(route.inboxes);
  u32 unspent = homes;
  TROUPE_ROLLED
  for (u32 i = 0; i < homes; ++i) {
    unspent -= post(world, inboxes[route.home_of(first.plus(i))], letter, Fund::prepaid).pages;
  }
  repay_mail(world, unspent);
  return true;
}

struct Brood {
  u32 pool;
  u32 type;
  u32 stride;
  u32 state_bytes;
  u32 count;
};

/// Spawns a range and returns its first address, or 0 for lack of memory. The births are in the homes' inboxes by
/// then, ahead of any message that could name the new actors.
TROUPE_COLD Address spawn_range(const World& world, Brood brood, const void* prototype, u32 seed) {
  const u64 preamble = sizeof(RangeHeader) + brood.state_bytes;
  // Cells lie at multiples of their stride, which may take up to one stride of padding.
  const u64 bytes = preamble + brood.stride + u64{brood.count} * (brood.stride + sizeof(u32));
  const u32 granule = allocate_block(world, bytes, seed);
  if (granule == 0) return {};
  const u64 offset = u64{granule} * kGranuleBytes;
  const u32 generation = fetch_add(&world.ledger().spawns, 1) % (kGenerations - 1) + 1;
  const auto cell = static_cast<u32>(divide_up(offset + preamble, brood.stride));
  const Address first = Address::of(brood.pool, brood.type, generation, cell);

  RangeHeader& range = *world.at<RangeHeader>(offset);
  range = {bytes, first.bits, brood.count, brood.count, 0, 0};
  memcpy(range.prototype(), prototype, brood.state_bytes);
  release_fence();  // Pairs with the fence at the start of a sweep.
  if (!post_sweep(world, world.route(brood.pool), first, {offset, {}, brood.count, Sweep::Op::birth})) {
    free_block(world, granule, bytes);
    return {};
  }
  store(&range.announced, 1);
  return first;
}

}  // namespace troupe::detail
