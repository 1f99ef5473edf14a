// A home's part in what happens to a whole range: birth, stop, and the host's bulk reads and writes.
#pragma once

#include <troupe/kernels/dispatch.hpp>

namespace troupe::detail {

/// Copies in the widest units that the alignment of `A` allows; `memcpy` on the GPU would move single bytes.
template <class A>
TROUPE_INLINE void copy_state(void* to, const void* from) {
  memcpy(__builtin_assume_aligned(to, alignof(A)), __builtin_assume_aligned(from, alignof(A)), sizeof(A));
}

template <class A>
TROUPE_INLINE void sweep_actor(const Site& site, const Sweep& sweep, Address first, u32 index) {
  const World& world = site.world();
  const Cell cell{first.plus(index), kStrideOf<A>};
  if (sweep.op == Sweep::Op::birth) {
    A* actor = world.at<A>(cell.offset());
    copy_state<A>(actor, world.at<RangeHeader>(sweep.data)->prototype());
    cell.set_seal(world, static_cast<u32>(sweep.data / kGranuleBytes));
    Turn<A> turn(site, cell);
    turn.start(*actor);
    if (turn.stopping()) retire(world, cell);
  } else if (!cell.alive(world)) {
    if (sweep.op != Sweep::Op::stop) store(&world.ledger().sweep_missed, 1);
  } else if (sweep.op == Sweep::Op::stop) {
    retire(world, cell);
  } else if (sweep.op == Sweep::Op::read) {
    copy_state<A>(world.at<A>(sweep.data) + index, world.at<A>(cell.offset()));
  } else {
    copy_state<A>(world.at<A>(cell.offset()), world.at<A>(sweep.data) + index);
  }
}

/// The last home to finish a read or write tells the host.
TROUPE_COLD void report_sweep(Site site, Token token) {
  Ledger& ledger = site.world().ledger();
  if (fetch_sub(&ledger.sweep_homes, 1) != 1) return;
  acquire_fence();
  answer_with(site, token, load(&ledger.sweep_missed) != 0 ? Error::no_such_actor : Error::none);
}

/// Works on a sweep until it is finished, which returns true, or the lease ends. `progress` counts the actors behind
/// it.
template <class P>
TROUPE_INLINE bool run_sweep(const Site& site, const Part* message, u32& progress) {
  const World& world = site.world();
  const Route& route = site.lease->route;
  const Address first{load_staged(message).low};
  const auto sweep = unpack<Sweep>(message);
  if (sweep.op == Sweep::Op::birth &&
      crew::once([&] { return load(&world.at<RangeHeader>(sweep.data)->announced); }) == 0) {
    return false;
  }
  acquire_fence();  // Pairs with the fences in `spawn_range` and `start_sweep`.

  const u32 offset = (site.home + route.homes - route.home_of(first)) % route.homes;
  const u32 mine = (sweep.count - offset - 1) / route.homes + 1;
  u32 swept = progress;
  for (;;) {
    const u32 batch = least(mine - swept, 32U);
    crew::each(low_bits(batch), [&](u32 item) {
      const bool known = visit_type(P{}, first.type(), [&](auto type) {
        sweep_actor<typename decltype(type)::type>(site, sweep, first, offset + (swept + item) * route.homes);
      });
      if (!known && sweep.op != Sweep::Op::stop) store(&world.ledger().sweep_missed, 1);
    });
    swept += batch;
    if (swept == mine || crew::share(site.lease_is_over()) != 0) break;
  }
  if (crew::rank() == 0) progress = swept == mine ? 0 : swept;
  crew::sync();
  if (swept != mine) return false;
  if (sweep.token.kind() != Token::Kind::none) {
    release_to_host();  // Pairs with the fence in `report_sweep`, and with the host's copy.
    crew::sync();
    if (crew::rank() == 0) report_sweep(site, sweep.token);
  }
  return true;
}

}  // namespace troupe::detail
