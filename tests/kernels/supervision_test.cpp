// What supervisors do when their children fail, in pools and on the host.
#include "core/trial.hpp"

namespace cast {
namespace {

using testing::ElementsAre;

class Supervising : public Trial {};
TROUPE_ON_EACH_BACKEND(Supervising);

TEST_P(Supervising, WithNoSupervisorAFailureStopsTheActorSmall) {
  in_each_place<BasicWorker>([&](auto spawn) {
    const Journal journal;
    const auto worker = spawn(Under{}, spawn_on_host<Journal>(journal));
    EXPECT_THAT([&] { runtime().ask(worker, Break{}); }, ::FailsWith(kBroken, "application error 7"));
    expect_gone(worker);
    ASSERT_EQ(journal.entries->size(), 2);
    EXPECT_EQ(std::pair(journal.entries->back().started, journal.entries->back().reason), std::pair(false, kBroken));
  });
}

TEST_P(Supervising, ResumeKeepsTheStateAndStopEndsTheActorSmall) {
  in_each_place<BasicWorker>([&](auto spawn) {
    const auto resumed = spawn(under({Strategy::resume}));
    for (int i = 0; i < 10; ++i) expect_broken(resumed);
    EXPECT_EQ(runtime().ask(resumed, Inspect{}), Life{.total = 10});
    const Under stopping = under({Strategy::stop});
    const auto stopped = spawn(stopping);
    const auto sibling = spawn(stopping);
    expect_broken(stopped);
    expect_gone(stopped);
    EXPECT_EQ(runtime().ask(sibling, Add{1}), 1);
  });
}

TEST_P(Supervising, ARestartKeepsTheRefAndTheQueuedMessagesAndItsHookSeesTheOldStateSmall) {
  for (const Duration backoff : {0ms, 5ms}) {
    in_each_place<BasicWorker>([&](auto spawn) {
      const auto worker = spawn(under({.backoff = backoff}));
      runtime().tell(worker, Add{40});
      runtime().tell(worker, Break{});
      u64 expected = 0;
      for (u64 i = 0; i < 300; ++i, expected = mix(expected) + i - 1) runtime().tell(worker, Fold{i});
      EXPECT_EQ(runtime().ask(worker, Inspect{}), (Life{expected, 1, 41, kBroken}));
      EXPECT_THAT([&] { runtime().ask(worker, BreakWhileAsked{}); }, FailsWith(kBroken));
      EXPECT_EQ(runtime().ask(worker, Inspect{}), (Life{0, 2, expected, kBroken}));
    });
  }
  EXPECT_EQ(settled().dead_letters, 0);
}

TEST_P(Supervising, EachStrategyRestartsItsShareOfAMixedCrewSmall) {
  const auto other_pool = start_pool<Trials>();
  using Restarts = std::vector<u32>;
  for (const auto& [strategy, after_range, after_host] :
       {std::tuple(Strategy::one_for_one, Restarts{0, 0, 1, 0, 0, 0}, Restarts{0, 0, 1, 0, 1, 0}),
        std::tuple(Strategy::one_for_all, Restarts{1, 1, 1, 1, 1, 1}, Restarts{2, 2, 2, 2, 2, 2}),
        std::tuple(Strategy::rest_for_one, Restarts{0, 0, 1, 1, 1, 1}, Restarts{0, 0, 1, 1, 2, 2})}) {
    const Under crew = under({strategy});
    const auto first = trials().spawn_one<Worker>(crew);
    const auto range = trials().spawn<Worker>(crew, 300);
    const auto on_host = runtime().spawn_on_host<HostWorker>(crew, threads.get_executor());
    const auto nested = other_pool.spawn_one<Worker>(under({}, crew));
    expect_broken(range[150]);
    EXPECT_EQ(restarts_of(first, range[149], range[150], range[299], on_host, nested), after_range);
    expect_broken(on_host);
    EXPECT_EQ(restarts_of(first, range[149], range[150], range[299], on_host, nested), after_host);
  }
}

TEST_P(Supervising, WhatFollowsAFailedAskFindsTheSiblingsRestarted) {
  const Under crew = under({.strategy = Strategy::one_for_all, .window = 0s});
  const auto last = trials().spawn_one<Worker>(crew);
  const auto range = trials().spawn<Worker>(crew, 200, troupe::Recipient<Entry>{}, false, last);
  runtime().wait_quiet();
  for (u32 i = 1; i <= 100; ++i) {
    expect_broken(range[i]);
    ASSERT_EQ(runtime().ask(range[199], Inspect{}).restarts, i);
    ASSERT_EQ(at_rest(last), 200) << "a greeting from a new sibling reached the old state";
  }
}

TEST_P(Supervising, ManyHostActorsRestartTogetherWithNoPoolSmall) {
  const Under crew = under({Strategy::one_for_all});
  std::vector<Ref<HostWorker>> workers(20);
  for (auto& worker : workers) worker = runtime().spawn_on_host<HostWorker>(crew, threads.get_executor());
  expect_broken(workers[3]);
  for (const auto worker : workers) EXPECT_THAT(restarts_of(worker), ElementsAre(1));
}

struct Touchy {
  using Accepts = troupe::Messages<Add>;
  std::unique_ptr<u64> total = std::make_unique<u64>(0);
  void restart(Touchy& old, Error cause) { *total = cause == Error::handler_threw ? *old.total + 100 : 0; }
  [[nodiscard]] u64 on(Add add) const { return add.amount != 0 ? *total += add.amount : throw std::range_error("0"); }
};

TEST_P(Supervising, AnExceptionInAHostActorIsAFailureSmall) {
  const auto touchy = runtime().spawn_on_host<Touchy>(under({}), threads.get_executor());
  runtime().tell(touchy, Add{5});
  EXPECT_THAT([&] { runtime().ask(touchy, Add{0}); }, FailsWith(Error::handler_threw));
  EXPECT_EQ(runtime().ask(touchy, Add{1}), 106);
}

TEST_P(Supervising, TheLimitCountsOnlyRestartsWithinTheWindowSmall) {
  in_each_place<BasicWorker>([&](auto spawn) {
    const auto forgiven = spawn(under({.max_restarts = 1, .window = 10ms}));
    for (int i = 0; i < 4; ++i, std::this_thread::sleep_for(15ms)) expect_broken(forgiven);
    EXPECT_THAT(restarts_of(forgiven), ElementsAre(4));

    const Under strict = under({.max_restarts = 2, .window = 1h});
    const auto worker = spawn(strict);
    const auto sibling = spawn(strict);
    const auto watcher = trials().spawn_one<Watcher>();
    runtime().ask(watcher, Watch{sibling, 1});
    runtime().wait_quiet();
    for (int i = 0; i < 3; ++i) expect_broken(worker);
    expect_gone(worker);
    EXPECT_EQ(at_rest(watcher), (Downs{1, 1, Error::restart_limit}));
    EXPECT_THAT([&] { spawn(strict); }, FailsWith(Error::no_supervisor));
  });
}

TEST_P(Supervising, ASupervisorAtItsLimitFailsToItsParentSmall) {
  in_each_place<BasicWorker>([&](auto spawn) {
    const Under root = under({.max_restarts = 1, .window = 1h});
    const Under middle = under({.max_restarts = 1, .window = 1h}, root);
    const auto worker = spawn(middle);
    const auto sibling = spawn(middle);
    const auto cousin = spawn(root);
    for (const auto& expected : {std::vector<u32>{1, 0, 0}, {2, 1, 0}, {3, 1, 0}}) {
      expect_broken(worker);
      EXPECT_EQ(restarts_of(worker, sibling, cousin), expected);
    }
    expect_broken(worker);
    for (const auto gone : {worker, sibling, cousin}) expect_gone(gone);
  });
}

TEST_P(Supervising, OneThatFailsAtEveryStartBacksOffReachesTheLimitAndEscalatesSmall) {
  in_each_place<BasicWorker>([&](auto spawn) {
    const Under root = under({Strategy::stop});
    const Journal journal;
    const Under crew = under({.max_restarts = 4, .window = 1h, .backoff = 4ms, .max_backoff = 1h}, root);
    const auto sibling = spawn(crew);
    const auto doomed = spawn(crew, spawn_on_host<Journal>(journal), true);
    EXPECT_THAT([&] { runtime().ask(doomed, Get{}); }, FailsWith(Error::no_such_actor));
    expect_gone(sibling);
    const std::vector<Entry>& entries = *journal.entries;
    ASSERT_EQ(entries.size(), 6);
    for (u32 i = 0; i < 4; ++i) EXPECT_GE(entries[i + 1].when - entries[i].when, 4ms * (1 << i));
    EXPECT_EQ(entries.back().reason, kBroken);
  });
}

TEST_P(Supervising, OneThatFailsAtEveryStartWithNoLimitLetsOthersRunAndCanBeKilledSmall) {
  in_each_place<BasicWorker>([&](auto spawn) {
    const auto counter = spawn(Under{});
    const auto doomed = spawn(under({.window = 0s}), troupe::Recipient<Entry>{}, true, counter);
    EXPECT_TRUE(eventually([&] { return runtime().ask(counter, Get{}) > 20; }));
    runtime().kill(doomed);
    expect_gone(doomed);
  });
}

TEST_P(Supervising, MessagesAndStopsWaitOutABackoffInOrderSmall) {
  const Journal journal;
  const auto workers = trials().spawn<Worker>(under({.backoff = 30ms}), 1, spawn_on_host<Journal>(journal));
  expect_broken(workers[0]);
  auto before = runtime().async_ask(workers[0], Add{5}, asio::use_future);
  runtime().stop(workers);
  auto after = runtime().async_ask(workers[0], Add{5}, asio::use_future);
  EXPECT_EQ(before.get(), 5);
  EXPECT_THAT(getting(after), FailsWith(Error::no_such_actor));
  runtime().wait_quiet();
  ASSERT_EQ(journal.entries->size(), 3);
  EXPECT_GE((*journal.entries)[1].when - (*journal.entries)[0].when, 30ms);
}

TEST_P(Supervising, Promise5AFloodOfASuspendedActorPushesBackAndLosesNothing) {
  options.memory_limit = kTightLimit;
  const auto worker = trials().spawn_one<Worker>(under({.backoff = 1500ms, .max_backoff = 2s}));
  const std::size_t before = memory_when_parked();
  expect_broken(worker);
  u64 expected = 0;
  u32 refusals = 0;
  for (u64 i = 0; i < 150'000; expected = mix(expected) + i++) {
    if (runtime().try_tell(worker, Fold{i})) {
      ++refusals;
      runtime().tell(worker, Fold{i});
    }
  }
  EXPECT_EQ(runtime().ask(worker, Get{}), expected);
  EXPECT_GT(refusals, 0);
  EXPECT_EQ(settled().dead_letters, 0);
  EXPECT_LE(memory_when_parked(), before + 4096);
}

TEST_P(Supervising, ARestartFreesTheBuffersThatItsHooksDoNotAdoptSmall) {
  const auto founder = trials().spawn_one<Founder>(under({}));
  const Holdings old = runtime().ask(founder, Get{});
  runtime().write(old.kept, std::array<u64, 4>{1, 2, 3, 4});
  expect_broken(founder);
  const Holdings now = runtime().ask(founder, Get{});
  EXPECT_THAT(runtime().read(now.kept), ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(runtime().read(now.scratch).size(), 1000);
  EXPECT_THAT([&] { return runtime().read(old.scratch); }, FailsWith(Error::stale_view));
  runtime().stop(founder);
  runtime().wait_quiet();
  EXPECT_THAT([&] { return runtime().read(now.kept); }, FailsWith(Error::stale_view));
}

TEST_P(Supervising, HandlersBuildTreesAndStoppingTheRootLeavesNothingSmall) {
  const auto founder = trials().spawn_one<Founder>();
  const auto watcher = trials().spawn_one<Watcher>();
  const std::size_t before = memory_when_parked();
  for (const bool from_host : {true, false}) {
    const Under root = under({Strategy::one_for_all});
    std::vector<Crew> crews(12);
    for (Crew& crew : crews) crew = runtime().ask(founder, Found{root.supervisor, {.max_restarts = 0}, 40});
    expect_broken(crews[5].workers[7]);
    EXPECT_THAT(restarts_of(crews[0].workers[0], crews[5].workers[7], crews[11].workers[39]), ElementsAre(1, 1, 1));
    from_host ? runtime().stop(root.supervisor) : runtime().ask(watcher, Disband{root.supervisor});
    expect_gone(crews[11].workers[39]);
    EXPECT_THAT([&] { runtime().ask(founder, Found{crews[0].supervisor, {}, 1}); }, FailsWith(Error::no_supervisor));
  }
  EXPECT_EQ(memory_when_parked(), before);
}

TEST_P(Supervising, ThousandsFailAtOnce) {
  const auto workers = trials().spawn<Worker>(under({.window = 0s, .backoff = 100us, .max_backoff = 100us}), 5000);
  for (u32 i = 0; i < 3 * 5000; ++i) {
    runtime().tell(workers[i % 5000], Break{});
    runtime().tell(workers[i % 5000], Add{i});
  }
  EXPECT_EQ(settled().dead_letters, 0);
  for (u64 i = 0; const Worker& worker : runtime().read(workers)) {
    ASSERT_EQ(worker.life, (Life{10'000 + i, 3, 5000 + i + 1, kBroken}));
    ++i;
  }
}

TEST_P(Supervising, AnOrderReachesMoreChildrenThanOnePassTakes) {
  const Under crew = under({Strategy::rest_for_one});
  std::vector<Ref<Worker>> workers(10'000);
  for (auto& worker : workers) worker = trials().spawn_one<Worker>(crew);
  expect_broken(workers[1]);
  runtime().wait_quiet();
  for (u32 i = 0; i < workers.size(); ++i)
    ASSERT_EQ(runtime().ask(workers[i], Inspect{}).restarts, i == 0 ? 0 : 1) << i;
}

TEST_P(Supervising, PoliciesOutsideTheirLimitsAreRefusedSmall) {
  for (const Supervision& wrong : {Supervision{.max_restarts = 4097}, {.window = -1s}, {.backoff = 2s}}) {
    EXPECT_THAT([&] { runtime().supervise(wrong); }, ::FailsWith(Error::invalid_argument, "max_backoff"));
  }
}

}  // namespace
}  // namespace cast
