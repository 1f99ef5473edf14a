// Seeded and random work, checked against sequential models.
#include <rapidcheck.h>

#include <deque>

#include "core/stage.hpp"

namespace cast {
namespace {

class Model : public Stage {
 protected:
  // The same cases on every run, unless RC_PARAMS asks for others.
  Model() { setenv("RC_PARAMS", "seed=2718 max_success=40", 0); }  // NOLINT(concurrency-mt-unsafe)

  void expect_walks_as_modelled(u32 actors, u32 walkers, u32 hops) {
    const auto mixers = pool().spawn<Mixer>(actors);
    std::deque<Walker> queue;
    for (u64 i = 0; i < walkers; ++i) {
      const Walker walker = queue.emplace_back(Walker{mix(i), hops});
      runtime().tell(mixers[walker.value % actors], walker);
    }
    std::vector<Mixer> model(actors);
    for (; !queue.empty(); queue.pop_front()) {
      const auto index = static_cast<u32>(queue.front().value % actors);
      model[index].visit(queue.front(), index, [&](Walker next) { queue.push_back(next); });
    }
    runtime().wait_quiet();
    for (u32 i = 0; const Mixer& mixer : runtime().read(mixers)) {
      ASSERT_EQ(std::pair(mixer.visits, mixer.sum), std::pair(model[i].visits, model[i].sum)) << i << " of " << actors;
      ++i;
    }
  }
};
TROUPE_ON_EACH_BACKEND(Model);

TEST_P(Model, Promise9EveryBackEndGivesTheModelsAnswersSmall) { expect_walks_as_modelled(50, 20, 10); }

TEST_P(Model, Promise9EveryBackEndGivesTheModelsAnswers) {
  for (const u32 actors : {1U, 7U, 1000U, 50'000U}) expect_walks_as_modelled(actors, 500, 20);
}

TEST_P(Model, Promise2OrderHoldsAsActorsGrowHotAndCoolAmidSweepsAndLeases) {
  constexpr u32 kSenders = 8;
  // These share homes on either back end, and their speeds differ so that leases end at every point of a batch.
  const auto checkers = pool().spawn<Checker>(3 * 128);
  std::vector<Checker> model(checkers.size());
  for (u64 i = 0; i < model.size(); ++i) model[i].delay_ns = mix(i) % 4 * 2000;
  runtime().write(checkers, model);
  const std::array senders{pool().spawn<Sender>(kSenders), start_pool().spawn<Sender>(kSenders)};

  for (u64 step = 0; step < 3000; ++step) {
    const u64 random = mix(step);
    const u64 target = random % 3 * 128 + (random >> 8) % 3;
    const auto name = static_cast<u32>((random >> 16) % (2 * kSenders + 1));
    const auto count = static_cast<u32>(1 + (random >> 24) % (step % 8 == 0 ? 400 : 8));
    const u32 first = std::exchange(model[target].next[name], model[target].next[name] + count);
    model[target].tally.received += count;
    if (name < 2 * kSenders) {
      runtime().tell(senders[name % 2][name / 2], Stream{checkers[target], name, count, first});
    } else {
      for (u32 i = 0; i < count; ++i) runtime().tell(checkers[target], Numbered{name, first + i});
    }
    if (step % 97 == 0) {
      ASSERT_EQ(runtime().ask(pool().spawn<Counter>(200, step)[step % 200], Get{}), step);
    }
    if (step % 211 == 0) runtime().stop(pool().spawn<Counter>(200));
  }
  EXPECT_EQ(settled().dead_letters, 0);
  for (u32 i = 0; const Checker& checker : runtime().read(checkers)) ASSERT_EQ(checker.tally, model[i++].tally);
}

/// What to do, to whom, and with what value.
using Steps = std::vector<std::tuple<std::uint8_t, std::uint8_t, std::uint16_t>>;

Steps any_steps() {
  const auto step = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<Steps::value_type>());
  return *rc::gen::scale(4, rc::gen::container<Steps>(step));
}

/// Counters beside what they should hold. A stopped one has no total.
struct Troop {
  troupe::Runtime& runtime;
  troupe::RunningPool<Cast> pool;
  std::vector<std::pair<Ref<Counter>, std::optional<u64>>> counters{};
  u64 dead_letters = 0;

  void spawn(u32 count, u64 total) {
    const auto range = pool.spawn<Counter>(count, total);
    for (u32 i = 0; i < count; ++i) counters.emplace_back(range[i], total);
  }

  void fold(std::size_t who, u64 value, u32 times) {
    auto& [counter, total] = counters[who];
    troupe::Batch batch = runtime.batch();
    for (u32 i = 0; i < times; ++i) {
      times == 1 ? runtime.tell(counter, Fold{value}) : batch.tell(counter, Fold{value + i});
      total ? total = mix(*total) + value + i : ++dead_letters;
    }
  }

  void stop(std::size_t who) {
    runtime.stop(counters[who].first);
    if (!std::exchange(counters[who].second, std::nullopt)) ++dead_letters;
  }

  void check(std::size_t who) {
    std::optional<u64> total;
    try {
      total = runtime.ask(counters[who].first, Get{});
    } catch (const troupe::Exception& error) {
      RC_ASSERT(error.code() == Error::no_such_actor);
      ++dead_letters;
    }
    RC_ASSERT(total == counters[who].second);
  }
};

TEST_P(Model, AnyProgramOfSpawnsTellsAsksAndStops) {
  options.park_after = 0s;
  EXPECT_TRUE(rc::check([&] {
    Troop troop{.runtime = runtime(), .pool = pool(), .dead_letters = settled().dead_letters};
    troop.spawn(2, 0);
    for (const auto& [what, whom, value] : any_steps()) {
      const std::size_t who = whom % troop.counters.size();
      switch (what % 16) {
        case 0: troop.spawn(1 + value % 4, value); break;
        case 1: troop.stop(who); break;
        case 2: troop.check(who); break;
        case 3: troop.fold(who, value, value % 300); break;
        default: troop.fold(who, value, 1);
      }
    }
    for (std::size_t who = 0; who < troop.counters.size(); ++who) troop.check(who);
    RC_ASSERT(settled().dead_letters == troop.dead_letters);
  }));
}

TEST_P(Model, AnyBuffersKeepTheirBytesAndAllMemoryReturns) {
  options.park_after = 0s;
  const auto hoarder = pool().spawn_one<Hoarder>();
  EXPECT_TRUE(rc::check([&] {
    const std::size_t before = memory_at_rest();
    // A block that overlapped another would change that one's mark.
    std::vector<std::pair<Words, u32>> live;
    const auto check_and_free = [&](std::size_t which) {
      const auto [words, mark] = live[which];
      RC_ASSERT(runtime().read(words) == std::vector<u32>(words.size(), mark));
      runtime().ask(hoarder, Release{words, Release::How::free});
      live.erase(live.begin() + static_cast<std::ptrdiff_t>(which));
    };
    for (u32 mark = 0; const auto& [what, whom, size] : any_steps()) {
      if (what % 3 == 0 && !live.empty()) {
        check_and_free(whom % live.size());
        continue;
      }
      const std::size_t count = size >> (2 + whom % 12);
      const Words words = what % 2 == 0 ? runtime().allocate<u32>(count) : runtime().ask(hoarder, Allocate{count});
      runtime().write(words, std::vector<u32>(count, ++mark));
      live.emplace_back(words, mark);
    }
    while (!live.empty()) check_and_free(0);
    RC_ASSERT(memory_at_rest() == before);
  }));
}

}  // namespace
}  // namespace cast
