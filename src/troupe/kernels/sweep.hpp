// A home's part in an order for a range or for one actor: birth, restart, stop, and the host's bulk reads and writes.
#pragma once

#include <troupe/kernels/muster.hpp>

namespace troupe::detail {

template <class A>
TROUPE_INLINE void give_birth(const Site& site, Cell cell, u64 header) {
  const World& world = site.world();
  A* actor = world.at<A>(cell.offset());
  copy_state<A>(actor, world.at<RangeHeader>(header)->prototype());
  cell.set_seal(world, static_cast<u32>(header / kGranuleBytes));
  Turn<A> turn(site, cell);
  turn.start(*actor);
  if (turn.stopping()) undergo<A>(site, cell, turn.fate());
}

template <class A>
TROUPE_INLINE void sweep_actor(const Site& site, const Sweep& sweep, Address first, u32 index) {
  const World& world = site.world();
  const Cell cell = locate(world, first.plus(index), kStrideOf<A>);
  if (sweep.op == Sweep::Op::birth) {
    give_birth<A>(site, cell, sweep.data);
  } else if (sweep.op > Sweep::Op::write) {
    if (Fate fate; obeys(site, cell, sweep, fate)) undergo<A>(site, cell, fate);
  } else if (!cell.alive(world)) {
    store(&world.ledger().sweep_missed, 1);
  } else if (sweep.op == Sweep::Op::read) {
    copy_state<A>(world.at<A>(sweep.data) + index, world.at<A>(cell.offset()));
  } else {
    copy_state<A>(world.at<A>(cell.offset()), world.at<A>(sweep.data) + index);
  }
}

enum class Stash : u8 { emptied, left, next_is_for_team };

/// One thread's part of `catch_up`. A message for a team stays in the stash, with a copy in `room`.
template <class P>
TROUPE_INLINE Stash run_stash(const Site& site, Cell cell, u64 suspension, Part* room) {
  const World& world = site.world();
  if (!cell.running(world)) {
    if (!cell.suspended(world) || cell.dossier(world).suspensions != suspension) return Stash::emptied;
    cell.flip(world, kSuspended);
  }
  while (const Part* message = cell.running(world) ? stash_front(world, cell.dossier(world)) : nullptr) {
    TROUPE_ROLLED
    for (u32 i = 0; i < 2 * Header::in(*message).slots(); ++i) room[i] = message[i];
    if (kHasTeams<P> && line_bit_for<P>(room) != 0) return Stash::next_is_for_team;
    pop_stash(world, cell.dossier(world));
    add_own(&site.inbox().handled, run_aside<P>(site, {room, cell.address, 1}).handled);
    if (site.lease_is_over() && cell.running(world)) {
      cell.flip(world, kSuspended);
      return Stash::left;
    }
  }
  return Stash::emptied;
}

/// Runs what a suspended actor has missed, and lets it go on. False if the lease ended first; the actor then stays
/// suspended, so that nothing overtakes the rest. False too at a message for a team: the sweep keeps the others behind.
template <class P>
TROUPE_INLINE bool catch_up(const Site& site, Cell cell, u64 suspension, Part* room) {
  const auto stash =
      static_cast<Stash>(crew::once([&] { return static_cast<u32>(run_stash<P>(site, cell, suspension, room)); }));
  if constexpr (kHasTeams<P>) {
    crew::sync();
    if (stash == Stash::next_is_for_team && call_team<P>(site, room) && crew::rank() == 0) {
      pop_stash(site.world(), cell.dossier(site.world()));
    }
  }
  return stash == Stash::emptied;
}

/// The last home to finish a read or write tells the host.
TROUPE_COLD void report_sweep(Site site, Token token) {
  Ledger& ledger = site.world().ledger();
  if (fetch_sub(&ledger.sweep_homes, 1) != 1) return;
  acquire_fence();  // Pairs with the release of the other homes in `run_sweep`.
  answer_with(site, token, load(&ledger.sweep_missed) != 0 ? Error::no_such_actor : Error::none);
}

/// False while others of the same order are still being posted.
TROUPE_INLINE bool may_begin(const World& world, const Sweep& sweep) {
  if (sweep.op == Sweep::Op::restart) {
    acquire_fence();  // Pairs with the fence in `pass_commands`.
    return load(&world.ledger().heralds) == 0;
  }
  if (sweep.op != Sweep::Op::birth) return true;
  const RangeHeader& range = *world.at<RangeHeader>(sweep.data);
  return load(&range.seal) == RangeHeader::seal_for(world, {load(&range.first.bits)});
}

/// Works on the sweep at the start of `room` until it is finished, which returns true, or the lease ends. The room may
/// be overwritten.
template <class P>
TROUPE_COLD bool run_sweep(Site site, Part* room) {
  u32& progress = site.inbox().swept;
  const World& world = site.world();
  const Route& route = site.lease->route;
  const Address first{load_staged(room).low};
  const auto sweep = unpack<Sweep>(room);
  if (crew::once([&] { return may_begin(world, sweep); }) == 0) return false;
  acquire_fence();  // Pairs with the fences in `spawn_range` and `start_sweep`.

  const bool is_copy = sweep.op == Sweep::Op::read || sweep.op == Sweep::Op::write;
  const Share share = Share::of(sweep, first, route, site.home);
  u32 swept = progress;
  do {
    const u32 batch = least(share.count - swept, 32U);
    crew::each(low_bits(batch), [&](u32 item) {
      const u32 index = share.offset + (swept + item) * share.step;
      if (sweep.step != 0 && route.home_of(first.plus(index)) != site.home) return;
      const bool known = visit_type(
          P{}, first.type(), [&](auto type) { sweep_actor<typename decltype(type)::type>(site, sweep, first, index); });
      if (!known && is_copy) store(&world.ledger().sweep_missed, 1);
    });
    swept += batch;
  } while (swept != share.count && crew::share(site.lease_is_over()) == 0);
  if (crew::rank() == 0) progress = swept == share.count ? 0 : swept;
  crew::sync();
  if (swept != share.count) return false;
  if (sweep.op == Sweep::Op::resume) {
    return catch_up<P>(site, locate(world, first, stride_in(P{}, first)), sweep.data, room);
  }
  if (is_copy) {
    release_to_host();  // Pairs with the fence in `report_sweep`, and with the host's copy.
    crew::sync();
    if (crew::rank() == 0) report_sweep(site, {sweep.other});
  }
  return true;
}

}  // namespace troupe::detail
