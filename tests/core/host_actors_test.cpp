// Actors that run on the host, under a strand.
#include <functional>

#include "core/stage.hpp"

namespace cast {
namespace {

class HostActors : public Stage {};
TROUPE_ON_EACH_BACKEND(HostActors);

/// Runs a test's code as its handler.
struct Puppet {
  using Accepts = troupe::Messages<Get>;

  std::function<void(troupe::HostContext&)> script;

  void on(Get /*get*/, troupe::HostContext& context) const { script(context); }
};

struct Diary {
  using Accepts = troupe::Messages<Add>;

  std::shared_ptr<std::vector<u64>> entries;

  void start() const { entries->push_back(0); }
  void on(Add add) const { entries->push_back(add.amount); }
};

TEST_P(HostActors, TheyStartAndRunOnTheirExecutorAndAreDestroyedWhenStoppedSmall) {
  const auto entries = std::make_shared<std::vector<u64>>();
  const auto diary = runtime().spawn_on_host<Diary>(io.get_executor(), entries);
  runtime().tell(diary, Add{1});
  runtime().stop(diary);
  runtime().tell(diary, Add{2});
  EXPECT_TRUE(entries->empty());
  io.run();
  EXPECT_THAT(*entries, testing::ElementsAre(0, 1));
  EXPECT_EQ(entries.use_count(), 1);
  EXPECT_EQ(dead_letters(Error::no_such_actor), 1);
}

TEST_P(HostActors, TheyStopThemselvesAndOthersSmall) {
  const auto counter = pool().spawn_one<Counter>();
  const auto puppet = spawn_on_host<Puppet>([&](troupe::HostContext& context) {
    context.stop(counter);
    context.stop();
  });
  runtime().ask(puppet, Get{});
  EXPECT_THAT([&] { runtime().ask(puppet, Get{}); }, FailsWith(Error::no_such_actor));
  EXPECT_THAT([&] { runtime().ask(counter, Get{}); }, FailsWith(Error::no_such_actor));
}

TEST_P(HostActors, Promise1AStrandKeepsHandlersApartAndSendersInOrder) {
  const auto checker = spawn_on_host<Checker>(u64{500});
  const auto senders = pool().spawn<Sender>(40);
  for (u32 i = 0; i < 40; ++i) runtime().tell(senders[i], Stream{checker, i, 500});
  for (u32 i = 40; i < 44; ++i) runtime().tell(spawn_on_host<HostSender>(), Stream{checker, i, 500});
  in_parallel(4, [&](u32 thread) {
    for (u32 i = 0; i < 500; ++i) runtime().tell(checker, Numbered{44 + thread, i});
  });
  runtime().wait_quiet();
  EXPECT_EQ(runtime().ask(checker, Get{}), (Tally{48 * 500, 0}));
}

TEST_P(HostActors, AFloodFromAPoolWaitsThereForASlowOne) {
  options.host_memory_limit = 4096;
  const auto slow = spawn_on_host<Checker>(u64{2000});
  const auto senders = pool().spawn<Sender>(20);
  for (u32 i = 0; i < 20; ++i) runtime().tell(senders[i], Stream{slow, i, 2000});
  EXPECT_EQ(settled().dead_letters, 0);
  EXPECT_EQ(runtime().ask(slow, Get{}), (Tally{40'000, 0}));
}

TEST_P(HostActors, OneAnswersEachMessageOfAFloodWithATell) {
  const auto mirror = spawn_on_host<HostSender>();
  const auto senders = pool().spawn<Sender>(100);
  for (u32 i = 0; i < 10'000; ++i) runtime().tell(senders[i % 100], Ball{mirror, senders[i % 100], 4});
  EXPECT_EQ(settled().dead_letters, 0);
  EXPECT_EQ(runtime().ask(mirror, Get{}), 20'000);
  for (const Sender& sender : runtime().read(senders)) EXPECT_EQ(sender.balls, 300);
}

TEST_P(HostActors, AFloodOfAStalledOneDoesNotStopTheOthers) {
  options.host_memory_limit = 64 << 10;
  const auto oracle = spawn_on_host<Oracle>();
  runtime().wait_quiet();
  const auto stalled = runtime().spawn_on_host<Checker>(io.get_executor());
  for (u32 i = 0; !runtime().try_tell(stalled, Numbered{0, i});) ++i;
  EXPECT_EQ(runtime().ask(oracle, Question{1}, 3s), mix(1));
}

TEST_P(HostActors, AnExceptionFailsTheAskAndWithNoSupervisorStopsTheActorSmall) {
  for (const bool standard : {true, false}) {
    const auto puppet = spawn_on_host<Puppet>([standard](troupe::HostContext& /*context*/) {
      if (standard) throw std::runtime_error("out of luck");
      throw 2;  // NOLINT(*-exception-baseclass)
    });
    EXPECT_THAT([&] { runtime().ask(puppet, Get{}); }, FailsWith(Error::handler_threw));
    EXPECT_THAT([&] { runtime().ask(puppet, Get{}); }, FailsWith(Error::no_such_actor));
  }
}

TEST_P(HostActors, CallsThatWaitAreRefusedInAHandlerSmall) {
  const auto counters = pool().spawn<Counter>(1);
  Ref<Puppet> puppet;
  puppet = spawn_on_host<Puppet>([&](troupe::HostContext& /*context*/) {
    EXPECT_THAT([&] { runtime().ask(puppet, Get{}); }, FailsWith(Error::would_deadlock));
    EXPECT_THAT([&] { runtime().ask(counters[0], Get{}); }, FailsWith(Error::would_deadlock));
    EXPECT_THAT([&] { runtime().wait_quiet(); }, FailsWith(Error::would_deadlock));
    EXPECT_THAT([&] { return runtime().read(counters); }, FailsWith(Error::would_deadlock));
  });
  runtime().ask(puppet, Get{});
  EXPECT_EQ(settled().handled, 1);
}

TEST_P(HostActors, Promise5TheirSendsNeverBlockAndKeepTheirOrder) {
  const auto checker = pool().spawn_one<Checker>();
  const auto puppet = spawn_on_host<Puppet>([&](troupe::HostContext& context) {
    for (u32 i = 0; i < 15'000;) {
      context.tell(checker, Numbered{0, i++});
      runtime().tell(checker, Numbered{0, i++});
      runtime().batch().tell(checker, Numbered{0, i++});
    }
  });
  Hold hold(runtime(), pool().spawn_one<Counter>());
  runtime().ask(puppet, Get{}, 6s);
  hold.release();
  EXPECT_EQ(runtime().ask(checker, Get{}), (Tally{15'000, 0}));
}

TEST_P(HostActors, Promise6AtTheHostsCeilingTheirSendsFailAndAreCounted) {
  options.host_memory_limit = 64 << 10;
  const auto checker = runtime().spawn_on_host<Checker>(io.get_executor());
  const u32 accepted = runtime().ask(spawn_on_host<HostSender>(), Stream{checker, 0, 1'000'000});
  EXPECT_THAT(accepted, testing::AllOf(testing::Gt(100), testing::Lt(10'000)));
  EXPECT_EQ(runtime().try_tell(checker, Numbered{}), Error::full);
  asio::post(threads, [&] { io.run(); });
  EXPECT_EQ(dead_letters(Error::out_of_memory), 1);
  EXPECT_EQ(runtime().ask(checker, Get{}), (Tally{accepted, 0}));
}

TEST_P(HostActors, OneStopsWithItsContextSmall) {
  auto context = std::make_unique<asio::io_context>();
  const auto checker = runtime().spawn_on_host<Checker>(context->get_executor());
  auto tally = runtime().async_ask(checker, Get{}, asio::use_future);
  context.reset();
  EXPECT_THAT(getting(tally), FailsWith(Error::no_such_actor));
  runtime().tell(checker, Numbered{});
  EXPECT_EQ(dead_letters(Error::no_such_actor), 2);
}

/// Sends more through a port than its lanes hold, and closes it.
struct PortUser {
  using Accepts = troupe::Messages<Add>;

  troupe::RunningPool<Cast> pool;
  Ref<Counter> counter;

  void on(Add times) const {
    troupe::Port port = pool.open_port();
    for (u64 i = 0; i < times.amount; ++i) port.tell(counter, Add{1});
  }
};

TEST_P(HostActors, WhatAHandlerQueuedForAPortArrivesAfterItCloses) {
  const auto counter = pool().spawn_one<Counter>();
  runtime().tell(spawn_on_host<PortUser>(pool(), counter), Add{100'000});
  runtime().wait_quiet();
  EXPECT_EQ(runtime().ask(counter, Get{}), 100'000);
}

}  // namespace
}  // namespace cast
