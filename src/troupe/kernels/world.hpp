// The layout of a runtime's device memory, and what a pool is told at the start of a lease.
//
// Everything lives in one arena, as large as the memory ceiling, and refers to the rest by offset. The pages come
// first, and the tables that describe them after.
#pragma once

#include <troupe/kernels/link.hpp>
#include <troupe/kernels/meters.hpp>
#include <troupe/kernels/processor.hpp>

namespace troupe::detail {

inline constexpr u32 kPageBytes = 4096;
inline constexpr u32 kPageSlots = kPageBytes / kSlotBytes;
inline constexpr u32 kGranuleBytes = 64;
inline constexpr u32 kPageGranules = kPageBytes / kGranuleBytes;
inline constexpr u32 kSlabHints = 1024;

// A GPU block has a warp for each home, and four more that serve lanes and outboxes.
inline constexpr u32 kGpuHomeShift = 4;
inline constexpr u32 kGpuHomes = 1U << kGpuHomeShift;
inline constexpr u32 kGpuPorters = 3;
inline constexpr u32 kBlockThreads = 32 * (kGpuHomes + kGpuPorters + 1);

/// How far a reader has come in an inbox.
struct Cursor {
  u32 position;  ///< A slot, counted from the start of the arena.
  u32 finished;  ///< The messages after it that were handled before a lease ended, one bit a slot.
};

/// A queue of slots in a chain of pages, with any number of writers and one crew that reads.
struct alignas(64) Inbox {
  u64 tail;  ///< The current page, and in the low half the slots claimed in it.
  u64 done;  ///< A count that grows with each batch, and in the low half the position before which all is finished.
  u64 handled;
  u32 own_page : 28;  ///< Never goes back to the store.
  u32 pool : 4;
  u32 spare;  ///< A zeroed page that the reader has left, for the next sender who needs one; or 0.
  // The reader keeps the rest here between leases.
  u32 swept;  ///< How far the sweep or publication at the front has come.
  Cursor front;
  Cursor rear;
  u32 alarms;
  u64 hot;
};

/// What a pool keeps between leases, just before its inboxes.
struct alignas(64) PoolState {
  u64 inward[kLanes];
  u64 outward[kOutboxes];
  u64 handled;      ///< Messages that went from a lane straight to their handler.
  u64 first_alarm;  ///< The earliest of the blocks that have left, or 0.
  u32 busy;
  u32 leavers;
  /// How far beyond an idle porter's reach the next look at each lane goes. Slow handlers may leave a lease time for
  /// one look only, and a long message needs a second.
  u8 extra_spans[kLanes];
};

/// How to reach a pool's homes. It is stored as one `Part`.
struct Route {
  u64 reciprocal;  ///< 2^64 over `homes`, rounded up.
  u32 inboxes;     ///< The granule of the first home's inbox. The outboxes follow the homes.
  u32 homes;       ///< Zero if there is no such pool.

  /// Neighbours in a range have neighbouring homes, and the generation spreads actors that were spawned singly.
  [[nodiscard]] TROUPE_INLINE u32 home_of(Address actor) const {
    return static_cast<u32>(multiply_high(reciprocal * (actor.cell() + actor.generation()), homes));
  }

  /// Where a GPU pool that deals its homes out to the blocks in turn has put the actor's: the block is the home's
  /// number modulo the blocks, and the door is the quotient.
  [[nodiscard]] TROUPE_INLINE u32 dealt_seat_of(Address actor) const {
    const u64 fraction = reciprocal * (actor.cell() + actor.generation());
    const u64 block = multiply_high(fraction << kGpuHomeShift, homes >> kGpuHomeShift);
    return static_cast<u32>(block << kGpuHomeShift | fraction >> (64 - kGpuHomeShift));
  }
};

/// The counters at the start of the arena. Busy ones have a cache line to themselves.
struct Ledger {
  alignas(128) u64 budget;  ///< Free pages, signed, and in the low half the pages that messages hold or have reserved.
  u64 inboxes;              ///< How many there are. It is read together with the budget.
  alignas(128) u32 slabs;
  u32 slab_reach;  ///< No slab lies further than this from the end of the arena.
  u32 rover;       ///< Where the search for a run of pages starts.
  alignas(128) u64 spawns;
  alignas(128) u32 serials;
  alignas(128) u32 deferred_first;  ///< Tickets that found no memory, as a list.
  u32 deferred_commands;            ///< The same for supervisors.
  u32 deferred;                     ///< How many are in either list.
  u32 retrying;                     ///< The part of the first list that the holder of the next flag has yet to try.
  u32 retry_taken;
  u32 publishers;   ///< Threads that hold pages for a publication.
  u32 heralds;      ///< Threads that are passing on the commands of supervisors.
  u64 stashed;      ///< The granules of all stashes.
  u32 sweep_homes;  ///< Homes that have yet to finish the host's bulk read or write.
  u32 sweep_missed;
  alignas(128) DeadCount dead[kErrorRoom];
  alignas(128) Part routes[kMaxPools];
  u32 slab_hints[kSlabHints];
};

class Mirror;

struct World {
  std::byte* arena;
  u64 bytes;
  u64 salt;     ///< Random, and part of every seal, so that no data looks like one.
  u64 epoch;    ///< The device's clock when the runtime's was zero.
  u64 timeout;  ///< For an actor's ask that names none.
  u32 pages;
  u32 incarnation;  ///< How many times the arena has been restored from a checkpoint.
  u32 moves;        ///< The granule of the table of ranges that upgrades have moved, and its size.
  u32 move_slots;
  u64* page_map;  ///< For each 32 pages: which are taken, and in the high half which may not be zero.
  u64* slabs;     ///< For each page: its free granules, if it is a slab.
  u64* pins;
  u32* origins;  ///< For each page of a large range: the granule of its header.
  PoolGauges* gauges;
  Commons* commons;
  Mirror* mirror;
  bool traces;  ///< In this lease.

  template <class T>
  [[nodiscard]] TROUPE_INLINE T* at(u64 offset) const {
    return reinterpret_cast<T*>(arena + offset);
  }
  template <class T>
  [[nodiscard]] TROUPE_INLINE T* granule(u32 number) const {
    return at<T>(u64{number} * kGranuleBytes);
  }
  [[nodiscard]] TROUPE_INLINE Part* slot(u32 position) const { return at<Part>(u64{position} * kSlotBytes); }
  [[nodiscard]] TROUPE_INLINE Ledger& ledger() const { return *at<Ledger>(0); }

  [[nodiscard]] TROUPE_INLINE Route route(u32 pool) const {
    Part part{};
    // Pairs with the store in `open_pool`.
    if (!load_part_if(&ledger().routes[pool], part, [](u64 high) { return high != 0; })) return {};
    return {part.low, static_cast<u32>(part.high), static_cast<u32>(part.high >> 32)};
  }
};

struct GridMuster;

struct Lease {
  World world;
  Route route;
  Inbox* inboxes;
  PoolState* state;
  Link* link;
  GridMuster* grid;  ///< The engine fills it in.
  Meters meters;
  TraceRoom trace;
  u64 number;
  u32 pool;
  u32 blocks;
  u32 ticks;  ///< How long the lease lasts.
  u32 ports;  ///< One bit for each port whose lanes must be polled.
  bool reports_dead_letters;
};

}  // namespace troupe::detail
