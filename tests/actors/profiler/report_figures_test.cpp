// What the reports conclude from a snapshot, and their files.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <source/scratch_folder.hpp>

#include <troupe/actors/profiler/reports.hpp>
#include <troupe/core/error.hpp>

#include "made_up_run.hpp"

namespace report_figures {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;
using testing::HasSubstr;

json report_of(const troupe::Snapshot& snapshot) { return json::parse(troupe::to_json(snapshot)); }

json finding(const json& report, const char* kind) {
  for (const json& one : report.at("findings"))
    if (one.at("kind") == kind) return one;
  return {};
}

TEST(Reports, PlantedFaultsComeOutOnTop) {
  const json report = report_of(made_up::snapshot());
  EXPECT_EQ(report["findings"][0]["kind"], "time");
  EXPECT_EQ(report["findings"][0]["message"], "Audit");
  EXPECT_EQ(report["handlers"][0]["message"], "Audit");
  EXPECT_EQ(finding(report, "slow")["message"], "Audit");
  EXPECT_EQ(finding(report, "hot")["actor_type"], "Ledger");
  EXPECT_EQ(finding(report, "hot")["actor"], "0x2a00000221");
  // Flush diverges more, and loses less.
  EXPECT_EQ(finding(report, "divergent")["message"], "Parse");
  EXPECT_EQ(finding(report, "backlog")["message"], "Post");
  EXPECT_EQ(finding(report, "overflow")["pool"], 1);
  EXPECT_EQ(finding(report, "failures")["text"], "Account / Audit failed 2 times.");
  EXPECT_EQ(finding(report, "dead_letters")["text"],
            "20 messages went undelivered. The commonest reason is no_such_actor, with 17.");
}

TEST(Reports, AHealthyRunHasNoComplaints) {
  troupe::Snapshot run = made_up::snapshot();
  run.pools.resize(1);
  run.pools[0].overflows = 0;
  run.pools[0].types = {{"Account", 0, 0, {made_up::handler("Deposit", 1'000'000, 9us, 1us, 30)}}};
  run.hottest.erase(run.hottest.begin());
  run.dead_letters_by_reason.clear();
  const json findings = report_of(run)["findings"];
  ASSERT_EQ(findings.size(), 2U) << findings;
  EXPECT_EQ(findings[1]["kind"], "slow");
}

TEST(Reports, EveryFormOpensWithTheSameFindings) {
  const troupe::Snapshot run = made_up::snapshot();
  const std::string opening = report_of(run)["findings"][0]["text"];
  const std::string text = troupe::to_text(run);
  const std::string page = troupe::to_html(run);
  EXPECT_LT(text.find(opening), text.find("Handlers"));
  EXPECT_LT(page.find("Account / Audit takes the most time"), page.find("Timeline"));
  EXPECT_THAT(troupe::to_prometheus(run), testing::StartsWith("# - " + opening));
  for (const std::string& form : {text, page})
    EXPECT_THAT(form, testing::AllOf(HasSubstr("only to administrators"), HasSubstr("Counts are exact")));
}

TEST(Reports, FiguresAreDerived) {
  const json report = report_of(made_up::snapshot());
  // Two pools take turns on this SM, and the thread of the host actors that has its number is not one.
  const json& sm = report["processors"][0];
  EXPECT_DOUBLE_EQ(sm["busy_seconds"], 0.95);
  EXPECT_DOUBLE_EQ(sm["polling_seconds"], 0.95);
  EXPECT_DOUBLE_EQ(sm["idle_seconds"], 0.1);
  EXPECT_DOUBLE_EQ(sm["occupancy"], 5.9 / (1.9 * 16));
  EXPECT_DOUBLE_EQ(report["handlers"][0]["mean_backlog"], 9);
  const json& work = report["pools"][1]["work"];
  EXPECT_DOUBLE_EQ(work["bytes_per_second"], 1.2e12);
  EXPECT_DOUBLE_EQ(work["bytes_share_of_peak"], 0.4);
  EXPECT_DOUBLE_EQ(work["half_flops_share_of_peak"], 0.25);
}

TEST(Reports, AnUnknownPeakGivesNoShare) {
  troupe::Snapshot run = made_up::snapshot();
  run.peaks.half_flops_per_second.reset();
  const json work = report_of(run)["pools"][1]["work"];
  EXPECT_DOUBLE_EQ(work["half_flops_per_second"], 200e12);
  EXPECT_TRUE(work["half_flops_share_of_peak"].is_null());
  EXPECT_THAT(troupe::to_html(run), HasSubstr("A roof is left out"));
}

TEST(Reports, NothingIsDividedByZero) {
  troupe::Snapshot instant = made_up::snapshot();
  instant.ended = instant.began;
  instant.peaks = {0, 0, 0, 200, 0, 32};
  instant.pools[0].work.emplace();
  instant.profiles[0].wall_seconds.value = std::numeric_limits<double>::quiet_NaN();
  for (auto& type : instant.pools[0].types)
    for (auto& message : type.messages) message = {"untimed", 1, 0, {}, {}, {}, {}, {}};
  troupe::Trace moment = made_up::trace(1, 1);
  for (auto& span : moment.spans) span.began = span.length = {};
  for (const troupe::Snapshot& run : {troupe::Snapshot(), instant}) {
    const std::string all =
        troupe::to_text(run) + troupe::to_prometheus(run) + troupe::to_html(run, moment) + troupe::to_json(run);
    EXPECT_THAT(all, testing::Not(testing::ContainsRegex("nan|inf[^o]")));
  }
  EXPECT_EQ(report_of({})["findings"][0]["text"], "No handler has run.");
}

TEST(Reports, AreWrittenToANewFolder) {
  const ScratchFolder scratch;
  const troupe::Trace trace = made_up::trace(8, 2);
  troupe::write_reports(scratch / "a/b", {});
  troupe::write_reports(scratch / "a/b", made_up::snapshot(), trace);
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(scratch / "a/b"))
    names.push_back(entry.path().filename());
  EXPECT_THAT(names, testing::UnorderedElementsAre("report.html", "report.json", "trace.json"));
  EXPECT_THAT(finding(json::parse(std::ifstream(scratch / "a/b/report.json")), "dropped")["text"],
              HasSubstr("5 dropped"));
  EXPECT_EQ(file_size(scratch / "a/b/trace.json"), troupe::to_json(trace).size());
}

TEST(Reports, AnErrorNamesTheFileAndTheCause) {
  const ScratchFolder scratch;
  scratch.write("report.json/inside", "");
  EXPECT_THAT([&] { troupe::write_reports(scratch.path(), {}); },
              testing::ThrowsMessage<troupe::Exception>(HasSubstr("report.json is not a regular file")));
  EXPECT_THAT([&] { troupe::write_reports(scratch / "report.json/inside/x", {}); },
              testing::ThrowsMessage<troupe::Exception>(HasSubstr("inside/x': Not a directory")));
}

}  // namespace
}  // namespace report_figures
