// Pools from source in a runtime. The CPU cannot compile, so there the same source runs as troupe_add_pool built it.
#include <future>
#include <thread>
#include <troupe/troupe.hpp>

#include "backends/on_each_backend.hpp"
#include "drifted_till.hpp"
#include "till_source.hpp"

namespace store {

struct Headcount {};
struct Staff {
  using Accepts = troupe::Messages<Headcount>;
  std::uint32_t on(Headcount headcount, troupe::GridTeam& team);
};

namespace {

using namespace std::chrono_literals;

/// The cases of one process share a cache.
const TillSource& shared_tills() {
  static const TillSource tills;
  return tills;
}

class FromSource : public OnEachBackend {
 protected:
  [[nodiscard]] bool compiles() const { return GetParam() != "cpu"; }
  [[nodiscard]] std::uint64_t markup() const { return compiles() ? TillSource::kMarkup : 1; }

  troupe::RunningPool<Tills> start_tills(troupe::Runtime& runtime) const {
    if (!compiles()) return runtime.start<Tills>();
    return runtime.start(troupe::compile<Tills>(device(), shared_tills().source, shared_tills().cache));
  }

  /// Matches a call of `compile` that fails in that way on a GPU, and on the CPU for being there.
  [[nodiscard]] auto IsRefused(troupe::Error error, const std::string& text) const {
    return compiles() ? FailsWith(error, text) : FailsWith(troupe::Error::no_compiler, "needs a GPU");
  }

  troupe::Options options{.memory_limit = std::size_t{64} << 20};
};
TROUPE_ON_EACH_BACKEND(FromSource);

TEST_P(FromSource, StartsBesideABusyPoolWhichThenMessagesIt) {
  troupe::Runtime runtime(device(), options);
  const auto built_in = runtime.start<Tills>().spawn<Till>(2);
  auto starting = std::async(std::launch::async, [&] { return start_tills(runtime); });
  std::uint64_t sales = 0;
  do {
    ASSERT_EQ(runtime.ask(built_in[0], Sale{1}), ++sales);
  } while (starting.wait_for(100us) != std::future_status::ready);

  const auto newcomer = starting.get().spawn_one<Till>();
  runtime.tell(built_in[1], Rally{newcomer, 200});
  runtime.wait_quiet();
  EXPECT_EQ(runtime.ask(built_in[1], Takings{}), 100);
  EXPECT_EQ(runtime.ask(newcomer, Takings{}), 100 * markup());
  EXPECT_EQ(runtime.stats().dead_letters, 0);
}

TEST_P(FromSource, AnswersAndSpawns) {
  troupe::Runtime runtime(device(), options);
  const auto tills = start_tills(runtime).spawn<Till>(1000);
  for (std::uint64_t i = 0; i < tills.size(); ++i) runtime.tell(tills[i], Sale{i});
  for (std::uint64_t i = 0; i < tills.size(); ++i) ASSERT_EQ(runtime.ask(tills[i], Sale{1}), (i + 1) * markup());
  EXPECT_EQ(runtime.ask(runtime.ask(tills[6], Branch{}), Sale{3}), 10 * markup());
}

TEST_P(FromSource, CheckpointsPassBetweenItAndABuiltInPool) {
  const ScratchFolder folder;
  troupe::Ref<Till> till;
  {
    troupe::Runtime runtime(device(), options);
    till = start_tills(runtime).spawn_one<Till>();
    runtime.tell(till, Sale{100});
    runtime.wait_quiet();
    runtime.checkpoint(folder / "saved");
  }
  {
    troupe::Runtime runtime(device(), options);
    runtime.start<Tills>();
    runtime.restore(folder / "saved");
    EXPECT_EQ(runtime.ask(till, Sale{10}), 100 * markup() + 10);
    runtime.checkpoint(folder / "saved");
  }
  troupe::Runtime runtime(device(), options);
  start_tills(runtime);
  runtime.restore(folder / "saved");
  EXPECT_EQ(runtime.ask(till, Sale{1}), 101 * markup() + 10);
}

TEST_P(FromSource, TheWatchdogNamesItsActor) {
  options.watchdog = 100ms;
  troupe::Runtime runtime(device(), options);
  const auto till = start_tills(runtime).spawn_one<Till>();
  runtime.tell(till, Dawdle{1s});
  troupe::Health health;
  for (int look = 0; look < 2000 && !health.actor; ++look) {
    std::this_thread::sleep_for(5ms);
    health = runtime.health();
  }
  EXPECT_TRUE(health.actor == till);
  EXPECT_THAT(health.reason, testing::HasSubstr("store::Till in the pool store::Tills"));
  EXPECT_EQ(runtime.ask(till, Sale{1}), markup());
}

TEST_P(FromSource, RunsAGridActorThatTheProgramOnlyDeclares) {
  if (!compiles()) GTEST_SKIP() << "this pool is not built in, and the CPU cannot compile it";
  const troupe::Source source{.pool = "troupe::Pool<Staff>", .text = R"(
    #include <cub/block/block_reduce.cuh>
    #include <troupe/actor.hpp>
    struct Headcount {};
    struct Staff {
      using Accepts = troupe::Messages<Headcount>;
      using Sum = cub::BlockReduce<unsigned, troupe::BlockThreads::size()>;
      using Scratch = Sum::TempStorage;
      TROUPE_FN std::uint32_t on(Headcount, troupe::GridTeam& team) {
        const unsigned in_block = Sum(team.scratch(*this)).Sum(1U);
        return team.reduce(threadIdx.x == 0 ? in_block : 0U, [](unsigned a, unsigned b) { return a + b; });
      }
    };)"};
  troupe::Runtime runtime(device(), options);
  const auto code = troupe::compile<troupe::Pool<Staff>>(device(), source, shared_tills().cache);
  const auto staff = runtime.start(code, {.processors = 4}).spawn_one<Staff>();
  EXPECT_EQ(runtime.ask(staff, Headcount{}), 4 * 640);
}

TEST_P(FromSource, ARefusalLeavesTheRuntimeWorking) {
  troupe::Runtime runtime(device(), options);
  const TillSource& tills = shared_tills();
  EXPECT_THAT([&] { runtime.start(troupe::compile<drifted::Tills>(device(), tills.source, tills.cache)); },
              IsRefused(troupe::Error::interface_mismatch, drifted::kComplaint));
  EXPECT_THAT(
      [&] { runtime.start(troupe::compile<Tills>(device(), {.pool = "P", .text = "int a = b;"}, tills.cache)); },
      IsRefused(troupe::Error::compile_error, "source(1): error: identifier \"b\" is undefined"));
  EXPECT_EQ(runtime.ask(start_tills(runtime).spawn_one<Till>(), Sale{1}), markup());
}

}  // namespace
}  // namespace store
