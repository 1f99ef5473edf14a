// Keyed actors: starting, the capacity, stopping when idle, and checkpoints.
#include <rapidcheck.h>

#include <map>
#include <random>

#include "core/saving.hpp"
#include "kernels/actors/tenants.hpp"

namespace tenants {
namespace {

using namespace std::chrono_literals;
using cast::eventually;
using troupe::Error;
using troupe::Keyed;

class Keys : public cast::Saving {
 protected:
  const troupe::RunningPool<House>& house() {
    if (!house_) {
      house_ = start_pool<House>();
      landlord_ = house_->spawn_one<Landlord>();
    }
    return *house_;
  }
  Keyed<Tenant> group(const troupe::KeyedOptions& wanted = {.capacity = 64}, troupe::Under under = {}) {
    const auto& where = house();
    return where.spawn_keyed<Tenant>(under, wanted, {landlord_, 7});
  }
  [[nodiscard]] troupe::Ref<Landlord> landlord() const { return landlord_; }
  Landlord::Books books() { return runtime().ask(landlord_, Describe{}); }

 private:
  std::optional<troupe::RunningPool<House>> house_;
  troupe::Ref<Landlord> landlord_;
};

TEST_P(Keys, AnActorStartsOnItsFirstMessageWithItsKeyAndTheSettingsSmall) {
  const Keyed<Tenant> tenants = group();
  for (const u64 key : {u64{0}, u64{7}, u64{1} << 32, ~u64{0}}) {
    runtime().tell(tenants[key], Add{2});
    EXPECT_EQ(runtime().ask(tenants[key], Add{3}), 5);
    const Description found = runtime().ask(tenants[key], Describe{});
    EXPECT_EQ(found.key, key);
    EXPECT_EQ(found.rent, 7);
    EXPECT_EQ(runtime().ask(found.self, Add{1}), 6) << "it is an ordinary actor, with a Ref";
  }
  EXPECT_EQ(runtime().ask(group()[7], Add{1}), 1) << "another group has other actors";
  EXPECT_EQ(runtime().ask(house().spawn_keyed<Meter<2>>({.capacity = 1})[7], Add{1}), 1);
  EXPECT_EQ(settled().dead_letters, 0);
}

struct HostCollector {
  using Accepts = troupe::Messages<Landlord::Collect, Landlord::Evict>;
  static void on(Landlord::Collect order, troupe::HostContext& context) { context.tell(order.from[order.key], Add{5}); }
  static void on(Landlord::Evict order, troupe::HostContext& context) { context.stop(order.tenant); }
};

TEST_P(Keys, EveryWayOfSendingTakesAKeySmall) {
  const Keyed<Tenant> tenants = group();
  const auto sum_is = [&](u64 sum) { return eventually([&] { return runtime().ask(tenants[1], Add{0}) == sum; }); };
  runtime().ask(landlord(), Landlord::Collect{tenants, 1});
  EXPECT_TRUE(sum_is(111));
  EXPECT_TRUE(eventually([&] { return books().replies == 11; }));

  const auto collector = spawn_on_host<HostCollector>();
  runtime().tell(collector, Landlord::Collect{tenants, 1});
  runtime().batch().tell(tenants[1], Add{4});
  house().open_port().tell(tenants[1], Add{30});
  runtime().tell_after(1ms, tenants[1], Add{50});
  EXPECT_FALSE(runtime().try_tell(tenants[1], Add{800}));
  EXPECT_TRUE(sum_is(1000));
  EXPECT_EQ(runtime().async_ask(tenants[1], Add{1}, cast::asio::use_future).get(), 1001);

  Largest largest{};
  std::iota(std::begin(largest.words), std::end(largest.words), 1);
  EXPECT_EQ(runtime().ask(tenants[1], largest), 29 * 30 / 2 + 1);

  runtime().ask(collector, Landlord::Evict{tenants[1]});
  EXPECT_EQ(runtime().ask(tenants[1], Add{1}), 1);
  runtime().ask(landlord(), Landlord::Evict{tenants[1]});
  runtime().wait_quiet();
  EXPECT_EQ(books().paid, 1002);
}

TEST_P(Keys, AFullTableIsAnErrorReplyUntilAnActorStopsSmall) {
  const Keyed<Tenant> tenants = group({.capacity = 20});
  for (u64 key = 0; key < 20; ++key) runtime().ask(tenants[key], Add{1});
  EXPECT_THAT([&] { runtime().ask(tenants[20], Add{1}); }, FailsWith(Error::table_full, "capacity"));
  EXPECT_THAT([&] { runtime().ask(tenants[20], Largest{}); }, cast::FailsWith(Error::table_full));
  runtime().tell(tenants[21], Add{1});
  EXPECT_EQ(dead_letters(Error::table_full), 3);
  runtime().ask(landlord(), Landlord::Collect{tenants, 22});
  EXPECT_TRUE(eventually([&] { return dead_letters(Error::table_full) == 6; }));
  EXPECT_EQ(books().last_error, Error::table_full);
  EXPECT_EQ(runtime().ask(tenants[19], Add{1}), 2);

  runtime().stop(tenants[0]);
  runtime().tell(tenants[1], Leave{});
  runtime().tell(tenants[2], Leave{Error::refused});
  runtime().tell(tenants[3], Leave{Error::out_of_memory});
  runtime().kill(runtime().ask(tenants[4], Describe{}).self);
  runtime().wait_quiet();
  for (const u64 key : {0, 1, 20, 21, 22}) EXPECT_EQ(runtime().ask(tenants[key], Add{1}), 1);
  EXPECT_THAT([&] { runtime().ask(tenants[2], Add{1}); }, cast::FailsWith(Error::table_full));
}

TEST_P(Keys, ThreadsThatMeetAtANewKeyGetOneActorAndKeepTheirOrder) {
  constexpr u64 kKeys = 3000;
  const Keyed<Tenant> tenants = group({.capacity = kKeys});
  cast::in_parallel(4, [&](unsigned thread) {
    for (u64 key = 0; key < kKeys; ++key) {
      runtime().tell(tenants[key], Add{u64{1} << 8 * thread});
      if (key % 8 == 0) {
        ASSERT_EQ(runtime().ask(tenants[key], Add{0}) >> 8 * thread & 255, 1);
      }
    }
  });
  runtime().stop(tenants);
  EXPECT_EQ(settled().dead_letters, 0);
  EXPECT_EQ(books().departures, kKeys);
  EXPECT_EQ(books().paid, kKeys * 0x01010101);
}

TEST_P(Keys, StoppingAGroupWhoseActorsAreEndingMakesNoDeadLetter) {
  constexpr u64 kKeys = 2000;
  const Keyed<Tenant> tenants = group({.capacity = kKeys});
  for (u64 key = 0; key < kKeys; ++key) runtime().tell(tenants[key], Add{1});
  runtime().wait_quiet();
  for (u64 key = 0; key < kKeys; ++key) runtime().stop(tenants[key]);
  runtime().stop(tenants);
  EXPECT_EQ(settled().dead_letters, 0);
  EXPECT_EQ(books().departures, kKeys);
  runtime().tell(tenants[0], Add{1});
  runtime().stop(tenants[0]);
  EXPECT_EQ(settled().dead_letters, 2) << "what the application sends still counts";
}

TEST_P(Keys, AnIdleActorStopsIfItAgreesSmall) {
  const Keyed<Tenant> tenants = group({.capacity = 2, .idle_after = 50ms});
  runtime().tell(tenants[1], Stay{true});
  runtime().tell(tenants[1], Add{1});
  const auto began = cast::Clock::now();
  runtime().tell(tenants[2], Add{2});
  ASSERT_TRUE(eventually([&] { return books().departures == 1; }));
  EXPECT_GE(cast::Clock::now() - began, 49ms);
  EXPECT_EQ(books().paid, 2);
  std::this_thread::sleep_for(150ms);
  EXPECT_EQ(runtime().ask(tenants[1], Add{0}), 1);
  EXPECT_EQ(runtime().ask(tenants[3], Add{4}), 4) << "its place is free";

  runtime().tell(tenants[1], Stay{false});
  ASSERT_TRUE(eventually([&] { return books().paid == 7; }));
  std::this_thread::sleep_for(200ms);
  const u64 handled = settled().handled;
  std::this_thread::sleep_for(150ms);
  EXPECT_EQ(settled().handled, handled) << "an empty group keeps no timer";
}

TEST_P(Keys, NoMessageIsLostToAnActorThatIsStoppingForIdleness) {
  const Keyed<Tenant> tenants = group({.capacity = 64, .idle_after = 20us});
  std::mt19937_64 random(8);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  u64 sent = 0;
  for (const auto end = cast::Clock::now() + 20s; books().departures < 2000 && cast::Clock::now() < end;) {
    for (int i = 0; i < 16; ++i, ++sent) runtime().tell(tenants[random() % 64], Add{1});
  }
  EXPECT_TRUE(eventually([&] { return books().paid == sent; })) << books().paid << " of " << sent;
  EXPECT_GE(books().departures, 2000);
  EXPECT_EQ(books().agreed, books().departures) << "a message came between the answer to Idle and the stop";
  EXPECT_EQ(settled().dead_letters, 0);
}

TEST_P(Keys, ARestartedActorKeepsItsKeySmall) {
  house();
  const Keyed<Tenant> tenants = group({.capacity = 1}, {runtime().supervise({})});
  runtime().tell(tenants[9], Add{1});
  const Description before = runtime().ask(tenants[9], Describe{});
  EXPECT_THAT([&] { runtime().ask(tenants[9], Leave{Error::refused}); }, cast::FailsWith(Error::refused));
  const Description after = runtime().ask(tenants[9], Describe{});
  EXPECT_EQ(after.self, before.self);
  EXPECT_EQ(after.key, 9);
  EXPECT_EQ(after.sum, 0);
}

TEST_P(Keys, AStoppedGroupGivesItsMemoryBackAndStartsNoMore) {
  const auto live_and_stop = [&] {
    const Keyed<Tenant> tenants = group({.capacity = 5000});
    for (u64 key = 0; key < 5000; ++key) runtime().tell(tenants[key], Add{1});
    runtime().stop(tenants);
    EXPECT_THAT([&] { runtime().ask(tenants[0], Add{1}); }, cast::FailsWith(Error::no_such_actor));
    return memory_at_rest(house());
  };
  const std::size_t first = live_and_stop();
  for (int round = 0; round < 3; ++round) EXPECT_LE(live_and_stop(), first + cast::kMiB / 2);
  EXPECT_EQ(books().paid, 4 * 5000);
}

TEST_P(Keys, AtTheCeilingNewKeysAreRefusedAndOldOnesKeepTheirState) {
  options.memory_limit = cast::kTightLimit;
  const Keyed<Tenant> tenants = group({.capacity = 100'000});
  u64 started = 0;
  const auto start_all = [&] {
    for (;; ++started) runtime().ask(tenants[started], Add{started + 1});
  };
  EXPECT_THAT(start_all, cast::FailsWith(Error::out_of_memory));
  EXPECT_GT(started, 500);
  for (u64 key = 0; key < started; ++key) ASSERT_EQ(runtime().ask(tenants[key], Add{0}), key + 1);
}

TEST_P(Keys, IdleActorsMakeRoomAtTheCeiling) {
  options.memory_limit = cast::kTightLimit;
  const Keyed<Tenant> tenants = house().spawn_keyed<Tenant>({.capacity = 100'000, .idle_after = 1s});
  u64 started = 0;
  const auto start_all = [&] {
    for (;; ++started) runtime().ask(tenants[started], Add{1});
  };
  EXPECT_THAT(start_all, cast::FailsWith(Error::out_of_memory));
  // A directory that still has an actor gets a reminder each second.
  EXPECT_TRUE(eventually([&] {
    const u64 handled = runtime().stats().handled;
    std::this_thread::sleep_for(1100ms);
    return runtime().stats().handled == handled;
  }));
  for (u64 key = 0; key < started; ++key) {
    ASSERT_EQ(runtime().ask(tenants[key], Add{0}), 0);
    runtime().stop(tenants[key]);
  }
}

TEST_P(Keys, AStoppedGroupLeavesNoTimerSmall) {
  const Keyed<Tenant> tenants = group({.capacity = 64, .idle_after = 300ms});
  for (u64 key = 0; key < 64; ++key) runtime().tell(tenants[key], Add{1});
  runtime().stop(tenants);
  const u64 dead = settled().dead_letters;
  std::this_thread::sleep_for(400ms);
  EXPECT_EQ(settled().dead_letters, dead);
}

TEST_P(Keys, BadOptionsAndEmptyGroupsAreErrorsSmall) {
  EXPECT_THAT([&] { group({.capacity = 0}); }, FailsWith(Error::invalid_argument, "capacity is 0"));
  EXPECT_THAT([&] { group({.capacity = std::size_t{1} << 32}); }, FailsWith(Error::invalid_argument, "4294967295"));
  EXPECT_THAT([&] { group({.idle_after = 0s}); }, FailsWith(Error::invalid_argument, "positive"));
  EXPECT_THAT([&] { group({.capacity = 0xFFFFFFFF}); }, cast::FailsWith(Error::out_of_memory));
  EXPECT_THAT([&] { house().spawn_keyed<Meter<2>>({.idle_after = 1s}); }, FailsWith(Error::invalid_argument, "Idle"));
  EXPECT_FALSE(Keyed<Tenant>{}[3]);
  EXPECT_THAT([&] { runtime().ask(Keyed<Tenant>{}[3], Add{1}); }, cast::FailsWith(Error::no_such_actor));
}

TEST_P(Keys, SurviveACheckpointWithMessagesInFlight) {
  const Keyed<Tenant> tenants = group({.capacity = 1000, .idle_after = 1h});
  runtime().name("tenants", tenants);
  for (u64 i = 0; i < 3000; ++i) runtime().tell(tenants[i % 1000 << 40], Add{i});
  runtime().checkpoint(path);
  for (const auto& [where, share] : destinations()) {
    troupe::Runtime restored(where, options);
    restored.start<House>(share);
    restored.restore(path);
    const auto again = restored.find<Keyed<Tenant>>("tenants");
    for (u64 i = 0; i < 1000; ++i) ASSERT_EQ(restored.ask(again[i << 40], Add{0}), 3 * i + 3000);
    EXPECT_THAT([&] { restored.ask(again[1], Add{1}); }, cast::FailsWith(Error::table_full));
    restored.tell(again[0], Leave{});
    restored.wait_quiet();
    EXPECT_EQ(restored.ask(again[1], Add{1}), 1);
  }
}

TEST_P(Keys, SurviveAnUpgradeOfTheirType) {
  const auto meters = start_pool<OldHouse>().spawn_keyed<Meter<1>>({.capacity = 301});
  runtime().name("meters", meters);
  for (u64 key = 0; key < 300; ++key) runtime().tell(meters[key], Add{key});
  runtime().checkpoint(path);

  troupe::Runtime restored(device(), options);
  restored.start<House>();
  restored.restore(path, {troupe::upgrade<Meter<1>>([](const Meter<1>& old) { return Meter<2>{{0, old.sums[0]}}; })});
  const auto again = restored.find<Keyed<Meter<2>>>("meters");
  for (u64 key = 0; key <= 300; ++key) ASSERT_EQ(restored.ask(again[key], Add{1}), key % 300 + 1);
}

// Keys that share a directory, so that its table grows, collides and closes gaps.
TEST_P(Keys, RandomProgramsMatchAMap) {
  house();
  EXPECT_TRUE(rc::check([&](const std::vector<std::pair<std::uint8_t, bool>>& program) {
    const Keyed<Tenant> tenants = group({.capacity = 24});
    const auto directory_of = [&](u64 key) { return troupe::detail::Access::inner(tenants[key]).directory.bits; };
    std::vector<u64> keys;
    for (u64 key = 0; keys.size() < 48; ++key) {
      if (directory_of(key) == directory_of(0)) keys.push_back(key);
    }
    std::map<u64, u64> model;
    for (u64 round = 0; round < 3; ++round) {
      for (const auto& [choice, stops] : program) {
        const u64 key = keys[(choice + round) % keys.size()];
        if (stops && choice % 3 == round) {
          runtime().stop(tenants[key]);
          model.erase(key);
        } else if (model.contains(key) || model.size() < 24) {
          RC_ASSERT(runtime().ask(tenants[key], Add{1}) == ++model[key]);
        } else {
          RC_ASSERT_THROWS(runtime().ask(tenants[key], Add{1}));
        }
      }
    }
    runtime().stop(tenants);
  }));
}

TROUPE_ON_EACH_BACKEND(Keys);

struct Unsettled {
  using Accepts = troupe::Messages<Add>;
  static u64 on(Add add) { return add.amount; }
};
template <class Number>
struct Settled : Unsettled {
  struct Settings {
    Number number;
  };
};
struct KeyTooLate : Unsettled {
  troupe::Key key;
};
static_assert(troupe::detail::has_key_after<KeyTooLate>() && !troupe::detail::has_key_after<Meter<2>>());

TEST(KeyedSettings, AreInTheLayoutThatACheckpointChecks) {
  EXPECT_NE(troupe::detail::describe_state<troupe::Directory<Settled<int>>>().layout,
            troupe::detail::describe_state<troupe::Directory<Settled<float>>>().layout);
}

// The time of a look-up is the longest queue at a directory, and the probes in its table.
TEST(KeyHash, KeysWithAPatternSpreadAsRandomOnesDo) {
  constexpr u64 kKeys = 1 << 16;
  constexpr u64 kDirectories = kKeys / 64;
  std::vector<u64> strides{1'000, 1'000'000'007, 0x9E3779B97F4A7C15, 0x100000001};
  for (unsigned shift = 0; shift <= 48; shift += 4) strides.push_back(u64{1} << shift);
  for (const u64 stride : strides) {
    std::vector<std::array<bool, 256>> tables(kDirectories);
    std::vector<u64> sizes(kDirectories);
    u64 probes = 0;
    for (u64 i = 0; i < kKeys; ++i) {
      const u64 hash = troupe::detail::hash_key(i * stride, 1);
      const u64 directory = (hash >> 32) * kDirectories >> 32;
      ASSERT_LT(++sizes[directory], 110) << "stride " << stride;
      for (u64 at = hash; ++probes, std::exchange(tables[directory][at % 256], true);) ++at;
    }
    // Linear probing at a load of a quarter takes (1 + 1 / (1 - 1/4)) / 2 probes for random keys.
    EXPECT_LT(static_cast<double>(probes) / kKeys, 1.167 * 1.02) << "stride " << stride;
  }
}

}  // namespace
}  // namespace tenants
