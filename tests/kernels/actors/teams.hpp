// Actors whose handlers run on a block or on the grid.
#pragma once

#include <array>

#include "workers.hpp"

#ifdef __CUDA_ARCH__
#include <cub/block/block_scan.cuh>
#endif

namespace cast {

/// The ranks from `first` to `last`. Joining them is associative and does not commute.
struct Ranks {
  u32 first;
  u32 last;
  u32 gaps;
};

struct Survey {};
struct Surveyed {
  Ranks ranks;
  u32 size;
  u32 misread;  ///< Threads that did not get the state, the leader's value or their neighbour's scratch right.
  u32 processor;
};
/// Squares each element, and replies with their sum.
struct Square {
  troupe::View<u64> values;
  u32 opens = 1;
};
/// Allocates a buffer, fills it with its indices, and has `to` square it.
struct Supply {
  u32 count;
  troupe::Recipient<Square, u64> to;
};
struct Spray {
  troupe::Range<Worker> to;
};
/// Adds one in each of that many messages to itself.
struct Plod {
  u64 left;
  u64 ns;
};
/// Takes that long on one thread, and adds one if it is the first in its lease.
struct Dawdle {
  u64 ns;
};
struct Enlist {
  troupe::Topic<Fold> topic;
};
struct Throw {};
/// Replies with the number of threads for which CUDA's own groups and CUB give what they should.
struct UseCuda {};
struct UseCluster {};

template <class ATeam>
struct Gang {
  using Accepts = troupe::Messages<Add, Fold, Get, Quit, Break, Inspect, Survey, Square, Supply, Spray, Plod, Enlist,
                                   Throw, UseCuda, UseCluster, Dawdle>;
  static constexpr bool kIsGrid = std::is_same_v<ATeam, troupe::GridTeam>;
  static constexpr troupe::Schema kSchema{kIsGrid ? "cast.GridGang" : "cast.BlockGang"};

  struct Scratch {
    std::array<u32, 16384> words;  // With the pool's own, more than a kernel has unless it asks.
#ifdef __CUDA_ARCH__
    cub::BlockScan<u32, troupe::BlockThreads::size()>::TempStorage scan;
#endif
  };

  Life life{};
  u64 last_lease = ~u64{0};

  TROUPE_FN void restart(const Gang& old, Error cause) { life = {0, old.life.restarts + 1, old.life.total, cause}; }

  TROUPE_FN u64 on(Add add) { return life.total += add.amount; }
  TROUPE_FN void on(Dawdle dawdle, Context& context) {
    const u64 lease = troupe::detail::Access::site(context).lease->number;
    life.total += lease != last_lease ? 1 : 0;
    last_lease = lease;
    spin(dawdle.ns);
  }
  TROUPE_FN Life on(Inspect /*inspect*/) const { return life; }
  TROUPE_FN Error on(Enlist enlist, Context& context) const { return context.subscribe(*this, enlist.topic); }

  TROUPE_FN void on(Fold fold, ATeam& team) {
    life.total = mix(life.total) + sum(team, team.rank() == team.size() - 1 ? fold.value : 0);
  }
  TROUPE_FN u64 on(Get /*get*/, ATeam& /*team*/) const { return life.total; }
  TROUPE_FN void on(Quit /*quit*/, ATeam& team) const {
    team.lead([](Context& context) { context.stop(); });
  }
  TROUPE_FN u64 on(Break /*order*/, ATeam& team) {
    team.lead([](Context& context) { context.fail(kBroken); });
    return ++life.total;
  }

  TROUPE_FN Surveyed on(Survey /*survey*/, ATeam& team) const {
    const Ranks ranks = team.reduce(Ranks{team.rank(), team.rank(), 0}, [](Ranks a, Ranks b) {
      return Ranks{a.first, b.last, a.gaps + b.gaps + (a.last + 1 != b.first ? 1 : 0)};
    });
    const troupe::BlockThreads& block = block_of(team);
    auto& words = team.scratch(*this).words;
    words[words.size() - 1 - block.rank()] = team.rank();
    const u64 leaders = team.lead([&](Context& /*context*/) { return life.total + team.rank(); });
    const u32 mirrored = words[words.size() - block.size() + block.rank()];
    const bool right = leaders == life.total && ranks.last + 1 == team.size() &&
                       mirrored == team.rank() + block.size() - 1 - 2 * block.rank();
    const auto misread = static_cast<u32>(sum(team, right ? 0 : 1));
#ifdef __CUDA_ARCH__
    return {ranks, team.size(), misread, blockIdx.x};  // Its SM may change from lease to lease.
#else
    return {ranks, team.size(), misread, team.lead([](Context& context) { return context.processor(); })};
#endif
  }

