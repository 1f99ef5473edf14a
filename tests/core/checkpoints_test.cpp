// What a checkpoint keeps of a running runtime.
#include "core/saving.hpp"

namespace cast {
namespace {

using accounts::Balance;
using accounts::Deposit;
using accounts::Interest;

troupe::Upgrade to_second_version() {
  return troupe::upgrade<OldAccount>([](const OldAccount& old) {
    return NewAccount{old.balance, old.visits, old.partner, old.note, {old.starts[0]}};
  });
}

struct Flood {
  using Accepts = troupe::Messages<Add>;
  Ref<Worker> to;
  void on(Add times, troupe::HostContext& context) const {
    for (u64 i = 0; i < times.amount; ++i) context.tell(to, Add{1});
  }
};

struct SlowQuitter {
  using Accepts = troupe::Messages<Get>;
  static void on(Get /*get*/, troupe::HostContext& context) {
    std::this_thread::sleep_for(100ms);
    context.stop();
  }
};

struct Reordered : Treasurer {
  using Accepts = troupe::Messages<Balance, Deposit, Interest>;
};
struct Newer : Treasurer {
  static constexpr troupe::Schema kSchema{"accounts.Treasurer", 2};
};
struct Upgrading : Newer {
  void load(std::string_view saved, u32 version) {
    balance = std::stoull(std::string(saved)) * (version == 1 ? 10 : 1);
  }
};

class Checkpoints : public Saving {
 protected:
  /// Saves one of everything, as the stored file of version 1 does. The treasurer has mail that it has not seen.
  void save_everything() {
    const auto bank = runtime().start<accounts::First>();
    const auto interest = runtime().topic<Interest>("interest");
    const Supervisor crew = runtime().supervise({Strategy::rest_for_one});
    const auto range = bank.spawn<OldAccount>(Under{crew}, 10, u64{5});
    const auto watched = bank.spawn_one<OldAccount>();
    const auto waiting = bank.spawn_one<OldAccount>(under({.backoff = 1s}));
    const auto treasurer = runtime().spawn_on_host<Treasurer>(io.get_executor(), interest, u64{7});
    const auto view = runtime().allocate<u32>(2);
    runtime().write(view, std::array<u32, 2>{11, 12});
    io.poll();
    runtime().name("range", range);
    runtime().name("watched", watched);
    runtime().name("waiting", waiting);
    runtime().name("treasurer", treasurer);
    runtime().name("crew", crew);
    runtime().name("view", view);
    runtime().ask(range[3], accounts::Prepare{interest, treasurer, watched, 1s});
    bank.wait_quiet();
    runtime().tell(waiting, accounts::Fail{});
    runtime().tell(waiting, Deposit{8});
    runtime().tell(treasurer, Deposit{100});
    runtime().tell_after(1s, treasurer, Deposit{5000});
    runtime().checkpoint(path, std::string("mine\0\xFF", 6));
  }

