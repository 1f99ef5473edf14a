// Block and grid actors.
#include "kernels/actors/teams.hpp"

#include <random>
#include <set>

#include "core/saving.hpp"

namespace cast {
namespace {

class Teamwork : public Saving {
 protected:
  const troupe::RunningPool<Teams>& teams() {
    if (!teams_) teams_ = processors != 0 ? runtime().start<Teams>({processors}) : start_pool<Teams>();
    return *teams_;
  }

  /// Calls `use(spawn, threads)` for each kind of team: `spawn(count)` or `spawn(under, count)` makes a range.
  template <class Use>
  void with_each_team(Use use) {
    const u32 block = on_gpu() ? troupe::detail::kBlockThreads : 1;
    {
      SCOPED_TRACE("on a block");
      use([&](auto... args) { return teams().spawn<BlockGang>(args...); }, block);
    }
    SCOPED_TRACE("on the grid");
    use([&](auto... args) { return teams().spawn<GridGang>(args...); }, block * teams().processors());
  }

  u32 processors = 0;

 private:
  std::optional<troupe::RunningPool<Teams>> teams_;
};
TROUPE_ON_EACH_BACKEND(Teamwork);

u64 sum_of_squares(u64 count) { return (count - 1) * count * (2 * count - 1) / 6; }

TEST_P(Teamwork, EveryThreadHasItsRankTheStateAndScratchAndNeighboursInARangeHaveBlocksOfTheirOwnSmall) {
  with_each_team([&](auto spawn, u32 size) {
    const auto gangs = spawn(teams().processors());
    std::set<u32> used;
    for (u32 i = 0; i < gangs.size(); ++i) {
      runtime().tell(gangs[i], Add{i + 7});
      const Surveyed found = runtime().ask(gangs[i], Survey{});
      EXPECT_EQ(std::tuple(found.size, found.ranks.first, found.ranks.last, found.ranks.gaps, found.misread),
                std::tuple(size, 0U, size - 1, 0U, 0U));
      used.insert(found.processor);
    }
    EXPECT_EQ(used.size(), gangs.size());
  });
  EXPECT_EQ(settled().handled, 4 * teams().processors());
}

TEST_P(Teamwork, AGridCanHaveTheWholeDevice) {
  processors = device().processors;
  with_each_team([&](auto spawn, u32 size) {
    const auto gangs = spawn(2 * processors + 1);
    for (u32 i = 0; i < gangs.size(); ++i) {
      const Surveyed found = runtime().ask(gangs[i], Survey{});
      ASSERT_EQ(std::tuple(found.size, found.ranks.gaps, found.misread), std::tuple(size, 0U, 0U));
    }
  });
}

TEST_P(Teamwork, ATeamOpensBuffersWithOneOutcomeForAllAndLetsGoOfThemSmall) {
  with_each_team([&](auto spawn, u32 /*size*/) {
    const auto gangs = spawn(2U);
    std::vector<u64> values(100'003);
    std::iota(values.begin(), values.end(), 0);
    const auto view = runtime().allocate<u64>(values.size());
    runtime().write(view, values);
    EXPECT_THAT([&] { runtime().ask(gangs[0], Square{view, 17}); }, FailsWith(Error::limit_reached));
    EXPECT_EQ(runtime().ask(gangs[0], Square{view, 16}), sum_of_squares(values.size()));
    for (u64& value : values) value *= value;
    EXPECT_EQ(runtime().read(view), values);
    const std::size_t used = settled().memory_used;
    runtime().free(view);
    EXPECT_LT(settled().memory_used, used - values.size() * 4);
    EXPECT_THAT([&] { runtime().ask(gangs[0], Square{view}); }, FailsWith(Error::stale_view));
    EXPECT_EQ(runtime().ask(gangs[0], Supply{20'000, gangs[1]}), sum_of_squares(20'000));
  });
}

TEST_P(Teamwork, EachThreadCanTellSmall) {
  with_each_team([&](auto spawn, u32 /*size*/) {
    const auto workers = teams().spawn<Worker>(3000);
    runtime().tell(spawn(1U)[0], Spray{workers});
    runtime().wait_quiet();
    u64 index = 0;
    for (const Worker& worker : runtime().read(workers)) ASSERT_EQ(worker.life.total, index++);
  });
}

TEST_P(Teamwork, RandomMessagesToAllThreeKindsOfActorKeepTheirOrder) {
  constexpr u32 kEach = 24;
  const auto workers = teams().spawn<Worker>(kEach);
  const auto blocks = teams().spawn<BlockGang>(kEach);
  const auto grids = teams().spawn<GridGang>(kEach);
  std::vector<u64> expected(3 * kEach);
  in_parallel(3, [&](u32 sender) {
    std::mt19937_64 random(sender);
    const auto send = [&](auto actor, u64& total) {
      // A long burst would make any other actor hot.
      for (u64 burst = random() % 16 == 0 ? 60 : 1; burst != 0; --burst) {
        const u64 value = random();
        value % 3 == 0 ? runtime().tell(actor, Add{value}) : runtime().tell(actor, Fold{value});
        total = (value % 3 == 0 ? total : mix(total)) + value;
      }
      if (random() % 8 == 0) {
        EXPECT_EQ(runtime().ask(actor, Get{}), total);
      }
    };
    for (int round = 0; round < 100; ++round) {
      const u64 i = random() % (kEach / 3) * 3 + sender;
      send(workers[i], expected[3 * i]);
      send(blocks[i], expected[3 * i + 1]);
      send(grids[i], expected[3 * i + 2]);
    }
  });
  std::vector<u64> found;
  for (u32 i = 0; i < kEach; ++i) {
    found.insert(found.end(), {runtime().read(workers)[i].life.total, runtime().read(blocks)[i].life.total,
                               runtime().read(grids)[i].life.total});
  }
  EXPECT_EQ(found, expected);
  EXPECT_EQ(settled().dead_letters, 0);
}

TEST_P(Teamwork, ASupervisorRestartsATeamWithItsQueuedMessagesSmall) {
  for (const Duration backoff : {0ms, 5ms}) {
    with_each_team([&](auto spawn, u32 /*size*/) {
      const auto gang = spawn(under({.backoff = backoff}), 1U)[0];
      runtime().tell(gang, Add{40});
      runtime().tell(gang, Break{});
      runtime().tell(gang, Fold{1});
      runtime().tell(gang, Break{});
      u64 expected = 0;
      for (u64 i = 0; i < 40; ++i) {
        runtime().tell(gang, Fold{i});
        runtime().tell(gang, Add{1});
        expected = mix(expected) + i + 1;
      }
      EXPECT_EQ(runtime().ask(gang, Inspect{}), (Life{expected, 2, mix(0) + 2, kBroken}));
      expect_broken(gang);
      runtime().tell(gang, Quit{});
      expect_gone(gang);
    });
  }
  EXPECT_EQ(settled().dead_letters, 4);
}

TEST_P(Teamwork, TeamsGetPublicationsAndTimersInOrderSmall) {
  with_each_team([&](auto spawn, u32 size) {
    const auto topic = runtime().topic<Fold>(std::to_string(size) + typeid(spawn).name());
    const auto gangs = spawn(70U);
    for (u32 i = 0; i < gangs.size(); ++i) runtime().ask(gangs[i], Enlist{topic});
    runtime().publish(topic, Fold{3});
    runtime().tell(gangs[5], Add{1});
    runtime().publish(topic, Fold{4});
    runtime().tell_after(1ms, gangs[6], Fold{5});
    const u64 usual = mix(mix(0) + 3) + 4;
    EXPECT_TRUE(eventually([&] { return runtime().ask(gangs[6], Get{}) == mix(usual) + 5; }));
    u32 i = 0;
    for (const auto& gang : runtime().read(gangs)) {
      EXPECT_EQ(gang.life.total, i == 5 ? mix(mix(0) + 4) + 4 : i == 6 ? mix(usual) + 5 : usual) << i;
      ++i;
    }
  });
}

TEST_P(Teamwork, StepsThatOutlastALeaseStarveNobody) {
  with_each_team([&](auto spawn, u32 /*size*/) {
    const auto gangs = spawn(2 * teams().processors() + 1);
    for (u32 i = 0; i < gangs.size(); ++i) runtime().tell(gangs[i], Plod{~u64{0}, on_gpu() ? 1'200'000U : 5'000'000U});
    const auto worker = teams().spawn_one<Worker>();
    EXPECT_EQ(runtime().ask(worker, Add{1}), 1);
    for (u32 i = 0; i < gangs.size(); ++i) {
      EXPECT_TRUE(eventually([&] { return runtime().ask(gangs[i], Add{0}) >= 2; })) << i;
    }
    runtime().stop(gangs);
    runtime().wait_quiet();
  });
  EXPECT_TRUE(eventually([&] { return teams().parked(); }));
}

TEST_P(Teamwork, ARowOfSlowMessagesEndsWithItsLease) {
  const u64 long_ns = on_gpu() ? 1'200'000 : 5'000'000;
  const auto gang = teams().spawn_one<BlockGang>();
  runtime().tell(gang, Plod{1, long_ns});  // The others gather behind it.
  for (int i = 0; i < 12; ++i) runtime().tell(gang, Dawdle{long_ns});
  EXPECT_EQ(runtime().ask(gang, Get{}), 1 + 12);
}

TEST_P(Teamwork, ACheckpointKeepsTeamsInTheMiddleOfTheirSteps) {
  constexpr u64 kSteps = 200;
  const auto blocks = teams().spawn<BlockGang>(3);
  const auto grids = teams().spawn<GridGang>(3);
  for (u32 i = 0; i < 3; ++i) {
    runtime().tell(blocks[i], Plod{kSteps, 200'000});
    runtime().tell(grids[i], Plod{kSteps, 200'000});
  }
  runtime().checkpoint(path);
  shut_down();
  for (const auto& [where, share] : destinations()) {
    troupe::Runtime restored(where, options);
    restored.start<Teams>(share);
    restored.restore(path);
    restored.wait_quiet();
    EXPECT_GT(restored.stats().handled, 0);
    for (u32 i = 0; i < 3; ++i) {
      EXPECT_EQ(std::pair(restored.ask(blocks[i], Get{}), restored.ask(grids[i], Get{})), std::pair(kSteps, kSteps));
    }
  }
}

TEST_P(Teamwork, TheWatchdogNamesATeamThatDoesNotReturn) {
  options.watchdog = 20ms;
  with_each_team([&](auto spawn, u32 /*size*/) {
    const auto gang = spawn(1U)[0];
    runtime().tell(gang, Plod{1, 400'000'000});
    EXPECT_TRUE(eventually([&] { return runtime().health().actor == troupe::AnyRef(gang); }));
    runtime().wait_quiet();
  });
}

TEST_P(Teamwork, CubAndCooperativeGroupsWorkInAHandlerSmall) {
  if (!on_gpu()) GTEST_SKIP() << "they exist only on a GPU";
  with_each_team([&](auto spawn, u32 size) { EXPECT_EQ(runtime().ask(spawn(1U)[0], UseCuda{}), size); });
}

TEST_P(Teamwork, AGridHasClustersWhereTheDeviceDoesSmall) {
  const auto clustered = runtime().start<Teams>({.cluster = 4});
  const auto gang = clustered.spawn_one<GridGang>();
  const bool has_clusters = on_gpu() && device().features.at("clusters");
  EXPECT_EQ(runtime().ask(gang, UseCluster{}), has_clusters ? 4 : 1);
  EXPECT_EQ(runtime().ask(gang, Survey{}).misread, 0);
  EXPECT_EQ(runtime().ask(teams().spawn_one<GridGang>(), UseCluster{}), 1);
}

TEST_P(Teamwork, AGridThatCannotBeResidentIsRefusedWithTheNumbers) {
  const auto starting = [&](troupe::PoolOptions share) { return [this, share] { runtime().start<Teams>(share); }; };
  const u32 all = device().processors;
  EXPECT_THAT(starting({all + 1}), ::FailsWith(Error::share_too_large, "has " + std::to_string(all)));
  EXPECT_THAT(starting({3, 2}), ::FailsWith(Error::invalid_argument, "3 processors in clusters of 2"));
  EXPECT_THAT(starting({0, 0}), ::FailsWith(Error::invalid_argument, "a cluster has 1 to 8"));
  const auto feed = [&] { return runtime().ask(runtime().start<Gluttons>().spawn_one<Glutton>(), Add{5}); };
  if (on_gpu()) {
    EXPECT_THAT(feed, ::FailsWith(Error::share_too_large, "needs 524288 bytes of scratch memory"));
  } else {
    EXPECT_EQ(feed(), 5);
  }
}

TEST_P(Teamwork, AnExceptionOnOneThreadOfAGridIsAFaultAndNoHang) {
  if (on_gpu()) GTEST_SKIP() << "device code cannot throw";
  EXPECT_THAT([&] { runtime().ask(teams().spawn_one<GridGang>(), Throw{}); }, FailsWith(Error::device_lost));
}

}  // namespace
}  // namespace cast
