// Delayed and periodic messages, and asks between actors that time out.
#include "core/trial.hpp"

namespace cast {
namespace {

class Timers : public Trial {
 protected:
  template <class A>
  Ticks ticks_reaching(Ref<A> sleeper, u32 count) {
    EXPECT_TRUE(eventually([&] { return runtime().ask(sleeper, Get{}).count >= count; }));
    return runtime().ask(sleeper, Get{});
  }
  template <class A>
  void expect_no_more_ticks(Ref<A> sleeper) {
    const u32 count = at_rest(sleeper).count;
    std::this_thread::sleep_for(20ms);
    EXPECT_EQ(at_rest(sleeper).count, count);
  }
};
TROUPE_ON_EACH_BACKEND(Timers);

TEST_P(Timers, DelayedMessagesAreNeverEarlyAndEqualDelaysKeepTheirOrderSmall) {
  in_each_place<BasicSleeper>([&](auto spawn_setter) {
    in_each_place<BasicSleeper>([&](auto spawn) {
      const auto sleeper = spawn(Under{});
      const auto setter = spawn_setter(Under{});
      runtime().ask(setter, Schedule{.to = sleeper, .delay = 20ms, .count = 50});
      runtime().stop(setter);
      const Ticks ticks = ticks_reaching(sleeper, 50);
      EXPECT_EQ(std::tuple(ticks.count, ticks.early, ticks.in_order), std::tuple(50, 0, 50));
    });
  });
}

TEST_P(Timers, ManyAtRandomTimesAllFireOnceAndLeaveNothing) {
  const auto sleepers = trials().spawn<Sleeper>(20);
  const std::size_t before = memory_when_parked();
  for (u32 i = 0; i < 20; ++i) runtime().tell(sleepers[i], Schedule{sleepers[i], 0ms, false, 1000, 100ms});
  for (u32 i = 0; i < 20; ++i) EXPECT_EQ(ticks_reaching(sleepers[i], 1000).early, 0);
  EXPECT_EQ(memory_when_parked(), before);
  for (const Sleeper& sleeper : runtime().read(sleepers)) EXPECT_EQ(sleeper.ticks.count, 1000);
}

TEST_P(Timers, Promise8ADueOneWakesAParkedPoolAndAFutureOneIsQuietSmall) {
  const auto sleeper = trials().spawn_one<Sleeper>();
  runtime().ask(sleeper, Schedule{sleeper, 24h});
  runtime().ask(sleeper, Schedule{sleeper, Duration::max() / 2});
  runtime().ask(sleeper, Schedule{sleeper, 400ms});
  const u64 handled = settled().handled;
  ASSERT_TRUE(eventually([&] { return trials().parked(); }));
  // Reading the counters wakes no pool.
  EXPECT_TRUE(eventually([&] { return runtime().stats().handled == 4; })) << handled;
  EXPECT_EQ(runtime().ask(sleeper, Get{}).early, 0);
  EXPECT_TRUE(eventually([&] { return trials().parked(); }));
}

TEST_P(Timers, ACancelledOneNeverFiresAndAFiredOneIsTooLateSmall) {
  in_each_place<BasicSleeper>([&](auto spawn) {
    const auto sleeper = spawn(Under{});
    const std::size_t before = memory_when_parked();
    runtime().ask(sleeper, Cancel{runtime().ask(sleeper, Schedule{sleeper, 1h})});
    const troupe::Timer far = runtime().ask(sleeper, Schedule{sleeper, 1h});
    EXPECT_FALSE(runtime().cancel(far));
    EXPECT_EQ(runtime().cancel(far), Error::too_late);
    const troupe::Timer fired = runtime().ask(sleeper, Schedule{sleeper, -1s});
    EXPECT_EQ(ticks_reaching(sleeper, 1).count, 1);
    EXPECT_THAT([&] { runtime().ask(sleeper, Cancel{fired}); }, FailsWith(Error::too_late));
    EXPECT_THAT([&] { runtime().ask(sleeper, Cancel{}); }, FailsWith(Error::too_late));
    EXPECT_EQ(memory_when_parked(), before);
  });
}

TEST_P(Timers, CancellingAndFiringRaceToOneOutcome) {
  const auto sleeper = trials().spawn_one<Sleeper>();
  u32 fired = 0;
  for (u64 i = 0; i < 500; ++i) {
    fired += runtime().cancel(runtime().ask(sleeper, Schedule{sleeper, 1us * (mix(i) % 60)})) ? 1 : 0;
  }
  EXPECT_EQ(ticks_reaching(sleeper, fired).count, fired);
  expect_no_more_ticks(sleeper);
}

TEST_P(Timers, APeriodicOneEndsWhenItsActorCancelsItRestartsOrStopsSmall) {
  in_each_place<BasicSleeper>([&](auto spawn) {
    const auto until = [&](auto end) {
      const auto setter = spawn(under({}));
      const auto sleeper = trials().spawn_one<Sleeper>();
      const Duration began = runtime().now();
      const troupe::Timer timer = runtime().ask(setter, Schedule{sleeper, 2ms, true});
      const u32 count = ticks_reaching(sleeper, 5).count;
      EXPECT_LE(count, (runtime().now() - began + 1ms) / 2ms);
      EXPECT_EQ(runtime().cancel(timer), Error::not_owner);
      end(setter, timer);
      expect_no_more_ticks(sleeper);
    };
    until([&](auto setter, troupe::Timer timer) { runtime().ask(setter, Cancel{timer}); });
    until([&](auto setter, troupe::Timer) { expect_broken(setter); });
    until([&](auto setter, troupe::Timer) { runtime().stop(setter); });
  });
}

TEST_P(Timers, TheHostSetsThemTooSmall) {
  const auto sleeper = trials().spawn_one<Sleeper>();
  const troupe::Timer never = runtime().tell_after(1h, sleeper, Tick{});
  runtime().tell_after(5ms, sleeper, Tick{0, runtime().now() + 5ms});
  EXPECT_EQ(ticks_reaching(sleeper, 1).early, 0);
  const troupe::Timer beat = runtime().tell_every(1ms, sleeper, Tick{});
  ticks_reaching(sleeper, 5);
  EXPECT_THAT([&] { runtime().ask(sleeper, Cancel{beat}); }, FailsWith(Error::not_owner));
  EXPECT_FALSE(runtime().cancel(beat));
  EXPECT_FALSE(runtime().cancel(never));
  expect_no_more_ticks(sleeper);
}

TEST_P(Timers, Promise6BadOnesAndThosePastTheCeilingAreRefused) {
  options.memory_limit = kTightLimit;
  options.host_memory_limit = 64 << 10;
  in_each_place<BasicSleeper>([&](auto spawn) {
    const auto sleeper = spawn(Under{});
    const auto setting = [&](Schedule order) { return [=, this] { runtime().ask(sleeper, order); }; };
    EXPECT_THAT(setting({sleeper, 0ms, true}), FailsWith(Error::invalid_argument));
    EXPECT_THAT(setting({{}, 1ms}), FailsWith(Error::no_such_actor));
    EXPECT_THAT(setting({sleeper, 1h, false, 1'000'000}), FailsWith(Error::out_of_memory));
  });
}

TEST_P(Timers, Promise4AnAskBetweenActorsTimesOutAndItsLateReplyIsCountedSmall) {
  options.timeout = 300ms;
  in_each_place<BasicSleeper>([&](auto spawn) {
    const auto asker = spawn(Under{});
    const auto desk = pool().spawn_one<Desk>();
    const u64 late = runtime().stats().dead_letters;
    EXPECT_EQ(runtime().ask(asker, AskWithin{pool().spawn_one<Oracle>(), 10s}, 20s), mix(1));
    EXPECT_THAT([&] { runtime().ask(asker, AskWithin{desk, 5ms}, 20s); }, FailsWith(Error::timed_out));
    runtime().ask(desk, AnswerAll{}, 20s);
    EXPECT_TRUE(eventually([&] { return runtime().stats().dead_letters_by_reason[Error::late_reply] == late + 1; }));

    const auto began = Clock::now();
    auto kept = runtime().async_ask(asker, AskWithin{desk, 0s}, 20s, asio::use_future);
    EXPECT_TRUE(eventually([&] { return runtime().ask(desk, Get{}, 20s) == 1; }));
    runtime().stop(desk);
    EXPECT_THAT(getting(kept), FailsWith(Error::timed_out));
    EXPECT_LT(Clock::now() - began, 15s);
  });
}

}  // namespace
}  // namespace cast
