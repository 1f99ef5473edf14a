// The actor behind `Profiler`. It reads other pools' meters while they run, and stops nothing.
#pragma once

#include <troupe/actors/profiler/vitals.hpp>
#include <troupe/kernels/team.hpp>

namespace troupe::detail::profiler {

/// One pool's counters in mapped memory. Its kinds' meters follow `meters`, and then a count for each kind.
struct Reading {
  PoolGauges gauges;
  u64 backlog_bytes;
  PoolMeters meters;

  TROUPE_INLINE static u64 bytes_for(u32 kinds) { return sizeof(Reading) + kinds * (sizeof(KindMeter) + sizeof(u64)); }
  [[nodiscard]] TROUPE_INLINE u64* counts(u32 kinds) { return reinterpret_cast<u64*>(meters.kinds() + kinds); }
};

enum class CountedIn : bool { pages, parts };

TROUPE_INLINE QueueFigures queue_of(const Pileup& pileup, CountedIn unit) {
  const u64 added = load(&pileup.added);
  const u64 size = added - least(added, load(&pileup.removed));
  const u64 most = load(&pileup.most);
  const u64 bytes = unit == CountedIn::pages ? kPageBytes : sizeof(Part);
  return {unit == CountedIn::pages ? added : 0, size * bytes, (most > size ? most : size) * bytes};
}

struct Survey {
  Reading* into;
  u32 pool;
  u32 incarnation;  ///< The world's. One that comes from a checkpoint points into another process.
};

struct ReadClock {};

class Surveyor {
 public:
  static constexpr Schema kSchema{"troupe.profiler.Surveyor", 1};
  /// `ProfilerActor`'s come first.
  using Accepts = Messages<Inspect, Survey, ReadClock>;

  TROUPE_INLINE Result<Vitals> on(Inspect inspect, BlockTeam& team) const {
    const World& world = Access::site(team).world();
    const Address actor = Access::inner(inspect.actor);
    // The pool may be starting just now, and all threads must agree. Its directory was written before its route.
    if (!team.lead([&](Context& /*context*/) { return actor.pool() != kHostPool && can_reach(world, actor); }))
      return Error::no_such_actor;
    acquire_fence();
    const PoolGauges& gauges = world.gauges[actor.pool()];
    Sums own{};
    TROUPE_ROLLED
    for (u32 kind = gauges.directory.first_kinds[actor.type()]; kind < gauges.directory.first_kinds[actor.type() + 1];
         ++kind) {
      own.handled += own_count(gauges.directory, kind, team);
      const KindMeter& meter = gauges.directory.meters.pool->kinds()[kind];
      for (u32 i = team.rank(); i < kBuckets; i += BlockTeam::size()) {
        own.timed += load(&meter.handler.buckets[i]);
        own.dated += load(&meter.wait.buckets[i]);
      }
      if (team.rank() != 0) continue;
      own.failures += load(&meter.failures);
      own.time += load(&meter.handler.sum);
      own.wait += load(&meter.wait.sum);
    }
    const auto mean = [&](u64 sum, u64 count) {
      const u64 all = total(count, team);
      return Duration(all == 0 ? 0 : sum / all);
    };
    return Vitals{total(own.handled, team),
                  own.failures,
                  load(&gauges.restarts[actor.type()]),
                  load(&gauges.dead_letters[actor.type()]),
                  mean(own.time, own.timed),
                  mean(own.wait, own.dated),
                  backlog_of(world, actor.pool(), team),
                  queue_of(gauges.directory.meters.pool->pileups[actor.type()], CountedIn::pages)};
  }

  TROUPE_INLINE Error on(const Survey& survey, BlockTeam& team) const {
    const World& world = Access::site(team).world();
    if (survey.incarnation != world.incarnation) return Error::cancelled;
    acquire_fence();  // For the directory.
    const PoolGauges& gauges = world.gauges[survey.pool];
    const PoolGauges::Directory& directory = gauges.directory;
    const u32 kinds = directory.first_kinds[kMaxTypes];
    Reading& into = *survey.into;
    copy_words(&into.gauges.overflows, &gauges.overflows, offsetof(PoolGauges, directory) - sizeof(u64), team);
    copy_words(&into.meters, directory.meters.pool, offsetof(PoolMeters, traced), team);
    copy_words(into.meters.kinds(), directory.meters.pool->kinds(), kinds * sizeof(KindMeter), team);
    TROUPE_ROLLED
    for (u32 kind = 0; kind < kinds; ++kind) {
      const u64 count = total(own_count(directory, kind, team), team);
      if (team.rank() == 0) into.counts(kinds)[kind] = count;
    }
    const u64 backlog = backlog_of(world, survey.pool, team);
    if (team.rank() == 0) {
      into.backlog_bytes = backlog;
      into.gauges.most_chained = load(&gauges.most_chained);
    }
    team.sync();
    if (team.rank() == 0) release_to_host();  // Pairs with the host's load of the reply.
    return Error::none;
  }

  TROUPE_INLINE static Duration on(ReadClock /*read*/, Context& context) { return context.now(); }

 private:
  struct Sums {
    u64 handled;
    u64 failures;
    u64 timed;
    u64 time;
    u64 dated;
    u64 wait;
  };

  TROUPE_INLINE static u64 total(u64 own, BlockTeam& team) {
    return team.reduce(own, [](u64 a, u64 b) { return a + b; });
  }

  TROUPE_INLINE static u64 own_count(const PoolGauges::Directory& directory, u32 kind, const BlockTeam& team) {
    u64 count = 0;
    for (u32 block = team.rank(); block < directory.blocks; block += BlockTeam::size())
      count += load(&directory.meters.counts[block * directory.meters.row + kind].handled);
    return count;
  }

  TROUPE_INLINE static void copy_words(void* to, const void* from, u64 bytes, const BlockTeam& team) {
    for (u64 i = team.rank(); i < bytes / sizeof(u64); i += BlockTeam::size())
      static_cast<u64*>(to)[i] = load(static_cast<const u64*>(from) + i);
  }

  /// The pages that lie between the homes' readers and their tails, and the places of those two in their pages.
  TROUPE_INLINE static u64 backlog_of(const World& world, u32 pool, BlockTeam& team) {
    const Route route = world.route(pool);
    const Inbox* inboxes = world.granule<Inbox>(route.inboxes);
    u64 slots =
        team.rank() == 0 ? static_cast<u64>(static_cast<int>(load(&world.gauges[pool].chained))) * kPageSlots : 0;
    for (u32 i = team.rank(); i < route.homes + kOutboxes; i += BlockTeam::size()) {
      const u64 read = static_cast<u32>(load(&inboxes[i].done)) % kPageSlots;
      slots += least(static_cast<u32>(load(&inboxes[i].tail)), kUsableSlots) - read;
    }
    slots = total(slots, team);
    return static_cast<std::int64_t>(slots) < 0 ? 0 : slots * kSlotBytes;
  }
};

using ProfilerPool = Pool<Surveyor>;

}  // namespace troupe::detail::profiler
