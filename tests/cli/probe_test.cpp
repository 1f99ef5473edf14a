#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "run_troupe.hpp"

namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

TEST(Command, PrintsItsVersion) {
  const Outcome outcome = run_troupe("--version");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.output, "troupe " TROUPE_VERSION "\n");
}

TEST(Command, FailsAndSaysWhyWhenMisused) {
  for (const auto& [arguments, hint] :
       {std::pair{"", "probe"}, {"prbe", "prbe"}, {"probe --yaml", "--yaml"}, {"probe >/dev/full", "cannot write"}}) {
    const Outcome outcome = run_troupe(arguments);
    EXPECT_GT(outcome.status, 0) << arguments;
    EXPECT_THAT(outcome.output, HasSubstr(hint));
  }
}

TEST(Probe, ListsTheDevicesAsText) {
  const Outcome outcome = run_troupe("probe");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.output, testing::StartsWith("cuda:0"));
  EXPECT_THAT(outcome.output, ContainsRegex("\ncpu:0 [^\n]+\n  usable +yes\n.*transfer trial +ok\n"));
}

TEST(Probe, GivesAReasonForCudaAndAWorkingCpuWhenNoGpuIsVisible) {
  const Outcome outcome = run_troupe("probe --json", "CUDA_VISIBLE_DEVICES=");
  ASSERT_EQ(outcome.status, 0);
  const nlohmann::json devices = nlohmann::json::parse(outcome.output).at("devices");
  ASSERT_GE(devices.size(), 3U);
  EXPECT_EQ(devices[0].at("backend"), "cuda");
  EXPECT_EQ(devices[0].at("usable"), false);
  EXPECT_THAT(devices[0].at("reason").get<std::string>(), ContainsRegex("NVIDIA driver|built without CUDA"));
  EXPECT_EQ(devices[1].at("backend"), "webgpu");
  EXPECT_EQ(devices[1].at("usable"), devices[1].at("reason").get<std::string>().empty());
  EXPECT_EQ(devices.back().at("backend"), "cpu");
  EXPECT_EQ(devices.back().at("usable"), true);
  EXPECT_NE(devices.back().at("name"), "");
  EXPECT_GT(devices.back().at("limits").at("memory_bytes"), 0);
  EXPECT_EQ(devices.back().at("features").at("watchdog"), false);
  EXPECT_EQ(devices.back().at("trials"), (nlohmann::json{{"allocation", "ok"}, {"transfer", "ok"}, {"mapping", "ok"}}));
}

}  // namespace
