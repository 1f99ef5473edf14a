// The life of actors: spawning, starting, bulk access, stopping, and what becomes of their addresses.
#include "core/stage.hpp"

namespace cast {
namespace {

class Spawning : public Stage {
 protected:
  void expect_started(Range<Child> children, u64 gift) {
    runtime().wait_quiet();
    const auto size = static_cast<u32>(children.size());
    for (u32 i = 0; const Child& child : runtime().read(children)) {
      ASSERT_EQ(std::tuple(child.gift, child.index, child.siblings, child.starts), std::tuple(gift, i, size, 1U));
      ASSERT_EQ(std::pair(child.greeted_by, child.greetings_after_start), std::pair((i + size - 1) % size, 1U));
      ASSERT_TRUE(child.self == children[i++]);
    }
  }
};
TROUPE_ON_EACH_BACKEND(Spawning);

TEST_P(Spawning, ActorsStartOnceAndKnowThemselvesSmall) {
  const auto parent = pool().spawn_one<Parent>();
  for (const u32 count : {1U, 2U, 33U, 1000U}) {
    expect_started(pool().spawn<Child>(count, 1U, 2U), 0x1'0000'0002);
    const Range<Child> begotten = runtime().ask(parent, Beget{count, 3, 4});
    ASSERT_EQ(begotten.size(), count);
    expect_started(begotten, 0x3'0000'0004);
  }
  EXPECT_EQ(settled().dead_letters, 0);
}

TEST_P(Spawning, ALargeRangeStartsOverSeveralLeases) { expect_started(pool().spawn<Child>(200'000, 0U, 5U), 5); }

TEST_P(Spawning, TenMillionAtOnce) {
  options.memory_limit = 256 * kMiB;
  const auto counters = pool().spawn<Counter>(10'000'000, u64{5});
  for (const std::size_t i : {9'999'999U, 0U, 4'999'999U}) EXPECT_EQ(runtime().ask(counters[i], Add{i}), 5 + i);
}

TEST_P(Spawning, AnEmptyRangeIsHarmlessSmall) {
  const auto none = pool().spawn<Counter>(0);
  EXPECT_FALSE(none[0]);
  EXPECT_TRUE(runtime().read(none).empty());
  runtime().stop(none);
  EXPECT_EQ(runtime().ask(pool().spawn_one<Parent>(), Beget{0, 0, 0}).size(), 0);
}

TEST_P(Spawning, AHandlerCannotSpawnATypeThatItsPoolLacksSmall) {
  EXPECT_THAT([&] { runtime().ask(pool().spawn_one<Parent>(), BegetStranger{}); }, FailsWith(Error::not_in_pool));
}

TEST_P(Spawning, StartHooksSpawnAndStopAndLeaveNothing) {
  const auto leaves = pool().spawn_one<Counter>();
  const std::size_t before = memory_at_rest();
  pool().spawn_one<Branch>(leaves, 11U);
  EXPECT_EQ(memory_at_rest(), before);
  EXPECT_EQ(runtime().ask(leaves, Get{}), 2048);
}

TEST_P(Spawning, Promise1ARefWorksForAnyoneAsSoonAsSpawnReturns) {
  for (u32 i = 0; i < 50; ++i) ASSERT_EQ(runtime().ask(pool().spawn<Child>(500, 0U, 0U)[499 - i], Get{}), 1);

  const auto parents = pool().spawn<Parent>(50);
  for (const Range<Parent> thirds : {pool().spawn<Parent>(7), start_pool().spawn<Parent>(7)}) {
    for (u64 i = 0; i < 2100; ++i) runtime().tell(parents[i % 50], Introduce{thirds[i % 7], mix(i)});
    EXPECT_EQ(settled().dead_letters, 0);
    for (const Parent& third : runtime().read(thirds)) EXPECT_EQ(third.found_constructed, 300);
  }
}

TEST_P(Spawning, BulkAccessKeepsItsPlaceAmongTellsAndOutgrowsTheStagingRoom) {
  std::vector<Counter> states(100'003);
  for (u64 i = 0; i < states.size(); ++i) states[i].total = mix(i);
  const auto counters = pool().spawn<Counter>(states.size());
  for (u64 i = 0; i < states.size(); i += 10) runtime().tell(counters[i], Add{1000});
  runtime().write(counters, states);
  for (u64 i = 0; i < states.size(); i += 7) {
    runtime().tell(counters[i], Add{i});
    states[i].total += i;
  }
  EXPECT_TRUE(std::ranges::equal(runtime().read(counters), states, {}, &Counter::total, &Counter::total));
}

TEST_P(Spawning, BulkAccessRefusesWrongSizesAndStoppedActorsSmall) {
  const auto counters = pool().spawn<Counter>(10);
  EXPECT_THAT([&] { runtime().write(counters, std::vector<Counter>(9)); }, FailsWith(Error::invalid_argument));
  runtime().stop(counters[4]);
  EXPECT_THAT([&] { return runtime().read(counters); }, FailsWith(Error::no_such_actor));
  EXPECT_EQ(runtime().read(pool().spawn<Counter>(3, u64{8}))[2].total, 8);
}

TEST_P(Spawning, Promise2StopKeepsItsPlaceInTheOrderSmall) {
  const auto parent = pool().spawn_one<Parent>();
  const auto counters = pool().spawn<Counter>(4);
  for (u32 i = 0; i < 400; ++i) runtime().tell(counters[i % 4], Add{1});
  runtime().stop(counters[0]);
  EXPECT_EQ(runtime().ask(counters[1], Quit{}), 100);
  EXPECT_EQ(runtime().ask(counters[2], Get{}), 100);
  runtime().ask(parent, Dismiss{counters[2]});
  runtime().wait_quiet();
  runtime().tell(counters[3], Add{1});
  runtime().stop(counters);
  for (u32 i = 0; i < 4; ++i) EXPECT_THAT([&] { runtime().ask(counters[i], Get{}); }, FailsWith(Error::no_such_actor));
  EXPECT_EQ(settled().handled, 400 + 5);
  EXPECT_EQ(dead_letters(Error::no_such_actor), 1 + 4);
}

TEST_P(Spawning, PlacesAreReusedAndOldRefsNeverReachTheNewcomers) {
  options.memory_limit = kTightLimit;
  pool();
  const std::size_t before = memory_at_rest();
  Range<Counter> old;
  for (u64 round = 0; round < 20; ++round) {
    const auto counters = pool().spawn<Counter>(80'000, round);
    for (u32 i = 0; i < old.size(); i += 8000) runtime().tell(old[i], Add{1000});
    runtime().stop(old);
    for (u32 i = 0; i < counters.size(); i += 8000) ASSERT_EQ(runtime().ask(counters[i], Get{}), round);
    runtime().stop(old = counters);
    runtime().wait_quiet();
  }
  EXPECT_EQ(dead_letters(Error::no_such_actor), 19 * 10);
  EXPECT_EQ(memory_at_rest(), before);
}

TEST_P(Spawning, Promise3MessagesToEmptyStaleAndForeignRefsAreCountedSmall) {
  const auto sender = pool().spawn_one<Sender>();
  const auto checkers = pool().spawn<Checker>(2);
  const auto stale_on_host = spawn_on_host<Checker>();
  runtime().stop(checkers[0]);
  runtime().stop(stale_on_host);
  troupe::Runtime other(device(), options);
  const auto foreign = other.start<Cast>().spawn_one<Checker>();
  const auto in_no_pool = other.start<Cast>().spawn_one<Checker>();

  for (u64 dead = 0; const auto to : {Ref<Checker>{}, checkers[2], checkers[0], stale_on_host, foreign, in_no_pool}) {
    runtime().tell(to, Numbered{});
    runtime().ask(sender, Stream{to, 0, 1});
    EXPECT_THAT([&] { runtime().ask(to, Get{}); }, FailsWith(Error::no_such_actor));
    EXPECT_EQ(dead_letters(Error::no_such_actor), dead += 3);
  }
  EXPECT_EQ(runtime().ask(checkers[1], Get{}), Tally{});
  EXPECT_EQ(other.ask(foreign, Get{}), Tally{});
}

TEST_P(Spawning, Promise6SpawningPastTheCeilingIsAnErrorSmall) {
  options.memory_limit = kTightLimit;
  const auto parent = pool().spawn_one<Parent>();
  for (const std::size_t count : {std::size_t{1} << 20, std::size_t{0xFFFF'FFFF}, ~std::size_t{0}}) {
    EXPECT_THAT([&] { pool().spawn<Counter>(count); }, FailsWith(Error::out_of_memory));
    EXPECT_THAT([&] { runtime().ask(parent, Beget{static_cast<u32>(count), 0, 0}); }, FailsWith(Error::out_of_memory));
  }
  expect_started(runtime().ask(parent, Beget{10, 0, 1}), 1);
}

}  // namespace
}  // namespace cast
