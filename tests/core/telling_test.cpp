// The ways in which the host sends, their order, and what they do when a lane is full.
#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/cancellation_signal.hpp>

#include "core/stage.hpp"

namespace cast {
namespace {

class Telling : public Stage {
 protected:
  /// Tells numbered messages until the lane stays full, and returns how many. The pool must be held.
  template <class Sender>
  static u32 fill_lane(Sender& sender, Ref<Checker> checker) {
    u32 accepted = 0;
    for (u32 before = ~0U; std::exchange(before, accepted) != accepted; std::this_thread::sleep_for(100ms)) {
      while (!sender.try_tell(checker, Numbered{0, accepted})) ++accepted;
    }
    return accepted;
  }
};
TROUPE_ON_EACH_BACKEND(Telling);

TEST_P(Telling, RecipientsHideTheActorsTypeSmall) {
  const auto counter = pool().spawn_one<Counter>(u64{1});
  const auto sender = pool().spawn_one<Sender>();
  const troupe::Recipient<Add> deaf = counter;
  runtime().tell(deaf, Add{10});
  runtime().ask(deaf, Add{100});
  using Gettable = troupe::Recipient<Get, u64>;
  EXPECT_EQ(runtime().ask(Gettable(counter), Get{}), 111);
  EXPECT_EQ(runtime().ask(Gettable(sender), Get{}), 0);
  EXPECT_EQ(runtime().ask(Gettable(spawn_on_host<HostSender>(u64{5})), Get{}), 5);
  EXPECT_THAT([&] { runtime().ask(Gettable{}, Get{}); }, FailsWith(Error::no_such_actor));
}

TEST_P(Telling, Promise1AnActorHandlesOneMessageAtATime) {
  const auto counters = pool().spawn<Counter>(2);
  in_parallel(4, [&](u32 thread) {
    troupe::Port port = pool().open_port();
    for (u32 i = 0; i < 1000; ++i) {
      if (thread == 0) runtime().ask(counters[i % 2], SlowIncrement{2000});
      if (thread == 1) runtime().tell(counters[i % 2], SlowIncrement{2000});
      if (thread >= 2) port.tell(counters[i % 2], SlowIncrement{2000});
    }
  });
  runtime().wait_quiet();
  for (const Counter& counter : runtime().read(counters)) EXPECT_EQ(counter.total, 2000);
}

TEST_P(Telling, Promise2ThreadsBatchesAndPortsEachKeepTheirOrder) {
  constexpr u32 kEach = 3000;
  const auto checkers = pool().spawn<Checker>(9);
  const auto send_all = [&](auto&& sender, u32 name) {
    for (u32 i = 0; i < kEach * checkers.size(); ++i) {
      const Numbered numbered{name, i / 9};
      i % 5 == 0 ? sender.tell(checkers[i % 9], Bulky::of(numbered)) : sender.tell(checkers[i % 9], numbered);
    }
  };
  in_parallel(6, [&](u32 thread) {
    if (thread % 3 == 0) send_all(runtime(), thread);
    if (thread % 3 == 1) send_all(runtime().batch(), thread);
    if (thread % 3 == 2) send_all(pool().open_port(), thread);
  });
  EXPECT_EQ(settled().handled, 6 * kEach * checkers.size());
  for (const Checker& checker : runtime().read(checkers)) EXPECT_EQ(checker.tally, (Tally{6 * kEach, 0}));
}

TEST_P(Telling, Promise2ASenderKeepsItsOrderAcrossThreadsAndFormsSmall) {
  const auto checker = pool().spawn_one<Checker>();
  for (u32 next = 0; next < 200;) {
    in_parallel(1, [&](u32 /*thread*/) {
      runtime().tell(checker, Numbered{0, next++});
      EXPECT_FALSE(runtime().try_tell(checker, Numbered{0, next++}));
      runtime().batch().tell(checker, Numbered{0, next++});
      runtime().async_tell(checker, Numbered{0, next++}, asio::use_future).get();
      runtime().async_ask(checker, Numbered{0, next++}, [](ErrorCode /*error*/) {});
    });
  }
  EXPECT_EQ(runtime().ask(checker, Get{}), (Tally{200, 0}));
}

TEST_P(Telling, Promise2OrderHoldsWhenOthersBreakIntoOneThreadsLongRun) {
  options.park_after = 0s;
  const auto checker = pool().spawn_one<Checker>();
  constexpr u32 kRun = 300'000;
  std::atomic<u32> told = 0;
  std::array<u32, 3> sent{kRun};
  in_parallel(3, [&](u32 thread) {
    for (u32 i = 0; thread == 0 && i < kRun; told = ++i) runtime().tell(checker, Numbered{0, i});
    // Each gap is long enough for the lane to favour the first thread again.
    for (u32 gap = 3000; thread != 0 && 2 * gap < kRun; gap *= 2) {
      while (told < 2 * gap) std::this_thread::yield();
      runtime().tell(checker, Numbered{thread, sent[thread]++});
    }
  });
  EXPECT_EQ(runtime().ask(checker, Get{}), (Tally{sent[0] + sent[1] + sent[2], 0}));
}

TEST_P(Telling, ABatchReachesSeveralPoolsAndTheHostSmall) {
  const std::array checkers{pool().spawn_one<Checker>(), start_pool().spawn_one<Checker>(), spawn_on_host<Checker>()};
  troupe::Batch batch = runtime().batch();
  for (u32 i = 0; i < 900; ++i) batch.tell(checkers[i % 3], Numbered{0, i / 3});
  batch.tell(Ref<Checker>{}, Numbered{});
  batch.flush();
  for (const auto checker : checkers) EXPECT_EQ(runtime().ask(checker, Get{}), (Tally{300, 0}));
  EXPECT_EQ(dead_letters(Error::no_such_actor), 1);
}

TEST_P(Telling, SixteenPortsAreOpenAtOnceAndClosedOnesStillDeliverSmall) {
  const auto counters = pool().spawn<Counter>(5);
  for (int round = 0; round < 3; ++round) {
    std::vector<troupe::Port> ports;
    while (ports.size() < 16) ports.push_back(pool().open_port());
    EXPECT_THAT([&] { return pool().open_port(); }, FailsWith(Error::limit_reached));
    for (u32 i = 0; i < 16 * 5; ++i) ports[i % 16].tell(counters[i % 5], Add{1});
  }
  runtime().wait_quiet();
  for (const Counter& counter : runtime().read(counters)) EXPECT_EQ(counter.total, 3 * 16);
}

TEST_P(Telling, APortServesItsOwnPoolOnlySmall) {
  troupe::Port port = pool().open_port();
  EXPECT_THAT([&] { port.tell(start_pool().spawn_one<Counter>(), Add{1}); }, FailsWith(Error::invalid_argument));
  EXPECT_EQ(port.try_tell(spawn_on_host<Checker>(), Numbered{}), Error::invalid_argument);
}

TEST_P(Telling, StampsGoRoundMoreLapsThanTheyCanCount) {
  // Bulky messages take five slots, so these are 140 laps of one lane each way.
  constexpr u32 kCount = 140 * 2048 / 5;
  const auto in_pool = pool().spawn_one<Checker>();
  for (u32 i = 0; i < kCount; ++i) runtime().tell(in_pool, Bulky::of({0, i}));
  EXPECT_EQ(runtime().ask(in_pool, Get{}), (Tally{kCount, 0}));

  const auto on_host = spawn_on_host<Checker>();
  const auto sender = pool().spawn_one<Sender>();
  for (u32 i = 0; i < 200; ++i) runtime().tell(sender, Stream{on_host, 0, 1000, 1000 * i});
  runtime().wait_quiet();
  EXPECT_EQ(runtime().ask(on_host, Get{}), (Tally{200'000, 0}));
}

TEST_P(Telling, Promise5AFullLaneRefusesTriesAndMakesOthersWaitInOrder) {
  const auto narrow = start_narrow_pool();
  const auto checker = narrow.spawn_one<Checker>();
  troupe::Port port = narrow.open_port();
  const auto by_port = narrow.spawn_one<Checker>();
  Hold hold(runtime(), narrow.spawn_one<Counter>());
  const u32 port_accepted = fill_lane(port, by_port);
  EXPECT_EQ(port.try_tell(by_port, Numbered{}), Error::full);
  u32 next = fill_lane(runtime(), checker);
  EXPECT_EQ(runtime().try_tell(checker, Numbered{}), Error::full);

  // None of these three may be delivered.
  EXPECT_THAT([&] { runtime().ask(checker, Numbered{}, 1ms); }, FailsWith(Error::timed_out));
  EXPECT_THAT(getting(runtime().async_tell(checker, Numbered{}, 1ms, asio::use_future)), FailsWith(Error::timed_out));
  asio::cancellation_signal signal;
  auto cancelled =
      runtime().async_tell(checker, Numbered{}, asio::bind_cancellation_slot(signal.slot(), asio::use_future));
  signal.emit(asio::cancellation_type::terminal);
  EXPECT_THAT(getting(cancelled), FailsWith(Error::cancelled));

  std::vector<std::future<void>> waiting(100);
  for (auto& one : waiting) one = runtime().async_tell(checker, Numbered{0, next++}, asio::use_future);
  waiting.push_back(std::async(std::launch::async, [&, last = next++] { runtime().tell(checker, Numbered{0, last}); }));
  EXPECT_EQ(waiting.back().wait_for(20ms), std::future_status::timeout);
  EXPECT_EQ(waiting.front().wait_for(0s), std::future_status::timeout);
  hold.release();
  for (auto& one : waiting) one.get();
  EXPECT_EQ(settled().dead_letters, 0);
  EXPECT_EQ(runtime().ask(checker, Get{}), (Tally{next, 0}));
  EXPECT_EQ(runtime().ask(by_port, Get{}), (Tally{port_accepted, 0}));
}

TEST_P(Telling, APortsMessageAtTheMomentOfParkingIsNotStranded) {
  options.park_after = 0s;
  const auto counter = pool().spawn_one<Counter>();
  troupe::Port port = pool().open_port();
  for (u64 sent = 1; sent <= 100; ++sent) {
    std::this_thread::sleep_for(mix(sent) % 9000 * 1us);
    port.tell(counter, Add{1});
    // The counters can be read without waking the pool.
    ASSERT_TRUE(eventually([&] { return runtime().stats().handled == sent; }));
  }
}

}  // namespace
}  // namespace cast
