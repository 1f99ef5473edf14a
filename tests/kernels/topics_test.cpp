// Subscribing and publishing, in pools and on the host.
#include "core/trial.hpp"

namespace cast {
namespace {

class Topics : public Trial {
 protected:
  troupe::Topic<News> topic() { return runtime().topic<News>("news"); }
};
TROUPE_ON_EACH_BACKEND(Topics);

TEST_P(Topics, EveryKindOfPublisherReachesEveryKindOfSubscriberInOrderSmall) {
  const std::array listeners{trials().spawn<Listener>(300, topic()), start_pool<Trials>().spawn<Listener>(5, topic())};
  const auto skimmers = trials().spawn<Skimmer>(300, topic());
  const auto on_host = spawn_on_host<HostListener>(topic());
  const auto deaf = trials().spawn_one<Listener>(runtime().topic<News>("other news"));
  runtime().wait_quiet();

  runtime().tell(listeners[0][7], Announce{0, 20});
  runtime().tell(listeners[1][2], Announce{1, 20});
  runtime().tell(on_host, Announce{2, 20});
  for (u32 i = 0; i < 20; ++i) runtime().publish(topic(), News::of(3, i));
  EXPECT_EQ(at_rest(on_host), (Heard{80, 0}));
  for (const auto range : listeners) {
    for (const Listener& listener : runtime().read(range)) ASSERT_EQ(listener.heard, (Heard{80, 0}));
  }
  for (const Skimmer& skimmer : runtime().read(skimmers)) ASSERT_EQ(skimmer.count, 80);
  EXPECT_EQ(at_rest(deaf), Heard{});
  EXPECT_EQ(settled().dead_letters, 0);
}

TEST_P(Topics, SubscribingTwiceIsOnceAndLeavingOrStoppingEndsItSmall) {
  in_each_place<BasicListener>([&](auto spawn) {
    const auto listener = spawn(Under{}, topic());
    const auto brief = spawn(Under{}, topic(), 1U);
    const auto hears_after = [&](auto change) {
      runtime().ask(listener, change);
      const u32 before = at_rest(listener).count;
      runtime().publish(topic(), News::of(0, 0));
      return at_rest(listener).count - before;
    };
    EXPECT_EQ(hears_after(Join{}), 1);
    EXPECT_EQ(hears_after(Leave{}), 0);
    EXPECT_EQ(hears_after(Leave{}), 0);
    EXPECT_EQ(hears_after(Join{}), 1);
    EXPECT_EQ(at_rest(brief).count, 1);
    runtime().stop(listener);
    runtime().wait_quiet();
    runtime().publish(topic(), News::of(0, 0));
  });
  EXPECT_EQ(settled().dead_letters, 0);
}

TEST_P(Topics, AMillionSubscribers) {
  options.memory_limit = 256 * kMiB;
  const auto skimmers = trials().spawn<Skimmer>(on_gpu() ? 1'000'000 : 100'000, topic());
  const auto publisher = trials().spawn_one<Listener>(topic());
  runtime().wait_quiet();
  runtime().tell(publisher, Announce{0, 2});
  runtime().publish(topic(), News::of(1, 0));
  EXPECT_EQ(settled().handled, 3 * (skimmers.size() + 1) + 1);
  for (const Skimmer& skimmer : runtime().read(skimmers)) ASSERT_EQ(skimmer.count, 3);
}

TEST_P(Topics, ThousandsPublishAtOnceInASmallStore) {
  options.memory_limit = 16 * kMiB;
  const auto skimmer = trials().spawn_one<Skimmer>(topic());
  const auto publishers = trials().spawn<Listener>(5000, topic());
  for (u32 i = 0; i < 5000; ++i) runtime().tell(publishers[i], Leave{});
  runtime().wait_quiet();
  runtime().publish(topic(), News::of(0, 0));
  for (u32 i = 0; i < 5000; ++i) runtime().tell(publishers[i], Announce{0, 1});
  EXPECT_EQ(at_rest(skimmer), 5001);
  EXPECT_EQ(settled().dead_letters, 0);
}

TEST_P(Topics, SubscribersThatComeAndGoLeaveLittleBehind) {
  topic();
  const std::size_t before = memory_when_parked();
  for (int round = 0; round < 100; ++round) runtime().stop(trials().spawn<Skimmer>(1000, topic()));
  EXPECT_LT(memory_when_parked(), before + 100'000 * 8);
  runtime().publish(topic(), News::of(0, 0));
  EXPECT_LE(memory_when_parked(), before + 4096);
}

TEST_P(Topics, Promise5AFloodPushesBackOnTheHostAndLosesNothing) {
  options.memory_limit = 8 * kMiB;
  options.host_memory_limit = 64 << 10;
  const auto listeners = trials().spawn<Listener>(500, topic());
  const auto on_host = spawn_on_host<HostListener>(topic());
  runtime().wait_quiet();
  for (u32 i = 0; i < 3000; ++i) runtime().publish(topic(), News::of(0, i));
  EXPECT_EQ(at_rest(on_host), (Heard{3000, 0}));
  for (const Listener& listener : runtime().read(listeners)) ASSERT_EQ(listener.heard, (Heard{3000, 0}));
}

TEST_P(Topics, AStalledHostActorHoldsUpOnlyItsOwnSmall) {
  options.host_memory_limit = 64 << 10;
  const auto listener = spawn_on_host<HostListener>(topic());
  const auto publisher = trials().spawn_one<Listener>(topic());
  runtime().wait_quiet();
  const auto stalled = runtime().spawn_on_host<HostWorker>(io.get_executor());
  while (!runtime().try_tell(stalled, Get{})) {
  }
  runtime().tell(publisher, Announce{0, 5});
  for (u32 i = 0; i < 5; ++i) runtime().publish(topic(), News::of(1, i));
  EXPECT_TRUE(eventually([&] { return runtime().ask(listener, Get{}) == Heard{10, 0}; }));
}

TEST_P(Topics, ANameHasOneTypeAndAForeignTopicIsAnErrorSmall) {
  EXPECT_TRUE(topic() == topic());
  EXPECT_THAT([&] { runtime().topic<Add>("news"); }, ::FailsWith(Error::no_such_name, "'news' is a Topic"));
  troupe::Runtime other(device(), options);
  for (const auto wrong : {troupe::Topic<News>{}, other.topic<News>("news")}) {
    EXPECT_THAT([&] { runtime().publish(wrong, News{}); }, FailsWith(Error::no_such_topic));
    in_each_place<BasicListener>([&](auto spawn) {
      const auto listener = spawn(Under{}, wrong);
      EXPECT_THAT([&] { runtime().ask(listener, Join{}); }, FailsWith(Error::no_such_topic));
      EXPECT_THAT([&] { runtime().ask(listener, Announce{0, 1}); }, FailsWith(Error::no_such_topic));
    });
  }
}

}  // namespace
}  // namespace cast