  TROUPE_FN troupe::Result<u64> on(const Square& square, ATeam& team) const {
    for (u32 i = 1; i < square.opens; ++i) static_cast<void>(team.open(square.values));
    const auto values = team.open(square.values);
    if (!values) return values.error();
    u64 mine = 0;
    for (std::size_t i = team.rank(); i < values.size(); i += team.size()) mine += values[i] *= values[i];
    return sum(team, mine);
  }

  TROUPE_FN void on(Supply supply, troupe::Request<u64> request, ATeam& team) const {
    const auto view = team.lead([&](Context& context) { return context.allocate<u64>(supply.count); });
    const auto values = team.open(*view);
    for (std::size_t i = team.rank(); i < values.size(); i += team.size()) values[i] = i;
    team.lead([&](Context& context) { context.forward(request, supply.to, Square{*view}); });
  }

  TROUPE_FN void on(Spray spray, ATeam& team) const {
    for (std::size_t i = team.rank(); i < spray.to.size(); i += team.size()) team.tell(spray.to[i], Add{i});
  }

  TROUPE_FN void on(Plod plod, ATeam& team) {
    if (team.rank() == team.size() - 1) spin(plod.ns);
    ++life.total;
    if (team.rank() == 0 && plod.left > 1) team.tell(team.self(*this), Plod{plod.left - 1, plod.ns});
  }

  TROUPE_FN void on(Throw /*order*/, ATeam& team) const {
#ifndef __CUDA_ARCH__
    if (team.rank() == team.size() - 1) throw kBroken;
#endif
    team.sync();
  }

  TROUPE_FN u64 on(UseCuda /*order*/, ATeam& team) const {
    bool right = false;
#ifdef __CUDA_ARCH__
    u32 before = 0;
    cub::BlockScan<u32, troupe::BlockThreads::size()>(team.scratch(*this).scan).ExclusiveSum(2U, before);
    team.group().sync();
    right = before == 2 * block_of(team).rank() && team.group().num_threads() == team.size();
#endif
    return sum(team, right ? 1 : 0);
  }

  /// Each block reads the scratch of the next in its cluster. The reply is the cluster's size, or 0 if that failed.
  TROUPE_FN u64 on(UseCluster /*order*/, ATeam& team) const {
    if constexpr (kIsGrid) {
      bool right = true;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
      const auto cluster = cooperative_groups::this_cluster();
      u32* word = team.scratch(*this).words.data();
      if (team.block().rank() == 0) *word = cluster.block_rank();
      cluster.sync();
      const u32 next = (cluster.block_rank() + 1) % team.cluster_size();
      right = *cluster.map_shared_rank(word, next) == next;
#endif
      if (sum(team, right ? 0 : 1) == 0) return team.cluster_size();
    }
    return 0;
  }

  TROUPE_FN static u64 sum(ATeam& team, u64 value) {
    return team.reduce(value, [](u64 a, u64 b) { return a + b; });
  }
  TROUPE_FN static const troupe::BlockThreads& block_of(const ATeam& team) {
    if constexpr (kIsGrid) {
      return team.block();
    } else {
      return team;
    }
  }
};

using BlockGang = Gang<troupe::BlockTeam>;
using GridGang = Gang<troupe::GridTeam>;
using Teams = troupe::Pool<Worker, BlockGang, GridGang>;

/// Wants more scratch memory than any GPU has.
struct Glutton {
  using Accepts = troupe::Messages<Add>;
  using Scratch = std::array<u64, 65536>;

  TROUPE_FN u64 on(Add add, troupe::BlockTeam& team) const { return team.scratch(*this).back() = add.amount; }
};
using Gluttons = troupe::Pool<Glutton>;

}  // namespace cast
