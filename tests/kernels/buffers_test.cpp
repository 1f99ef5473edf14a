// Buffers, from the host and from handlers.
#include <numeric>

#include "core/stage.hpp"

namespace cast {
namespace {

using testing::Each;
using How = Release::How;

class Buffers : public Stage {
 protected:
  void expect_unusable(Ref<Hoarder> hoarder, Words words, Error error) {
    EXPECT_THAT([&] { return runtime().read(words); }, FailsWith(error));
    EXPECT_THAT([&] { runtime().write(words, std::vector<u32>(words.size())); }, FailsWith(error));
    EXPECT_THAT([&] { runtime().ask(hoarder, Sum{words}); }, FailsWith(error));
  }
};
TROUPE_ON_EACH_BACKEND(Buffers);

TEST_P(Buffers, TheHostAndHandlersSeeEachOthersWritesSmall) {
  const auto hoarders = pool().spawn<Hoarder>(40);
  const Words words = runtime().allocate<u32>(100);
  for (u32 i = 1; i < hoarders.size(); ++i) {
    runtime().write(words, std::vector<u32>(100, i));
    ASSERT_EQ(runtime().ask(hoarders[0], Sum{words}), 100 * i);
    ASSERT_EQ(runtime().ask(hoarders[i], FillAndShow{words.subview(90, 10), 1000 + i, hoarders[0]}), 10'000 + 10 * i);
    ASSERT_THAT(runtime().read(words.subview(89, 2)), testing::ElementsAre(i, 1000 + i));
  }
}

TEST_P(Buffers, NewBuffersAreZeroWhereOldOnesLaySmall) {
  const auto hoarder = pool().spawn_one<Hoarder>();
  for (const std::size_t count : {0U, 1U, 9U, 504U, 505U, 3000U}) {
    for (int round = 0; round < 4; ++round) {
      const Words words = round % 2 == 0 ? runtime().allocate<u32>(count) : runtime().ask(hoarder, Allocate{count});
      ASSERT_EQ(runtime().read(words), std::vector<u32>(count));
      runtime().write(words, std::vector<u32>(count, ~0U));
      runtime().ask(hoarder, Release{words, How::free});
    }
  }
}

TEST_P(Buffers, ALargeOneGoesInAndOutWhole) {
  std::vector<u32> data(5'000'001);
  std::iota(data.begin(), data.end(), 0);
  const Words words = runtime().allocate<u32>(data.size());
  runtime().write(words, data);
  EXPECT_TRUE(runtime().read(words) == data);
}

TEST_P(Buffers, StateGrowsAndIsFreedWhenItsActorStopsSmall) {
  pool();
  const std::size_t before = memory_at_rest();
  const auto hoarders = pool().spawn<Hoarder>(3);
  std::vector<u32> values(600);
  std::iota(values.begin(), values.end(), 7);
  for (u32 i = 0; i < 3 * values.size(); ++i) runtime().tell(hoarders[i % 3], Append{values[i / 3]});
  const Words list = runtime().ask(hoarders[1], Get{});
  EXPECT_EQ(runtime().read(list), values);
  runtime().stop(hoarders[1]);
  runtime().wait_quiet();
  expect_unusable(hoarders[0], list, Error::stale_view);
  runtime().stop(hoarders);
  EXPECT_EQ(memory_at_rest(), before);
}

TEST_P(Buffers, OnlyTheOwnerFreesAndOwnershipMovesSmall) {
  const auto hoarders = pool().spawn<Hoarder>(3);
  const Words words = runtime().ask(hoarders[0], Allocate{5});
  EXPECT_THAT([&] { runtime().free(words); }, FailsWith(Error::not_owner));
  for (const How how : {How::free, How::disown, How::adopt}) {
    EXPECT_THAT([&] { runtime().ask(hoarders[1], Release{words, how}); }, FailsWith(Error::not_owner));
  }
  runtime().ask(hoarders[0], Release{words, How::disown});
  runtime().stop(hoarders[0]);
  runtime().wait_quiet();
  runtime().ask(hoarders[1], Release{words, How::adopt});
  EXPECT_THAT([&] { runtime().free(words); }, FailsWith(Error::not_owner));
  runtime().stop(hoarders[1]);
  runtime().wait_quiet();
  expect_unusable(hoarders[2], words, Error::stale_view);
}

TEST_P(Buffers, StaleEmptyAndForeignViewsAreErrorsSmall) {
  const auto hoarder = pool().spawn_one<Hoarder>();
  const Words stale = runtime().allocate<u32>(2000);
  runtime().free(stale);
  const Words newcomer = runtime().allocate<u32>(2000);
  troupe::Runtime other(device(), options);
  for (const Words words : {stale, Words{}, other.allocate<u32>(2000)}) {
    expect_unusable(hoarder, words, Error::stale_view);
    EXPECT_THAT([&] { runtime().free(words); }, FailsWith(Error::stale_view));
    EXPECT_THAT([&] { runtime().ask(hoarder, Release{words, How::free}); }, FailsWith(Error::stale_view));
  }
  EXPECT_THAT(runtime().read(newcomer), Each(0));
}

TEST_P(Buffers, ViewsPastTheEndAreErrorsSmall) {
  const auto hoarder = pool().spawn_one<Hoarder>();
  const Words words = runtime().allocate<u32>(10);
  for (const Words beyond : {words.subview(0, 11), words.subview(11, 0), words.subview(1, ~std::size_t{0}),
                             words.subview(2, 3).subview(1, 3), words.subview(11, 0).subview(0, 0)}) {
    expect_unusable(hoarder, beyond, Error::out_of_range);
  }
  EXPECT_EQ(runtime().ask(hoarder, Sum{words.subview(10, 0)}), 0);
  EXPECT_THAT([&] { runtime().write(words, std::vector<u32>(9)); }, FailsWith(Error::invalid_argument));
}

TEST_P(Buffers, Promise6AllocatingPastTheCeilingIsAnErrorSmall) {
  options.memory_limit = kTightLimit;
  const auto hoarder = pool().spawn_one<Hoarder>();
  const Words half = runtime().allocate<u32>(kTightLimit / 8);
  for (const std::size_t count : {kTightLimit / 8, kTightLimit, ~std::size_t{0} / 4, ~std::size_t{0}}) {
    EXPECT_THAT([&] { return runtime().allocate<u32>(count); }, FailsWith(Error::out_of_memory));
    EXPECT_THAT([&] { runtime().ask(hoarder, Allocate{count}); }, FailsWith(Error::out_of_memory));
  }
  EXPECT_THAT(settled().memory_used, testing::AllOf(testing::Gt(kTightLimit / 2), testing::Le(kTightLimit)));
  runtime().free(half);
  EXPECT_TRUE(runtime().allocate<u32>(kTightLimit / 8));
}

TEST_P(Buffers, MemoryIsNotReusedUnderAHandlerWhoseAskTimedOut) {
  const auto hoarders = pool().spawn<Hoarder>(1);
  for (const std::size_t count : {20U, 5000U}) {
    Hold hold(runtime());
    const std::size_t before = memory_at_rest();
    const Words words = runtime().allocate<u32>(count);
    runtime().write(words, std::vector<u32>(count, 1));
    EXPECT_THAT([&] { runtime().ask(hoarders[0], Linger{words, 1, hold.latch()}, 1ms); }, FailsWith(Error::timed_out));
    hold.await_arrival();
    runtime().free(words);
    std::vector<Words> newcomers(40);
    for (Words& newcomer : newcomers) newcomer = runtime().allocate<u32>(count);
    hold.release();

    EXPECT_EQ(runtime().read(hoarders)[0].faults, 0);
    for (const Words newcomer : newcomers) {
      ASSERT_THAT(runtime().read(newcomer), Each(0));
      runtime().free(newcomer);
    }
    EXPECT_EQ(memory_at_rest(), before);
  }
}

TEST_P(Buffers, HandlersThatAllocateAtOnceNeverShareMemory) {
  pool();
  const std::size_t before = memory_at_rest();
  const auto hoarders = pool().spawn<Hoarder>(300);
  for (u32 i = 0; i < hoarders.size(); ++i) runtime().tell(hoarders[i], Churn{40});
  EXPECT_EQ(settled().handled, 300 * 40);
  EXPECT_THAT(runtime().read(hoarders), Each(testing::Field(&Hoarder::faults, 0)));
  runtime().stop(hoarders);
  EXPECT_EQ(memory_at_rest(), before);
}

TEST_P(Buffers, TheHostCanHaveFailureAsAValueSmall) {
  EXPECT_EQ(runtime().try_allocate<u32>(options.memory_limit).error(), Error::out_of_memory);
  const auto words = runtime().try_allocate<u32>(2);
  ASSERT_TRUE(words);
  std::array<u32, 2> data{4, 5};
  EXPECT_EQ(runtime().try_write(*words, data), ErrorCode{});
  data = {};
  EXPECT_EQ(runtime().try_read(*words, data), ErrorCode{});
  EXPECT_THAT(data, testing::ElementsAre(4, 5));
  EXPECT_EQ(runtime().try_free(*words), ErrorCode{});
  EXPECT_EQ(runtime().try_free(*words), Error::stale_view);
  EXPECT_EQ(runtime().try_read(*words, data), Error::stale_view);
}

}  // namespace
}  // namespace cast
