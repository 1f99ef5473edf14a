// What `troupe probe` makes of machines that no test can have, played by fake_driver.cpp.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "run_troupe.hpp"

namespace {

nlohmann::json devices_with(const std::string& trouble) {
  const Outcome outcome = run_troupe("probe --json", "LD_LIBRARY_PATH='" FAKE_DRIVER_DIR "' FAKE_TROUBLE=" + trouble);
  EXPECT_EQ(outcome.status, 0) << outcome.output;
  // The fake's complaints about leaks and missing contexts would spoil the JSON.
  EXPECT_TRUE(nlohmann::json::accept(outcome.output)) << outcome.output;
  return nlohmann::json::parse(outcome.output).at("devices");
}

TEST(FakeDriver, TwoCardsComeInOrderAndLeaveNothingBehind) {
  const nlohmann::json devices = devices_with("none");
  ASSERT_EQ(devices.at(2).at("backend"), "webgpu");
  for (const int index : {0, 1}) {
    EXPECT_EQ(devices[index].at("name"), "Fake " + std::to_string(index));
    EXPECT_EQ(devices[index].at("usable"), true) << devices[index];
    EXPECT_EQ(devices[index].at("features").at("watchdog"), true);
  }
}

TEST(FakeDriver, EachTroubleHasItsReasonAndLeavesTheCpuUsable) {
  for (const auto& [trouble, reason] : {
           std::pair{"old_driver", "the NVIDIA driver is too old: it runs CUDA 11.4"},
           {"mismatch", "the NVIDIA driver did not start"},
           {"no_device", "the NVIDIA driver sees no device"},
           {"old_card", "its compute capability is 7.0, and troupe needs 8.0"},
           {"no_code", "no code for this architecture; add 90 to TROUPE_CUDA_ARCHITECTURES"},
           {"full", "1048576 bytes of device memory are needed, and 1000 of 4000000 are free"},
           {"lost", "clearing device memory: "},
           {"unmapped", "do not see the same mapped memory"},
       }) {
    const nlohmann::json devices = devices_with(trouble);
    EXPECT_EQ(devices.front().at("usable"), false) << trouble;
    EXPECT_THAT(devices.front().at("reason").get<std::string>(), testing::HasSubstr(reason));
    EXPECT_EQ(devices.back().at("usable"), true) << trouble;
  }
}

}  // namespace
