// Profiling work, with a scripted instrument in place of CUPTI.
#include <future>
#include <troupe/actors/profiler/work/profiling.hpp>
#include <troupe/troupe.hpp>

#include "backends/on_each_backend.hpp"
#include "cupti/doubler.hpp"

namespace scripted {
namespace {

using namespace std::chrono_literals;
using namespace troupe::detail::profiler;
using testing::DoubleEq;
using testing::HasSubstr;
using testing::Optional;
using troupe::Error;

struct Script {
  std::vector<KernelRun> runs;
  std::vector<KernelCounts> counts;
  std::string failing_step;
  std::string steps;
  std::function<void()> on_device = [] {};

  void take(const std::string& step) {
    steps += step + " ";
    if (step == failing_step) troupe::detail::fail(Error::device_unavailable, step + " is not permitted");
  }
};

class Scripted final : public Instrument {
 public:
  explicit Scripted(Script& script) : script_(script) { script_.take("attach"); }
  ~Scripted() override { script_.steps += "off"; }
  void await_device() override { script_.on_device(); }
  void start_recording() override {}
  std::vector<KernelRun> stop_recording() override {
    script_.take("records");
    return script_.runs;
  }
  void start_counting(std::size_t /*launches*/) override { script_.take("start"); }
  std::vector<KernelCounts> stop_counting() override {
    script_.take("stop");
    return script_.counts;
  }
  void detach_at_end() override { script_.take("detach"); }

 private:
  Script& script_;
};

class ProfiledWork : public testing::Test {
 protected:
  ProfiledWork() {
    script_.runs = {{.name = "a", .seconds = 1}, {.name = "b", .seconds = 5}, {.name = "a", .seconds = 2}};
    script_.counts = {{1, 100, 80, 10, 32, 600}, {5, 1, 1, 1, 1, 1}, {2, 300, 40, 30, 16, 300}};
    now_.peaks.warps_per_processor = 64;
    now_.peaks.lanes_per_warp = 32;
    now_.pools.emplace_back().name = "Doublers";
  }

  troupe::WorkProfile profile(const std::function<void()>& work = [] {}, const troupe::ProfileOptions& options = {}) {
    const auto noted = [&] {
      script_.take("work");
      work();
    };
    return profile_with([&] { return std::make_unique<Scripted>(script_); }, hub_, "name", noted, options,
                        [&] { return now_; });
  }

  std::string why_uncounted(const troupe::ProfileOptions& options = {}) {
    const troupe::KernelProfile kernel = profile([] {}, options).kernels.at(0);
    EXPECT_TRUE(kernel.gpu_seconds.value);
    EXPECT_FALSE(kernel.achieved_occupancy_percent.value || kernel.warp_efficiency_percent.value ||
                 kernel.bytes_per_second.value);
    return kernel.bytes_per_second.source;
  }

  int ask(troupe::Duration timeout = 20s) { return runtime_.ask(doubler_, profiled::Double{21}, timeout); }

