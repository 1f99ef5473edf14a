// Asks from the host, blocking and asynchronous.
#include "core/stage.hpp"

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/bind_executor.hpp>
#include <boost/asio/cancellation_signal.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/deferred.hpp>
#include <boost/asio/strand.hpp>

namespace cast {
namespace {

class Asking : public Stage {};
TROUPE_ON_EACH_BACKEND(Asking);

TEST_P(Asking, HandlersAnswerWithValuesOrErrorsSmall) {
  const auto counter = pool().spawn_one<Counter>(u64{10});
  EXPECT_EQ(runtime().ask(counter, Withdraw{3}), 7);
  EXPECT_THAT([&] { runtime().ask(counter, Withdraw{8}); }, FailsWith(Error::refused));
  EXPECT_THAT([&] { runtime().ask(counter, Fail{Error::out_of_range}); }, FailsWith(Error::out_of_range));
  EXPECT_NO_THROW(runtime().ask(counter, Fail{Error::none}));
  EXPECT_EQ(runtime().async_ask(counter, Withdraw{3}, asio::use_future).get(), 4);
  EXPECT_THAT(getting(runtime().async_ask(counter, Withdraw{8}, asio::use_future)), FailsWith(Error::refused));
}

TEST_P(Asking, ThreadsGetTheirOwnReplies) {
  const auto oracles = pool().spawn<Oracle>(3);
  in_parallel(8, [&](u64 thread) {
    for (u64 i = thread << 32; i < (thread << 32) + 500; ++i) {
      ASSERT_EQ(runtime().ask(oracles[i % 3], Question{i}), mix(i));
    }
  });
}

TEST_P(Asking, CompletionIsOnTheCallersExecutorAndNeverInlineSmall) {
  const auto strand = asio::make_strand(io);
  std::vector<ErrorCode> outcomes;
  const auto note = [&](ErrorCode error, auto... /*reply*/) {
    EXPECT_TRUE(strand.running_in_this_thread());
    outcomes.push_back(error);
  };
  for (const auto oracle : {pool().spawn_one<Oracle>(), spawn_on_host<Oracle>(), Ref<Oracle>{}}) {
    runtime().async_ask(oracle, Question{1}, asio::bind_executor(strand, note));
  }
  runtime().async_tell(pool().spawn_one<Oracle>(), Question{1}, asio::bind_executor(strand, note));
  runtime().wait_quiet();
  EXPECT_TRUE(outcomes.empty());
  io.run();
  EXPECT_THAT(outcomes, testing::UnorderedElementsAre(ErrorCode{}, ErrorCode{}, ErrorCode{}, Error::no_such_actor));
}

asio::awaitable<u64> add_then_overdraw(troupe::Runtime& runtime, Ref<Counter> counter, u64 amount) {
  co_await runtime.async_tell(counter, Add{1});
  for (int i = 0; i < 50; ++i) co_await runtime.async_ask(counter, Add{2});
  co_return co_await runtime.async_ask(counter, Withdraw{amount}, 20s);
}

TEST_P(Asking, CoroutinesAwaitRepliesAndErrorsSmall) {
  const auto counters = pool().spawn<Counter>(2);
  auto enough = asio::co_spawn(threads, add_then_overdraw(runtime(), counters[0], 1), asio::use_future);
  auto too_much = asio::co_spawn(io, add_then_overdraw(runtime(), counters[1], 102), asio::use_future);
  io.run();
  EXPECT_EQ(enough.get(), 100);
  EXPECT_THAT(getting(too_much), FailsWith(Error::refused));
}

TEST_P(Asking, ADeferredAskSendsNothingUntilItIsStartedSmall) {
  const auto counter = pool().spawn_one<Counter>();
  auto deferred = runtime().async_ask(counter, Add{5}, asio::deferred);
  EXPECT_EQ(runtime().ask(counter, Add{1}), 1);
  EXPECT_EQ(std::move(deferred)(asio::use_future).get(), 6);
}

TEST_P(Asking, Promise4MoreAsksThanReplyCellsEachCompleteOnce) {
  const auto oracles = pool().spawn<Oracle>(50);
  std::vector<u32> completions(10'000);
  Hold hold(runtime(), pool().spawn_one<Counter>());
  for (u64 i = 0; i < completions.size(); ++i) {
    runtime().async_ask(oracles[i % 50], Question{i}, asio::bind_executor(io, [&, i](ErrorCode error, u64 reply) {
                          completions[i] += !error && reply == mix(i) ? 1 : 100;
                        }));
  }
  hold.release();
  io.run();
  EXPECT_EQ(std::ranges::count(completions, 1), completions.size());
  EXPECT_EQ(settled().dead_letters, 0);
}

TEST_P(Asking, Promise4ALateReplyReachesNobodyElse) {
  const auto narrow = start_narrow_pool();
  const auto oracle = narrow.spawn_one<Oracle>();
  Hold hold(runtime(), narrow.spawn_one<Counter>());
  ASSERT_TRUE(eventually([&] {
    const auto ask = [&] { runtime().ask(oracle, Question{0}, 50ms); };
    return testing::Value(ask, FailsWith(Error::timed_out));
  }));
  std::vector<std::future<u64>> late(1200);
  for (auto& one : late) one = runtime().async_ask(oracle, Question{0}, 1ms, asio::use_future);
  for (auto& one : late) EXPECT_THAT(getting(one), FailsWith(Error::timed_out));
  std::vector<std::future<u64>> fresh(1200);
  for (u64 i = 0; i < fresh.size(); ++i) fresh[i] = runtime().async_ask(oracle, Question{i + 1}, asio::use_future);
  hold.release();
  for (u64 i = 0; i < fresh.size(); ++i) ASSERT_EQ(fresh[i].get(), mix(i + 1));
  EXPECT_TRUE(eventually([&] { return dead_letters(Error::late_reply) == 1 + late.size(); }));
}

TEST_P(Asking, Promise4RepliesThatRaceWithDeadlinesCompleteOnce) {
  const auto oracle = pool().spawn_one<Oracle>();
  for (u64 i = 0; i < 2000; ++i) {
    u32 completions = 0;
    runtime().async_ask(oracle, Question{i}, i % 50 * 200ns, asio::bind_executor(io, [&](ErrorCode error, u64 reply) {
                          EXPECT_TRUE(error ? error == Error::timed_out : reply == mix(i)) << error.message();
                          ++completions;
                        }));
    io.restart();
    io.run();
    ASSERT_EQ(completions, 1);
  }
}

TEST_P(Asking, TheDefaultTimeoutEndsAnAskThatIsNeverAnsweredSmall) {
  options.timeout = 30ms;
  const auto desk = pool().spawn_one<Desk>();
  const auto began = Clock::now();
  EXPECT_THAT([&] { runtime().ask(desk, Question{1}); }, FailsWith(Error::timed_out));
  EXPECT_THAT(getting(runtime().async_ask(desk, Question{1}, asio::use_future)), FailsWith(Error::timed_out));
  EXPECT_THAT(Clock::now() - began, testing::AllOf(testing::Ge(60ms), testing::Lt(20s)));
  EXPECT_EQ(runtime().ask(desk, Get{}, troupe::Duration::max()), 2);
}

TEST_P(Asking, CancellingCompletesOnceAndTheReplyIsDropped) {
  const auto counter = pool().spawn_one<Counter>();
  const auto desk = pool().spawn_one<Desk>();
  std::array<asio::cancellation_signal, 2> signals;
  std::vector<ErrorCode> outcomes;
  const auto note = asio::bind_executor(io, [&](ErrorCode error, u64 /*reply*/) { outcomes.push_back(error); });
  Hold hold(runtime(), counter);
  runtime().async_ask(counter, Add{1}, asio::bind_cancellation_slot(signals[0].slot(), note));
  runtime().async_ask(desk, Question{1}, asio::bind_cancellation_slot(signals[1].slot(), note));
  for (u32 i = 0; i < 4; ++i) signals[i % 2].emit(asio::cancellation_type::terminal);
  io.run();
  hold.release();
  runtime().ask(desk, AnswerAll{});
  EXPECT_TRUE(eventually([&] { return dead_letters(Error::late_reply) == 2; }));
  EXPECT_THAT(outcomes, testing::ElementsAre(Error::cancelled, Error::cancelled));
}

}  // namespace
}  // namespace cast