  template <class A>
  void expect_everything(troupe::Runtime& restored) {
    const auto range = restored.find<Range<A>>("range");
    const auto interest = restored.find<troupe::Topic<Interest>>("interest");
    const auto treasurer = restored.revive<Treasurer>("treasurer", threads.get_executor(), interest);
    EXPECT_THAT(restored.read(restored.find<troupe::View<u32>>("view")), testing::ElementsAre(11, 12));
    restored.tell(range[3], accounts::Share{});
    restored.publish(interest, Interest{50'000});
    restored.stop(restored.find<Ref<A>>("watched"));
    EXPECT_TRUE(eventually([&] { return restored.ask(range[3], Balance{}) == 5 + 300 + 4000 + 50'000; }));
    EXPECT_TRUE(eventually([&] { return restored.ask(treasurer, Balance{}) == 7 + 100 + 20 + 5000 + 50'000; }));
    EXPECT_EQ(restored.ask(restored.find<Ref<A>>("waiting"), Balance{}), 8);

    restored.ask(range[9], Deposit{1});
    EXPECT_THAT([&] { restored.ask(range[8], accounts::Fail{}); }, FailsWith(troupe::kApplicationError<1>));
    EXPECT_EQ(restored.ask(range[9], Balance{}), 5);
    for (const A& account : restored.read(range)) EXPECT_EQ(account.starts[0], 1);
    EXPECT_EQ(restored.stats().dead_letters, 0);
    restored.stop(restored.find<Supervisor>("crew"));
    EXPECT_THAT([&] { restored.ask(range[0], Balance{}); }, FailsWith(Error::no_such_actor));
  }
};
TROUPE_ON_EACH_BACKEND(Checkpoints);

TEST_P(Checkpoints, OneOfEverythingComesBackOnEitherBackEndSmall) {
  save_everything();
  for (const auto& [where, share] : {destinations()[0], destinations()[1]}) {
    troupe::Runtime restored(where, options);
    restored.start<accounts::First>(share);
    EXPECT_EQ(restored.restore(path), std::string("mine\0\xFF", 6));
    expect_everything<OldAccount>(restored);
  }
}

TEST_P(Checkpoints, TheStoredFileOfVersion1OpensSmall) {
  runtime().start<accounts::First>();
  EXPECT_EQ(runtime().restore(version_1_file()), std::string("mine\0\xFF", 6));
  expect_everything<OldAccount>(runtime());
}

TEST_P(Checkpoints, AnUpgradeMovesActorsAndKeepsTheirRefsThroughLaterCheckpointsSmall) {
  runtime().start<accounts::Second>();
  EXPECT_THAT([&] { runtime().restore(version_1_file()); },
              ::FailsWith(Error::bad_checkpoint, "version 1 of the actor type 'accounts.Account'"));
  runtime().restore(version_1_file(), {to_second_version()});
  runtime().checkpoint(path);
  expect_everything<NewAccount>(runtime());
  shut_down();
  runtime().start<accounts::Second>();
  runtime().restore(path);
  expect_everything<NewAccount>(runtime());
}

TEST_P(Checkpoints, MessagesInFlightAreNeitherLostNorRepeated) {
  constexpr u32 kPurses = 2000;
  const u32 hops = on_gpu() ? 1000 : 100;
  // The first leaves room for a copy on the device, and the second does not. With three accounts, they are hot.
  for (const auto& [limit, count] : {std::pair(64 * kMiB, 1000U), {kTightLimit, 1000U}, {64 * kMiB, 3U}}) {
    shut_down();
    options.memory_limit = limit;
    const auto range = start_pool<accounts::First>().spawn<OldAccount>(count);
    runtime().name("range", range);
    for (u32 i = 0; i < kPurses; ++i) runtime().tell(range[i % count], accounts::Purse{i, mix(i), hops});
    runtime().checkpoint(path);
    const std::pair<u64, u64> expected(kPurses * (kPurses - 1) / 2, kPurses * (hops + 1));
    EXPECT_EQ(balances_and_visits(runtime(), range), expected);
    for (const auto& [where, share] : destinations()) {
      troupe::Runtime restored(where, {.memory_limit = 2 * limit});
      restored.start<accounts::First>(share);
      restored.restore(path);
      EXPECT_EQ(balances_and_visits(restored, restored.find<Range<OldAccount>>("range")), expected);
      EXPECT_GT(restored.stats().handled, 0) << "nothing was in flight";
    }
  }
}

TEST_P(Checkpoints, ASenderThatGoesOnIsCutAtOnePoint) {
  constexpr u32 kAccounts = 256;
  const auto range = start_pool<accounts::First>().spawn<OldAccount>(kAccounts);
  const auto treasurer = spawn_on_host<Treasurer>(runtime().topic<Interest>("interest"));
  runtime().name("range", range);
  runtime().name("treasurer", treasurer);
  std::atomic<u64> rounds = 0;
  const std::jthread sender([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); ++rounds) {
      for (u32 i = 0; i < kAccounts; ++i) runtime().tell(range[i], Deposit{1});
      runtime().ask(range[0], Balance{});
      runtime().tell(treasurer, Deposit{1});
    }
  });
  for (int repeat = 0; repeat < 5; ++repeat) {
    const u64 before = rounds;
    runtime().checkpoint(path);
    troupe::Runtime restored(device(), options);
    restored.start<accounts::First>();
    restored.restore(path);
    restored.revive<Treasurer>("treasurer", threads.get_executor());
    std::vector<u64> balances;
    for (const OldAccount& account : restored.read(range)) balances.push_back(account.balance);
    balances.push_back(restored.ask(treasurer, Balance{}));
    EXPECT_TRUE(std::ranges::is_sorted(balances, std::greater()));
    EXPECT_LE(balances.front(), balances.back() + 1);
    EXPECT_GE(balances.back(), before);
  }
}

TEST_P(Checkpoints, BirthsAndStopsUnderWayFinishWithOtherHomesAndAnotherVersion) {
  options.memory_limit = 256 * kMiB;
  const auto bank = start_pool<accounts::First>();
  const auto stopped = bank.spawn<OldAccount>(100'000);
  runtime().stop(stopped);
  runtime().name("range", bank.spawn<OldAccount>(400'000, u64{3}));
  runtime().name("stopped", stopped);
  runtime().checkpoint(path);
  for (const auto& [where, share] : destinations()) {
    troupe::Runtime restored(where, options);
    restored.start<accounts::Second>(share);
    restored.restore(path, {to_second_version()});
    for (const NewAccount& account : restored.read(restored.find<Range<NewAccount>>("range"))) {
      ASSERT_EQ(std::pair(account.balance, account.starts[0]), std::pair(u64{3}, u64{1}));
    }
    const auto gone = restored.find<Range<NewAccount>>("stopped");
    EXPECT_THAT([&] { restored.ask(gone[99'999], Balance{}); }, FailsWith(Error::no_such_actor));
  }
}

TEST_P(Checkpoints, PublicationsUnderWayReachEachSubscriberOnce) {
  const auto topic = runtime().topic<News>("news");
  const auto listeners = trials().spawn<Listener>(20'000, topic);
  runtime().wait_quiet();
  runtime().tell(listeners[0], Announce{0, 3});
  for (u32 i = 0; i < 3; ++i) runtime().publish(topic, News::of(1, i));
  runtime().checkpoint(path);
  for (const auto& [where, share] : destinations()) {
    troupe::Runtime restored(where, {.memory_limit = 128 * kMiB});
    restored.start<Trials>(share);
    restored.restore(path);
    restored.publish(topic, News::of(1, 3));
    restored.wait_quiet();
    for (const Listener& listener : restored.read(listeners)) ASSERT_EQ(listener.heard, (Heard{7, 0}));
  }
}

TEST_P(Checkpoints, ABacklogOfPublicationsTakesLittleRoomAndStillHeedsThoseWhoLeave) {
  const auto topic = runtime().topic<News>("news");
  const auto listeners = trials().spawn<Listener>(20'000, topic, 20U);
  runtime().wait_quiet();
  runtime().ask(listeners[0], Announce{0, 100});
  runtime().checkpoint(path);
  EXPECT_LT(fs::file_size(path), 20 * kMiB);
  for (const auto& [where, share] : destinations()) {
    troupe::Runtime restored(where, options);
    restored.start<Trials>(share);
    restored.restore(path);
    restored.wait_quiet();
    for (const Listener& listener : restored.read(listeners)) ASSERT_EQ(listener.heard, (Heard{20, 0}));
  }
}

TEST_P(Checkpoints, OneTakenUnderOverloadFitsTheSameCeiling) {
  options.memory_limit = kTightLimit;
  const auto worker = trials().spawn_one<Worker>(under({.backoff = 1s}));
  expect_broken(worker);
  runtime().ask(spawn_on_host<Flood>(worker), Add{200'000});
  runtime().checkpoint(path);
  troupe::Runtime restored(device(), options);
  restored.start<Trials>({.processors = trials().processors()});
  restored.restore(path);
  EXPECT_EQ(restored.ask(worker, Get{}), 200'000);
}

TEST_P(Checkpoints, AHostActorThatStopsDuringOneLeavesNoMailBehindSmall) {
  const auto quitter = spawn_on_host<SlowQuitter>();
  for (int i = 0; i < 3; ++i) runtime().tell(quitter, Get{});
  std::this_thread::sleep_for(10ms);
  runtime().checkpoint(path);
  EXPECT_EQ(dead_letters(Error::no_such_actor), 2);
}

TEST_P(Checkpoints, AHostActorWhoseVersionOrMessagesHaveChangedIsRefusedByNameSmall) {
  runtime().start<accounts::First>();
  runtime().restore(version_1_file());
  const auto executor = threads.get_executor();
  EXPECT_THAT([&] { runtime().revive<Reordered>("treasurer", executor); },
              ::FailsWith(Error::bad_checkpoint, "message 1 of the actor type 'accounts.Treasurer'"));
  EXPECT_THAT([&] { runtime().revive<Newer>("treasurer", executor); },
              ::FailsWith(Error::bad_checkpoint, "version 1 of the host actor 'accounts.Treasurer'"));
  EXPECT_EQ(runtime().ask(runtime().revive<Upgrading>("treasurer", executor), Balance{}) % 5000, 70 + 100);
}

TEST_P(Checkpoints, TimersKeepTheirRemainingTimeSmall) {
  const auto sleeper = trials().spawn_one<Sleeper>();
  runtime().ask(sleeper, Schedule{sleeper, 600ms});
  runtime().ask(sleeper, Schedule{sleeper, 600ms, true});
  runtime().tell_after(600ms, sleeper, Tick{0, runtime().now() + 600ms});
  runtime().checkpoint(path);
  const Duration saved = runtime().now();
  std::this_thread::sleep_for(700ms);
  troupe::Runtime restored(device(), options);
  restored.start<Trials>();
  const auto began = Clock::now();
  restored.restore(path);
  const Duration resumed = restored.now();
  EXPECT_LE(resumed, saved + (Clock::now() - began));
  EXPECT_TRUE(eventually([&] { return restored.ask(sleeper, Get{}).count >= 4; }));
  EXPECT_EQ(restored.ask(sleeper, Get{}).early, 0);
}

TEST_P(Checkpoints, WhatCannotSurviveComesBackStaleAndAHostActorsMonitorLivesOnSmall) {
  const auto unnamed = spawn_on_host<HostWorker>();
  const auto watcher = trials().spawn_one<Watcher>();
  const auto host_watcher = spawn_on_host<HostWatcher>();
  const auto worker = trials().spawn_one<Worker>(under({.backoff = 300ms}));
  runtime().name("watcher", host_watcher);
  runtime().ask(watcher, Watch{unnamed, 1});
  runtime().ask(host_watcher, Watch{worker, 2});
  runtime().wait_quiet();
  expect_broken(worker);
  auto pending = runtime().async_ask(worker, Add{1}, asio::use_future);
  std::this_thread::sleep_for(10ms);
  runtime().checkpoint(path);
  EXPECT_EQ(pending.get(), 1);

  troupe::Runtime restored(device(), options);
  restored.start<Trials>();
  restored.restore(path);
  restored.revive<HostWatcher>("watcher", threads.get_executor());
  EXPECT_THAT([&] { restored.revive<HostWatcher>("watcher", threads.get_executor()); },
              FailsWith(Error::no_such_actor));
  EXPECT_EQ(restored.ask(worker, Add{10}), 11) << "the reply to the old ask reached the new one";
  EXPECT_THAT([&] { restored.ask(unnamed, Get{}); }, FailsWith(Error::no_such_actor));
  restored.kill(worker);
  restored.wait_quiet();
  EXPECT_EQ(restored.ask(watcher, Get{}), (Downs{1, 1, Error::no_such_actor}));
  EXPECT_EQ(restored.ask(host_watcher, Get{}), (Downs{1, 2, Error::killed}));
}

TEST_P(Checkpoints, TakingOneCostsNoMemoryAndARestoredRuntimeGivesAllOfItsBackSmall) {
  const std::size_t empty = memory_when_parked();
  const Under crew = under({});
  const auto founders = trials().spawn<Founder>(crew, 50);
  const std::size_t before = memory_when_parked();
  runtime().checkpoint(path);
  EXPECT_EQ(memory_when_parked(), before);
  troupe::Runtime restored(device(), options);
  const auto again = restored.start<Trials>({.processors = trials().processors()});
  restored.restore(path);
  EXPECT_EQ(restored.read(restored.ask(founders[49], Get{}).scratch).size(), 1000);
  restored.stop(crew.supervisor);
  restored.wait_quiet();
  EXPECT_TRUE(eventually([&] { return again.parked(); }));
  EXPECT_EQ(restored.stats().memory_used, empty);
}

TEST_P(Checkpoints, MisuseIsRefusedWithItsCauseSmall) {
  const auto workers = trials().spawn<Worker>(2);
  runtime().name("workers", workers);
  EXPECT_THAT([&] { return runtime().find<Range<Worker>>("nobody"); }, ::FailsWith(Error::no_such_name, "'nobody'"));
  EXPECT_THAT([&] { return runtime().find<Range<Watcher>>("workers"); },
              ::FailsWith(Error::no_such_name, "cast.Worker"));
  EXPECT_THAT([&] { runtime().name("troupe.mine", workers); }, ::FailsWith(Error::invalid_argument, "library's own"));
  EXPECT_THAT([&] { runtime().topic<Add>("troupe.mine"); }, ::FailsWith(Error::invalid_argument, "library's own"));
  runtime().checkpoint(path);
  EXPECT_THAT([&] { runtime().restore(path); }, ::FailsWith(Error::invalid_argument, "before anything is spawned"));
  pool();
  EXPECT_THAT([&] { runtime().checkpoint(path); }, ::FailsWith(Error::invalid_argument, "cast::Counter declares no"));
  EXPECT_EQ(runtime().ask(workers[0], Add{1}), 1);

  troupe::Runtime other(device(), options);
  EXPECT_THAT([&] { other.restore(path); }, ::FailsWith(Error::bad_checkpoint, "cast::Trials, has not been started"));
  other.start<accounts::First>();
  EXPECT_THAT([&] { other.restore(path); }, ::FailsWith(Error::bad_checkpoint, "'cast.Worker' where the pool has"));
  troupe::Runtime smaller(device(), {.memory_limit = 32 * kMiB});
  const auto untouched = smaller.start<Trials>();
  EXPECT_THAT([&] { smaller.restore(path); }, ::FailsWith(Error::out_of_memory, "67108864 bytes"));
  EXPECT_EQ(smaller.ask(untouched.spawn_one<Worker>(), Add{1}), 1);
}

TEST_P(Checkpoints, AHandlerThatDoesNotReturnFailsItAndTheRuntimeGoesOn) {
  options.timeout = 300ms;
  const auto founder = trials().spawn_one<Founder>();
  Hold hold(runtime());
  runtime().tell(founder, hold.latch());
  hold.await_arrival();
  EXPECT_THAT([&] { runtime().checkpoint(path); }, ::FailsWith(Error::timed_out, "has not returned"));
  hold.release();
  EXPECT_TRUE(runtime().ask(founder, Get{}, 20s).kept);
  EXPECT_TRUE(fs::is_empty(folder));
}

}  // namespace
}  // namespace cast
