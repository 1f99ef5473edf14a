// Pools: where they run, how they share a device, when they park, and when they are quiet.
#include <ctime>
#include <set>

#include "core/stage.hpp"

namespace cast {
namespace {

class Pools : public Stage {
 protected:
  /// Has two actors pass a ball back and forth, that many times each way.
  void expect_rally(Ref<Sender> one, Ref<Sender> other, u32 rounds) {
    runtime().tell(one, Ball{other, one, 2 * rounds - 1});
    runtime().wait_quiet();
    EXPECT_EQ(runtime().ask(one, Get{}), rounds);
    EXPECT_EQ(runtime().ask(other, Get{}), rounds);
  }
};
TROUPE_ON_EACH_BACKEND(Pools);

TEST_P(Pools, HandlersRunOnTheDeviceAndUseTheWholeShareSmall) {
  const auto counters = pool().spawn<Counter>(std::size_t{16} * pool().processors());
  std::set<u32> processors;
  // Blocks change SMs from lease to lease, so a single slow pass could miss some.
  for (std::size_t i = 0; i < 4 * counters.size(); ++i) {
    const Place place = runtime().ask(counters[i * 17 % counters.size()], Locate{});
    EXPECT_EQ(place.on_gpu, on_gpu());
    processors.insert(place.processor);
  }
  EXPECT_GE(processors.size(), pool().processors());

  const u64 before = runtime().ask(counters[0], Locate{}).now_ns;
  std::this_thread::sleep_for(20ms);
  const std::chrono::nanoseconds passed(runtime().ask(counters[0], Locate{}).now_ns - before);
  EXPECT_THAT(passed, testing::AllOf(testing::Gt(15ms), testing::Lt(20s)));
}

TEST_P(Pools, AMessageFromAnotherPoolWakesAParkedOneSmall) {
  const auto other = start_pool();
  const auto checker = other.spawn_one<Checker>();
  ASSERT_TRUE(eventually([&] { return other.parked(); }));
  runtime().ask(pool().spawn_one<Sender>(), Stream{checker, 0, 500});
  // Reading the counters wakes nothing.
  EXPECT_TRUE(eventually([&] { return runtime().stats().handled == 501; }));
  EXPECT_EQ(runtime().ask(checker, Get{}), (Tally{500, 0}));
}

TEST_P(Pools, TwoThatParkAtOnceMessageEachOtherSmall) {
  options.park_after = 0s;
  expect_rally(pool().spawn_one<Sender>(), start_pool().spawn_one<Sender>(), 50);
}

TEST_P(Pools, TwoThatEachWantTheWholeDeviceTakeTurns) {
  const troupe::PoolOptions whole{.processors = device().processors};
  const auto first = runtime().start<Cast>(whole);
  EXPECT_EQ(first.processors(), device().processors);
  expect_rally(first.spawn_one<Sender>(), runtime().start<Cast>(whole).spawn_one<Sender>(), 30);
}

TEST_P(Pools, AShareThatCannotFitIsRefusedWithBothNumbersSmall) {
  const auto start = [&] { runtime().start<Cast>({.processors = device().processors + 1}); };
  EXPECT_THAT(start, ::FailsWith(Error::share_too_large, std::to_string(device().processors + 1) + " processors"));
  EXPECT_THAT(start, ::FailsWith(Error::share_too_large, "has " + std::to_string(device().processors)));
  EXPECT_EQ(runtime().ask(pool().spawn_one<Counter>(), Add{1}), 1);
}

TEST_P(Pools, ARuntimeHasFifteen) {
  for (u64 i = 0; i < 15; ++i) {
    EXPECT_EQ(runtime().ask(runtime().start<Cast>({.processors = 1}).spawn_one<Counter>(i), Get{}), i);
  }
  EXPECT_THAT([&] { start_pool(); }, FailsWith(Error::limit_reached));
}

TEST_P(Pools, Promise8AnIdleRuntimeHoldsNoProcessorAndNoCore) {
  const auto desk = pool().spawn_one<Desk>();
  // Neither an open port, a host actor nor an unanswered ask is work.
  const troupe::Port port = pool().open_port();
  spawn_on_host<Oracle>();
  auto reply = runtime().async_ask(desk, Question{1}, asio::use_future);
  ASSERT_TRUE(eventually([&] { return pool().parked(); }));
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(300ms);
  EXPECT_LT(std::clock() - before, CLOCKS_PER_SEC / 100);
  EXPECT_TRUE(pool().parked());
  runtime().tell(desk, AnswerAll{});
  EXPECT_EQ(reply.get(), mix(1));
}

TEST_P(Pools, AMessageSentAsAPoolParksNeedsNoNudge) {
  options.park_after = 0s;
  const auto counter = pool().spawn_one<Counter>();
  troupe::Port port = pool().open_port();
  // An idle pool parks after one or two leases, so the pauses straddle that moment.
  const u64 lease_ns = on_gpu() ? 1'000'000 : 4'000'000;
  const u64 rounds = on_gpu() ? 600 : 150;
  for (u64 i = 0; i < rounds; ++i) {
    if (i % 2 == 0) spin(lease_ns + mix(i) % lease_ns);
    for (const auto limit = Clock::now() + 20s; i % 2 == 1 && !pool().parked();) ASSERT_LT(Clock::now(), limit);
    i % 3 == 0 ? port.tell(counter, Add{1}) : runtime().tell(counter, Add{1});
    ASSERT_TRUE(eventually([&] { return runtime().stats().handled == i + 1; })) << i;
  }
}

TEST_P(Pools, QuietNeverComesWhileAMessageIsOnItsWay) {
  const auto here = pool().spawn<Sender>(2);
  const std::array<troupe::Recipient<Ball>, 4> players{here[0], here[1], start_pool().spawn_one<Sender>(),
                                                       spawn_on_host<HostSender>()};
  for (u32 i = 0, handled = 0; i < 160; ++i) {
    const auto hops = static_cast<u32>(mix(i) % 12);
    runtime().tell(players[i % 4], Ball{players[i / 4 % 4], players[i % 4], hops});
    ASSERT_EQ(settled().handled, handled += hops + 1) << i;
  }
}

TEST_P(Pools, WaitingForQuietEndsAtItsDeadlineAndCanIgnoreOtherPools) {
  const auto calm = start_pool();
  const auto busy = pool().spawn_one<Sender>();
  runtime().tell(busy, Ball{busy, busy, ~0U});
  EXPECT_THAT([&] { runtime().wait_quiet(30ms); }, FailsWith(Error::timed_out));
  EXPECT_THAT([&] { pool().wait_quiet(30ms); }, FailsWith(Error::timed_out));
  const auto checker = calm.spawn_one<Checker>();
  runtime().tell(calm.spawn_one<Sender>(), Stream{checker, 0, 1000});
  calm.wait_quiet();
  EXPECT_EQ(runtime().ask(checker, Get{}), (Tally{1000, 0}));
  runtime().stop(busy);
  EXPECT_EQ(dead_letters(Error::no_such_actor), 1);
}

}  // namespace
}  // namespace cast
