// The watchdog, the reports of dead letters, and shutting down.
#include "core/child.hpp"
#include "core/trial.hpp"

namespace cast {
namespace {

using State = troupe::Health::State;

class HealthAndShutdown : public Trial {};
TROUPE_ON_EACH_BACKEND(HealthAndShutdown);

/// Its handler returns when the test says so.
struct Dawdler {
  using Accepts = troupe::Messages<Get>;
  std::shared_future<void> go;
  void on(Get /*get*/) const { go.wait(); }
};

struct Coroner {
  using Accepts = troupe::Messages<troupe::DeadLetters, Get>;
  troupe::Topic<troupe::DeadLetters> topic;
  troupe::DeadLetters total{};

  void start(troupe::HostContext& context) const { context.subscribe(*this, topic); }
  void on(troupe::DeadLetters letters) { total = {total.count + letters.count, letters.target, letters.reason}; }
  [[nodiscard]] troupe::DeadLetters on(Get /*get*/) const { return total; }
};

TEST_P(HealthAndShutdown, TheWatchdogNamesTheActorWhoseHandlerDoesNotReturn) {
  options.watchdog = 200ms;
  const auto counters = pool().spawn<Counter>(100);
  EXPECT_EQ(runtime().health().state, State::healthy);
  Hold hold(runtime(), counters[37]);
  ASSERT_TRUE(eventually([&] { return runtime().health().actor == counters[37]; }));
  EXPECT_EQ(runtime().health().state, State::stalled);
  EXPECT_THAT(runtime().health().reason, testing::HasSubstr("cast::Counter in the pool cast::Cast"));
  EXPECT_THAT([&] { runtime().ask(counters[37], Get{}, 10ms); }, FailsWith(Error::timed_out));
  hold.release();
  EXPECT_TRUE(eventually([&] { return runtime().health().state == State::healthy; }));
  EXPECT_EQ(runtime().ask(counters[37], Add{1}), 1);
}

TEST_P(HealthAndShutdown, TheSameOnTheHostWhereShutdownGivesUpAtItsDeadlineSmall) {
  options.watchdog = 20ms;
  std::promise<void> go;
  const auto dawdler = spawn_on_host<Dawdler>(go.get_future().share());
  auto reply = runtime().async_ask(dawdler, Get{}, asio::use_future);
  EXPECT_TRUE(eventually([&] { return runtime().health().actor == dawdler; }));
  EXPECT_THAT(runtime().health().reason, testing::HasSubstr("Dawdler"));
  EXPECT_EQ(runtime().shutdown(20ms), Error::timed_out);
  EXPECT_THAT(getting(reply), FailsWith(Error::shut_down));
  shut_down();
  go.set_value();
  threads.join();
}

TEST_P(HealthAndShutdown, WithAHandlerThatNeverReturnsShutdownGivesUpAndTheProcessEnds) {
  expect_of_child([&] {
    const auto counter = pool().spawn_one<Counter>();
    auto reply = runtime().async_ask(counter, SlowIncrement{~u64{0}}, asio::use_future);
    EXPECT_TRUE(eventually([&] { return runtime().health().actor == counter; }));
    const auto began = Clock::now();
    EXPECT_EQ(runtime().shutdown(200ms), Error::timed_out);
    EXPECT_THAT(getting(reply), FailsWith(Error::shut_down));
    shut_down();
    EXPECT_LT(Clock::now() - began, 5s);
  });
}

TEST_P(HealthAndShutdown, ALostDeviceShowsWithItsCause) {
  if (on_gpu()) GTEST_SKIP() << "a fault would end CUDA for the rest of the tests";
  EXPECT_THAT([&] { runtime().ask(pool().spawn_one<Counter>(), Crash{}); }, FailsWith(Error::device_lost));
  EXPECT_EQ(runtime().health().state, State::failed);
  EXPECT_THAT(runtime().health().reason, testing::HasSubstr("cast::Cast threw"));
  EXPECT_EQ(runtime().shutdown(), Error::device_lost);
}

TEST_P(HealthAndShutdown, ShutdownDrainsWhatIsQueuedAndRefusesTheRestSmall) {
  const Journal journal;
  const auto diary = spawn_on_host<Journal>(journal);
  const auto workers = trials().spawn<Worker>(under({.backoff = 20ms}), 50, diary);
  const auto sleeper = trials().spawn_one<Sleeper>();
  runtime().tell(sleeper, Schedule{sleeper, 1h});
  runtime().tell_every(1h, sleeper, Tick{});
  auto kept = runtime().async_ask(pool().spawn_one<Desk>(), Question{1}, asio::use_future);
  runtime().tell(workers[0], Break{});
  for (u32 i = 0; i < 50; ++i) {
    runtime().tell(workers[i], SlowIncrement{100'000});
    runtime().tell(workers[i], Quit{});
  }
  EXPECT_FALSE(runtime().shutdown());
  EXPECT_EQ(journal.entries->size(), 2 * 50 + 1);
  EXPECT_THAT(getting(kept), FailsWith(Error::shut_down));
  EXPECT_EQ(runtime().try_tell(sleeper, Get{}), Error::shut_down);
  EXPECT_EQ(runtime().health().state, State::shut_down);
  EXPECT_EQ(runtime().shutdown(), Error::shut_down);
}

TEST_P(HealthAndShutdown, ShutdownEndsThoughOtherThreadsKeepSendingButNotThoughActorsDo) {
  const auto counter = pool().spawn_one<Counter>();
  auto sender = std::async(std::launch::async, [&] {
    for (;;) runtime().tell(counter, Add{1});
  });
  EXPECT_TRUE(eventually([&] { return runtime().stats().handled > 5000; }));
  EXPECT_FALSE(runtime().shutdown());
  EXPECT_THAT(getting(sender), FailsWith(Error::shut_down));

  shut_down();
  const auto busy = pool().spawn_one<Sender>();
  runtime().tell(busy, Ball{busy, busy, ~0U});
  EXPECT_EQ(runtime().shutdown(50ms), Error::timed_out);
}

TEST_P(HealthAndShutdown, DeadLettersArePublishedWithTheirReasonAndTargetSmall) {
  runtime().tell(Ref<Worker>{}, Get{});
  const auto coroner = spawn_on_host<Coroner>(runtime().dead_letters());
  u64 expected = 0;
  in_each_place<BasicWorker>([&](auto spawn) {
    const auto gone = spawn(Under{});
    runtime().stop(gone);
    runtime().wait_quiet();
    for (int i = 0; i < 100; ++i, ++expected) runtime().tell(gone, Get{});
    EXPECT_TRUE(eventually([&] { return runtime().ask(coroner, Get{}).count >= expected; }));
    const troupe::DeadLetters total = runtime().ask(coroner, Get{});
    EXPECT_EQ(std::tuple(total.count, total.target == gone, total.reason),
              std::tuple(expected, true, Error::no_such_actor));
  });
}

}  // namespace
}  // namespace cast
