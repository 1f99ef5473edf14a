// One block's part of one lease: the body of a pool's kernel, and of a pool's thread on the CPU.
#pragma once

#include <troupe/kernels/rounds.hpp>
#include <troupe/kernels/shifts.hpp>

namespace troupe::detail {

template <class... Actors>
TROUPE_INLINE void prepare_block(const Site& site, Pool<Actors...> /*pool*/) {
  using P = Pool<Actors...>;
  Block& block = *site.block;
  static_assert(sizeof...(Actors) >= 1 && sizeof...(Actors) <= kMaxTypes, "A pool holds from 1 to 32 actor types.");
  for (u32 i = crew::rank(); i < kHomes; i += crew::kWidth) {
    const Site home = site.at_door(i, home_step<P>(*site.lease));
    const Inbox& inbox = home.inbox();
    block.doors[i] = {0, inbox.front.position, inbox.hot, inbox.rear, first_due(site.world(), inbox),
                      0, Queued::no,           false,     0,          0};
  }
  if (crew::rank() != 0) return;
  u32 type = 0;
  ((block.type_keys[type++] = kTypeKey<Actors>), ...);
  while (type < kMaxTypes) block.type_keys[type++] = 0;
  block.crews_at_work = kHomes + kWorkingPorters<P>;
  block.hot_room_taken = 0;
  block.mailed = 0;
  open_meter(site);
  block.number = site.block_number();
  if constexpr (kHasTeams<P>) prepare_muster<P>(site);
}

/// For one crew. On a GPU it is not the one that prepares the rest, so the lease begins no later.
TROUPE_INLINE void copy_lease(const Site& site) {
  for (u32 pool = crew::rank(); pool < kMaxPools; pool += crew::kWidth)
    site.block->routes[pool] = site.world().route(pool);
  if (crew::rank() == 0) site.block->lease = *site.lease;
}

/// For one thread of a block whose crews have all left.
TROUPE_INLINE void close_block(const Lease& lease, const Block& block) {
  u64 due = kNever;
  for (const Door& door : block.doors) due = least(due, door.due);
  for (u64 known = 0; due != kNever && (known == 0 || due < known);) {
    const u64 seen = compare_swap(&lease.state->first_alarm, known, due);
    known = seen == known ? due : seen;
  }
  if (block.mailed == 0) return;
  // The host must find the messages when it hears the bells, and the bells when it has the report.
  release_to_host();
  for (u32 pools = block.mailed; pools != 0; pools &= pools - 1)
    store(&lease.world.commons->bells[first_bit(pools)], 1);
  release_to_host();
}

/// For the last thread of the pool.
TROUPE_INLINE void report(const Lease& lease) {
  const u64 due = exchange(&lease.state->first_alarm, 0);
  const u64 busy = exchange(&lease.state->busy, 0);
  store(&lease.link->until_alarm, due == 0 ? kNever : due - least(due, runtime_now(lease.world)));
  TROUPE_ROLLED
  for (u32 reason = 0; lease.reports_dead_letters && reason < kErrorRoom; ++reason) {
    const Part dead = load_pair(&lease.world.ledger().dead[reason].target);
    if (dead.high == 0) continue;
    store(&lease.link->dead[reason].target, dead.low);
    store(&lease.link->dead[reason].count, dead.high);
  }
  if (lease.world.traces) store(&lease.link->traced, exchange(&lease.meters.pool->traced, 0));
  release_to_host();  // Pairs with the host's load of the report, after which it looks at the lanes once more.
  store(&lease.link->report, 2 * lease.number + busy);
}

template <class P>
#ifdef TROUPE_DIRECT_CALLS
__attribute__((always_inline))  // ptxas serialises any `wgmma` outside the kernel's own body.
#endif
TROUPE_FN inline void serve(const Lease& lease, u32 number) {
#ifdef __CUDA_ARCH__
  __shared__ BlockMemory memory;
#else
  BlockMemory memory;
  alignas(kScratchAlignment) std::byte scratch[shape_of(P{}).needs.scratch_bytes + 1];
  memory.block.muster.scratch = scratch;
#endif
  const Site site{&lease, &memory.block, kDealsHomes<P> ? number : number * kHomes, number * kHomes, ticks()};
  const bool first_crew = crew::number() == 0;
  if (first_crew) prepare_block(site, P{});
  if (crew::number() == kHomes - 1) copy_lease(site);
  crew::sync_block();

  bool busy = false;
  if constexpr (kOnGpu) {
    busy = serve_in_warps<P>(site, memory);
  } else {
    busy = serve_in_turn<P>(site, memory);
  }
  if (busy && crew::rank() == 0) store(&lease.state->busy, 1);
  crew::sync_block();

  if (crew::thread() < kHomes) free_spare_ticket(lease.world, memory.block.doors[crew::thread()]);
  if (first_crew && crew::rank() == 0) {
    if constexpr (kHasTeams<P>) close_muster(site);
    close_meter(site);
    close_block(lease, memory.block);
  }
  if (!crew::last_out(&lease.state->leavers, lease.blocks)) return;
  if constexpr (kHasGrid<P>) close_grid(site);
  report(lease);
}

}  // namespace troupe::detail
