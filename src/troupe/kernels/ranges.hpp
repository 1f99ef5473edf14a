// Spawning a range, and the orders that go to all its homes.
#pragma once

#include <troupe/kernels/cells.hpp>
#include <troupe/kernels/inbox.hpp>

namespace troupe::detail {

/// An order to a home about its actors in a range. The message's target is the first of them.
struct Sweep {
  // Of two orders from supervisors, the later one here prevails.
  enum class Op : u8 { birth, read, write, resume, restart, stop, kill };

  /// For a birth the offset of the range's header, for a read or write that of the states, for a resume the number of
  /// the suspension, and for a restart the delay.
  u64 data;
  u64 other;  ///< For a read or write the host's token, and for a restart the actor to leave out.
  u32 count;
  Op op;
  Error cause = Error::none;
  /// If not 0, the actors are this far apart. A checkpoint leaves such sweeps, for pools with other numbers of homes.
  std::uint16_t step = 0;

  /// Whether it may run before the actors' earlier messages have.
  [[nodiscard]] TROUPE_INLINE bool overtakes() const { return op != Op::read && op != Op::write && op != Op::stop; }
};

TROUPE_INLINE u32 homes_swept(const Route& route, u32 count) { return least(count, route.homes); }

/// The actors of a sweep that one home must look at: `count` of them, from `offset` on and `step` apart.
struct Share {
  u32 offset;
  u32 step;
  u32 count;

  TROUPE_INLINE static Share of(const Sweep& sweep, Address first, const Route& route, u32 home) {
    if (sweep.step != 0) return {0, sweep.step, sweep.count};
    const u32 offset = (home + route.homes - route.home_of(first)) % route.homes;
    return {offset, route.homes, (sweep.count - offset - 1) / route.homes + 1};
  }
};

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
  bool uses_grid = false;
};

/// Takes a range's block and fills in its sizes and prototype. Returns its granule, or 0 for lack of memory.
TROUPE_INLINE u32 make_range(const World& world, const Brood& brood, const void* prototype, u32 seed) {
  const u64 preamble = sizeof(RangeHeader) + brood.state_bytes;
  // Cells lie at multiples of their stride, which may take up to one stride of padding.
  const u64 bytes = preamble + brood.stride + u64{brood.count} * (brood.stride + sizeof(u32));
  const u32 granule = allocate_block(world, bytes, seed);
  if (granule == 0) return 0;
  RangeHeader& range = *world.granule<RangeHeader>(granule);
  range.count = range.alive = brood.count;
  range.granules = static_cast<u32>(divide_up(bytes, kGranuleBytes));
  range.place = static_cast<u32>(divide_up(u64{granule} * kGranuleBytes + preamble, brood.stride));
  memcpy(range.prototype(), prototype, brood.state_bytes);
  return granule;
}

TROUPE_INLINE void free_range(const World& world, u32 granule) {
  RangeHeader& range = *world.granule<RangeHeader>(granule);
  store(&range.seal, 0);
  free_block(world, granule, u64{range.granules} * kGranuleBytes);
}

/// The generation picks the home. A lone grid actor gets one in a block that polls a lane, which spares asks a hop.
TROUPE_INLINE Address first_address(const World& world, const Brood& brood, u32 place) {
  TROUPE_ROLLED
  for (u32 tries = kOnGpu && brood.uses_grid && brood.count == 1 ? 256 : 1;;) {
    const Address first = Address::of(brood.pool, brood.type, next_generation(world), place);
    if (--tries == 0 || world.route(brood.pool).dealt_seat_of(first) >> kGpuHomeShift < kSharedLanes) return first;
  }
}

struct Born {
  Address first;  ///< 0 for lack of memory.
  u32 granule;
};

/// Spawns a range. Its births are in the homes' inboxes when this returns, ahead of any message that could name the
/// new actors.
TROUPE_COLD Born spawn_range(const World& world, Brood brood, const void* prototype, Lineage lineage, u32 seed) {
  const u32 granule = make_range(world, brood, prototype, seed);
  if (granule == 0) return {};
  RangeHeader& range = *world.granule<RangeHeader>(granule);

  const Address first = first_address(world, brood, range.place);
  range.first = first;
  range.lineage = lineage;
  store(&range.seal, 0);
  release_fence();  // Pairs with the fence at the start of a sweep.
  const Sweep birth{u64{granule} * kGranuleBytes, 0, brood.count, Sweep::Op::birth};
  if (!post_sweep(world, world.route(brood.pool), first, birth)) {
    free_range(world, granule);
    return {};
  }
  store(&range.seal, RangeHeader::seal_for(world, first));
  return {first, granule};
}

}  // namespace troupe::detail