  troupe::Runtime runtime_{troupe::find_device("cpu")};
  troupe::detail::Hub& hub_ = *troupe::detail::Access::hub(runtime_);
  troupe::Ref<profiled::Doubler> doubler_ = runtime_.start<profiled::Doublers>().spawn_one<profiled::Doubler>();
  Script script_;
  troupe::Snapshot now_;
};

TEST_F(ProfiledWork, OnTheCpuHasOnlyItsWallTime) {
  const auto found = profile_work(hub_, "nap", [] { std::this_thread::sleep_for(2ms); }, {}, [&] { return now_; });
  EXPECT_EQ(found.name, "nap");
  EXPECT_THAT(found.wall_seconds.value, Optional(testing::Ge(2e-3)));
  EXPECT_FALSE(found.gpu_seconds.value);
  EXPECT_THAT(found.gpu_seconds.source, HasSubstr("cpu back end"));
}

TEST_F(ProfiledWork, LaunchesAreGroupedAndWeightedAndAnIdlePoolIsLeftOut) {
  script_.runs.insert(script_.runs.begin(), {.name = "troupe_pool", .seconds = 9, .pool = &hub_.pool(0)->link()});
  const troupe::WorkProfile found = profile();
  EXPECT_EQ(script_.steps, "attach work records start work stop detach off");
  EXPECT_THAT(found.gpu_seconds.value, Optional(8));
  ASSERT_EQ(found.kernels.size(), 2U);
  const troupe::KernelProfile& a = found.kernels[1];
  EXPECT_EQ(a.name, "a");
  EXPECT_EQ(a.launches, 2U);
  EXPECT_THAT(a.achieved_occupancy_percent.value, Optional(50));
  EXPECT_THAT(a.warp_efficiency_percent.value, Optional(62.5));
  EXPECT_THAT(a.bytes_per_second.value, Optional(300));
}

TEST_F(ProfiledWork, ActorsAnswerWheneverItWaitsForTheDevice) {
  std::vector<int> answers;
  script_.on_device = [&] { answers.push_back(ask(1s)); };
  EXPECT_THROW(profile([] { throw std::logic_error("midway"); }), std::logic_error);
  EXPECT_THAT(answers, testing::ElementsAre(42, 42));
}

TEST_F(ProfiledWork, APoolThatWorkedHasTroupesCountersAndPreventsASecondCall) {
  script_.runs.push_back({.name = "troupe_pool", .seconds = 9, .pool = &hub_.pool(0)->link()});
  const troupe::WorkProfile found = profile([&] {
    troupe::MessageFigures& message = now_.pools[0].types.emplace_back().messages.emplace_back();
    message.handled = 16;
    message.together = {2, 16, 1us};
    now_.pools[0].processors.push_back({0, 10us, 90us, 160us});
    now_.pools[0].work = {.bytes = 4000, .time = 2s};
  });
  EXPECT_EQ(script_.steps, "attach work records detach off");
  ASSERT_EQ(found.kernels.size(), 3U);
  EXPECT_EQ(found.kernels[0].name, "troupe_pool: Doublers");
  EXPECT_THAT(found.kernels[0].achieved_occupancy_percent.value, Optional(DoubleEq(25)));
  EXPECT_THAT(found.kernels[0].warp_efficiency_percent.value, Optional(25));
  EXPECT_THAT(found.kernels[0].bytes_per_second.value, Optional(2000));
  EXPECT_THAT(found.kernels[1].bytes_per_second.source, HasSubstr("actors handled messages"));
}

TEST_F(ProfiledWork, PoolsAreParkedForTheSecondCallOnlyEvenIfItThrows) {
  int calls = 0;
  EXPECT_THAT([&] { profile([&] { ++calls == 1 ? 0 : ask(30ms); }); }, FailsWith(Error::timed_out, ""));
  EXPECT_EQ(script_.steps, "attach work records start work stop detach off");
  EXPECT_EQ(ask(), 42);
}

TEST_F(ProfiledWork, WorkThatWaitsForTheRuntimeIsCalledOnce) {
  const troupe::WorkProfile found = profile([&] { runtime_.wait_quiet(); });
  EXPECT_EQ(script_.steps, "attach work records detach off");
  EXPECT_THAT(found.kernels.at(0).bytes_per_second.source, HasSubstr("sent something to a pool"));
}

TEST_F(ProfiledWork, CountersAreAbsentWithTheReason) {
  EXPECT_THAT(why_uncounted({.replay = false, .detach = false}), HasSubstr("replay is off"));
  EXPECT_EQ(script_.steps, "attach work records off");
  for (const std::string step : {"start", "stop"}) {
    script_.failing_step = step;
    EXPECT_EQ(why_uncounted(), step + " is not permitted");
  }
  script_.failing_step.clear();
  script_.counts.assign(3, {.seconds = std::nan("")});
  EXPECT_THAT(why_uncounted(), HasSubstr("gave no value"));
  script_.counts.pop_back();
  EXPECT_THAT(why_uncounted(), HasSubstr("2 were counted"));
  script_.runs.resize(1001, script_.runs[0]);
  EXPECT_THAT(why_uncounted(), HasSubstr("at most 1000"));
  script_.runs[1].obstacle = "ran in a graph";
  EXPECT_THAT(why_uncounted(), HasSubstr("b ran in a graph"));
  EXPECT_EQ(ask(), 42);
}

TEST_F(ProfiledWork, RunsOnceWhenNothingCanBeRecorded) {
  for (const std::string step : {"attach", "records"}) {
    script_.failing_step = step;
    int calls = 0;
    const troupe::WorkProfile found = profile([&] { ++calls; });
    EXPECT_EQ(calls, 1);
    EXPECT_TRUE(found.wall_seconds.value);
    EXPECT_FALSE(found.gpu_seconds.value);
    EXPECT_EQ(found.gpu_seconds.source, step + " is not permitted");
  }
}

TEST_F(ProfiledWork, ALaunchWithNoTimeLeavesItsSumsAbsent) {
  script_.runs[0].seconds.reset();
  const troupe::WorkProfile found = profile();
  EXPECT_FALSE(found.gpu_seconds.value);
  EXPECT_THAT(found.kernels.at(0).gpu_seconds.value, Optional(5));
  EXPECT_FALSE(found.kernels.at(1).gpu_seconds.value);
}

TEST_F(ProfiledWork, CallsTakeTurnsAndDoNotNest) {
  EXPECT_THAT([&] { profile([&] { profile(); }); }, FailsWith(Error::would_deadlock, "being profiled"));
  EXPECT_EQ(std::exchange(script_.steps, {}), "attach work detach off");
  const auto nap = [&] { profile([] { std::this_thread::sleep_for(5ms); }, {.replay = false}); };
  std::future<void> other = std::async(std::launch::async, nap);
  nap();
  other.get();
  EXPECT_EQ(script_.steps, "attach work records detach offattach work records detach off");
}

}  // namespace
}  // namespace scripted
