// Messages, replies and states of every layout arrive whole, by every path.
#include "core/stage.hpp"
#include "kernels/actors/echoes.hpp"

namespace cast {
namespace {

class MessageSizes : public Stage {};
TROUPE_ON_EACH_BACKEND(MessageSizes);

template <u32 kSize>
void scramble(Bytes<kSize>& bytes, u64 seed) {
  if constexpr (kSize != 0) {
    for (std::uint8_t& byte : bytes.at) byte = static_cast<std::uint8_t>(seed = mix(seed));
  }
}

template <class... Ms, class Use>
void for_each_size(troupe::Messages<Ms...> /*sizes*/, u64 seed, Use use) {
  const auto one = [&](auto bytes) {
    scramble(bytes, seed);
    use(bytes);
  };
  (one(Ms{}), ...);
}

TEST_P(MessageSizes, RepliesEqualTheMessagesSmall) {
  for (const Ref<Echo> echo : {start_pool<Echoes>().spawn_one<Echo>(), spawn_on_host<Echo>()}) {
    for (u64 seed = 0; seed < 3; ++seed) {
      for_each_size(Sizes{}, seed, [&](const auto& bytes) { EXPECT_EQ(runtime().ask(echo, bytes), bytes); });
    }
  }
}

TEST_P(MessageSizes, MixedTellsCrossTheEndsOfLanesAndPages) {
  const auto echoes = start_pool<Echoes>().spawn<Echo>(3);
  Echo model;
  for (u64 seed = 0; seed < 500; ++seed) {
    for_each_size(Sizes{}, seed, [&](const auto& bytes) {
      for (std::size_t i = 0; i < echoes.size(); ++i) runtime().tell(echoes[i], bytes);
      model.on(bytes);
    });
  }
  for (const Echo& echo : runtime().read(echoes)) EXPECT_EQ(echo.digest, model.digest);
}

TEST_P(MessageSizes, ActorsAskWithTheSmallestAndLargestSmall) {
  const auto echoes = start_pool<Echoes>();
  for (const Ref<Echo> echo : {echoes.spawn_one<Echo>(), spawn_on_host<Echo>()}) {
    const auto through_relays = [&]<u32 kSize>(Bytes<kSize> bytes) {
      scramble(bytes, 7);
      EXPECT_EQ(runtime().ask(echoes.spawn_one<Relay<Context, kSize>>(echo), bytes), bytes);
      EXPECT_EQ(runtime().ask(spawn_on_host<Relay<troupe::HostContext, kSize>>(echo), bytes), bytes);
    };
    through_relays(Bytes<1>{});
    through_relays(Bytes<240>{});
  }
}

TEST_P(MessageSizes, StatesOfOddAndLargestSizeKeepEveryByteSmall) {
  const auto echoes = start_pool<Echoes>();
  const auto round_trip = [&]<u32 kSize>(Blob<kSize> blank) {
    std::vector<Blob<kSize>> states(150, blank);
    const auto blobs = echoes.spawn<Blob<kSize>>(states.size());
    for (u64 i = 0; i < states.size(); ++i) scramble(states[i].bytes, i);
    runtime().write(blobs, states);
    for (u64 i = 0; i < states.size(); ++i) {
      runtime().tell(blobs[i], Add{i});
      states[i].on(Add{i});
    }
    EXPECT_TRUE(std::ranges::equal(runtime().read(blobs), states, {}, &Blob<kSize>::bytes, &Blob<kSize>::bytes))
        << kSize;
  };
  round_trip(Blob<3>{});
  round_trip(Blob<97>{});
  round_trip(Blob<4096>{});
}

TEST_P(MessageSizes, AFloodOfPaddedRepliesArrivesWhole) {
  const auto echoes = start_pool<Echoes>();
  const auto echo = echoes.spawn_one<Echo>();
  const auto gather = [&](auto gatherer) {
    runtime().tell(gatherer, Add{1000});
    runtime().wait_quiet();
    EXPECT_EQ(runtime().ask(gatherer, Get{}), 1000 * 1001 / 2);
  };
  gather(echoes.spawn_one<Gatherer<Context>>(echo));
  gather(spawn_on_host<Gatherer<troupe::HostContext>>(echo));
}

}  // namespace
}  // namespace cast
