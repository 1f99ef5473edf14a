// Carries out a chore, on one thread of the device.
#pragma once

#include <troupe/kernels/chore.hpp>
#include <troupe/kernels/timers.hpp>
#include <troupe/kernels/watchers.hpp>

namespace troupe::detail {

/// Takes a pool's own memory, and raises what the heap must leave for its inboxes.
TROUPE_INLINE bool reserve_pool(const World& world, Chore& chore) {
  const u32 inboxes = chore.route.homes + kOutboxes;
  fetch_add(&world.ledger().inboxes, inboxes);
  chore.extent.buffer.granule = allocate_block(world, chore.extent.bytes, 0);
  if (chore.extent.buffer.granule == 0) fetch_sub(&world.ledger().inboxes, inboxes);
  return chore.extent.buffer.granule != 0;
}

TROUPE_INLINE void open_pool(const World& world, u32 pool, const Route& route) {
  store_part(&world.ledger().routes[pool], {route.reciprocal, u64{route.homes} << 32 | route.inboxes});
}

TROUPE_INLINE bool start_sweep(const World& world, const Chore& chore) {
  const Route route = world.route(chore.brood.pool);
  if (chore.sweep.other != 0) {
    store(&world.ledger().sweep_homes, homes_swept(route, chore.sweep.count));
    store(&world.ledger().sweep_missed, 0);
    release_fence();  // Pairs with the fence at the start of a sweep.
  }
  return post_sweep(world, route, chore.first, chore.sweep);
}

TROUPE_INLINE void take_tally(const World& world, Tally& tally) {
  u64 handled = 0;
  for (u32 pool = 0; pool < kMaxPools; ++pool) {
    const Route route = world.route(pool);
    if (route.homes == 0) continue;
    const Inbox* inboxes = world.granule<Inbox>(route.inboxes);
    handled += load(&(world.granule<PoolState>(route.inboxes) - 1)->handled);
    for (u32 home = 0; home < route.homes; ++home) handled += load(&inboxes[home].handled);
  }
  tally.handled = handled;
  const std::int64_t pages = free_pages(load(&world.ledger().budget));
  tally.free_bytes = pages > 0 ? static_cast<u64>(pages) * kPageBytes : 0;
  for (u32 reason = 0; reason < kErrorRoom; ++reason) tally.dead[reason] = load(&world.ledger().dead[reason].count);
}

/// Makes a host actor a supervisor's child. An empty buffer stands for it until the host frees that.
TROUPE_INLINE Error enrol_host_actor(const World& world, Chore& chore) {
  return add_child(world, chore.matter.lineage.supervisor, 0, [&](Lineage lineage) {
    const BufferId id = chore.extent.buffer = make_buffer(world, 0, 0);
    chore.matter.lineage = lineage;
    return Child{chore.first.bits, seal_of(world, id), 0, id.granule, 1};
  });
}

TROUPE_COLD Error settle_matter(const World& world, Chore& chore, Error cause) {
  Matter& matter = chore.matter;
  matter.host_orders.count = 0;
  Herald herald{&world, nullptr, &matter.host_orders};
  Error error = Error::none;
  if (chore.op == Chore::Op::supervise) {
    const Result<BufferId> made = make_supervisor(world, matter.policy, matter.lineage.supervisor, 0);
    chore.extent.buffer = *made;
    error = made.error();
  } else if (chore.op == Chore::Op::enrol) {
    error = enrol_host_actor(world, chore);
  } else if (chore.op == Chore::Op::judge) {
    matter.verdict = judge(herald, chore.first, matter.lineage, cause);
  } else if (chore.op == Chore::Op::stop_supervisor) {
    stop_supervisor(herald, matter.lineage.supervisor);
  } else if (chore.op == Chore::Op::kill) {
    error = post_kill(herald, chore.first) ? Error::none : Error::out_of_memory;
  } else {
    retry_commands(herald);
  }
  matter.pools = herald.pools;
  return error;
}

TROUPE_INLINE void perform(const World& world, Chore& chore) {
  bool had_memory = true;
  const Error cause = chore.error;
  chore.error = Error::none;
  switch (chore.op) {
    case Chore::Op::reserve_pool: had_memory = reserve_pool(world, chore); break;
    case Chore::Op::open_pool: open_pool(world, chore.brood.pool, chore.route); break;
    case Chore::Op::spawn: {
      const auto first = spawn_under(world, chore.supervisor, chore.brood, world.at<std::byte>(chore.number), 0);
      chore.first = *first;
      chore.error = first.error();
      break;
    }
    case Chore::Op::sweep: had_memory = start_sweep(world, chore); break;
    case Chore::Op::allocate:
      chore.extent.buffer = make_buffer(world, chore.extent.bytes, 0);
      had_memory = chore.extent.buffer.granule != 0;
      break;
    case Chore::Op::free: chore.error = hand_over(world, chore.extent.buffer, {}, kFreedOwner); break;
    case Chore::Op::pin: chore.error = pin(world, chore.extent); break;
    case Chore::Op::unpin: unpin(world, chore.extent.buffer.granule); break;
    case Chore::Op::tally: take_tally(world, chore.tally); break;
    case Chore::Op::clock: chore.number = now_ns(); break;
    case Chore::Op::cancel: chore.error = cancel_alarm(world, chore.number, {}); break;
    case Chore::Op::check_watcher:
      chore.error = still_watching(world, {chore.number}) ? Error::none : Error::too_late;
      break;
    case Chore::Op::give_run: free_block(world, chore.extent.buffer.granule, chore.extent.bytes); break;
    default: chore.error = settle_matter(world, chore, cause);
  }
  if (!had_memory) chore.error = Error::out_of_memory;
}

}  // namespace troupe::detail
