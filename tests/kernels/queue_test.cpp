// The queue that an actor keeps in its state.
#include <deque>
#include <random>

#include "core/stage.hpp"

namespace cast {
namespace {

class Queues : public Stage {};
TROUPE_ON_EACH_BACKEND(Queues);

TEST_P(Queues, RandomPushesAndPopsGiveWhatADequeDoesSmall) {
  const auto queuer = pool().spawn_one<Queuer>();
  std::mt19937_64 random(7);  // NOLINT(bugprone-random-generator-seed)
  std::deque<u64> model;
  for (int i = 0; i < 600; ++i) {
    if (const u64 value = random(); value % 5 < 3) {
      runtime().tell(queuer, Enqueue{value, 1});
      model.push_back(value);
    } else if (model.empty()) {
      EXPECT_THAT([&] { runtime().ask(queuer, Get{}); }, FailsWith(Error::out_of_range));
    } else {
      ASSERT_EQ(runtime().ask(queuer, Get{}), model.front());
      model.pop_front();
    }
  }
  EXPECT_EQ(runtime().ask(queuer, Enqueue{0, 0}), model.size());
}

TEST_P(Queues, AtTheCeilingAPushFailsAndLosesNothingAndStoppingFreesAll) {
  options.memory_limit = kTightLimit;
  pool();
  const std::size_t before = memory_at_rest();
  const auto queuer = pool().spawn_one<Queuer>();
  EXPECT_THAT([&] { runtime().ask(queuer, Enqueue{5, kTightLimit}); }, FailsWith(Error::out_of_memory));
  EXPECT_GE(runtime().ask(queuer, Enqueue{0, 0}), 1U << 16);
  EXPECT_EQ(runtime().ask(queuer, Get{}), 5);
  EXPECT_EQ(runtime().ask(queuer, Get{}), 6);
  runtime().stop(queuer);
  EXPECT_EQ(memory_at_rest(), before);
}

}  // namespace
}  // namespace cast
