// The troupe command, and `troupe probe`: flags, exit codes and JSON keys.
#include <troupe/troupe.hpp>

#include "cli/run_troupe.hpp"
#include "json_keys.hpp"

namespace user {
namespace {

TEST(CommandInterface, ExitCodes) {
  EXPECT_EQ(run_troupe("--version").output, "troupe " + std::string(troupe::version()) + "\n");
  for (const char* good : {"--version", "-h", "--help", "probe", "probe --help"})
    EXPECT_EQ(run_troupe(good).status, 0) << good;
  EXPECT_EQ(run_troupe("probe >/dev/full").status, 1);
  for (const char* bad : {"", "dance", "--dance", "probe --dance"}) EXPECT_EQ(run_troupe(bad).status, 2) << bad;
}

TEST(CommandInterface, ProbeJson) {
  const Json report = Json::parse(run_troupe("probe --json 2>/dev/null").output);
  expect_keys(report, "version devices");
  EXPECT_TRUE(report.at("devices").back().at("backend") == "cpu");
  for (const Json& device : report.at("devices")) {
    expect_keys(device, "backend index name usable reason processors limits features trials");
  }
}

}  // namespace
}  // namespace user
