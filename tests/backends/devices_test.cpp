#include <troupe/backends/devices.hpp>

#include <sched.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/ostream_sink.h>

#include <algorithm>
#include <sstream>

#include <troupe/core/log.hpp>

#include "on_each_backend.hpp"

namespace troupe {
namespace {

using testing::ElementsAre;
using testing::Pair;

class FoundDevice : public OnEachBackend {};
TROUPE_ON_EACH_BACKEND(FoundDevice);

TEST_P(FoundDevice, HasPassedEveryTrial) {
  EXPECT_TRUE(device().usable);
  EXPECT_TRUE(is_available(GetParam()));
  EXPECT_EQ(device().backend, GetParam());
  EXPECT_GT(device().processors, 0U);
  EXPECT_GT(device().limits.at("memory_bytes"), 0U);
  EXPECT_TRUE(device().features.contains("watchdog"));
  EXPECT_THAT(device().trials, ElementsAre(Pair("allocation", "ok"), Pair("mapping", "ok"), Pair("transfer", "ok")));
}

TEST_P(FoundDevice, IsNotReturnedForAnIndexThatIsNotThere) {
  EXPECT_THAT([] { find_device(GetParam(), 999); }, FailsWith(Error::device_unavailable, "no such device"));
  EXPECT_THAT([] { find_device(GetParam(), -1); }, FailsWith(Error::invalid_argument, "negative"));
}

TEST(Devices, ListsCudaAndWebGpuByIndexAndThenTheCpu) {
  const std::vector<Device> all = devices();
  std::vector<std::string> backends;
  for (int index = 0; const Device& device : all) {
    if (backends.empty() || backends.back() != device.backend) {
      backends.push_back(device.backend);
      index = 0;
    }
    EXPECT_EQ(device.index, index++);
    EXPECT_EQ(device.usable, device.reason.empty());
  }
  EXPECT_THAT(backends, testing::ElementsAre("cuda", "webgpu", "cpu"));
  EXPECT_TRUE(all.back().usable);
}

TEST(Devices, BestIsTheFirstUsableAndAFallBackIsLoggedOnce) {
  std::ostringstream log;
  const auto previous = logger();
  set_logger(std::make_shared<spdlog::logger>("test", std::make_shared<spdlog::sinks::ostream_sink_st>(log)));
  const Device best = best_device();
  const std::string first = log.str();
  best_device();
  set_logger(previous);

  const std::vector<Device> all = devices();
  const auto is_real = [](Device device) { return device.usable && !device.features["software"]; };
  EXPECT_EQ(best.name, std::ranges::find_if(all, is_real)->name);
  EXPECT_EQ(log.str(), first);
  if (best.backend == "cpu") {
    EXPECT_THAT(first, testing::HasSubstr(all.front().reason));
    EXPECT_THAT([] { find_device("cuda"); }, FailsWith(Error::device_unavailable, all.front().reason));
    EXPECT_FALSE(is_available("cuda"));
  } else {
    EXPECT_EQ(first, "");
  }
}

TEST(Devices, AProfileOutsideItsLimitsIsNamed) {
  EXPECT_THAT([] { devices({.binding_bytes = 100'000}); }, FailsWith(Error::invalid_argument, "binding_bytes"));
  EXPECT_THAT([] { best_device({.transfer_bytes = 0}); }, FailsWith(Error::invalid_argument, "transfer_bytes"));
  EXPECT_THAT([] { find_device("cpu", 0, {.queue_operations = 0}); },
              FailsWith(Error::invalid_argument, "queue_operations"));
}

TEST(Devices, AnUnknownBackEndIsNamed) {
  EXPECT_THAT([] { find_device("abacus"); }, FailsWith(Error::invalid_argument, "'abacus'"));
  EXPECT_FALSE(is_available("abacus"));
}

TEST(Devices, TheCpuCountsOnlyThreadsThatTheProcessMayUse) {
  cpu_set_t before;
  ASSERT_EQ(sched_getaffinity(0, sizeof before, &before), 0);
  cpu_set_t one{};
  const int here = sched_getcpu();
  CPU_SET(here, &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
  EXPECT_EQ(find_device("cpu").processors, 1U);
  ASSERT_EQ(sched_setaffinity(0, sizeof before, &before), 0);
}

}  // namespace
}  // namespace troupe
