// <troupe/profiler.hpp>: the profiler, its figures, and the keys and metrics of its reports.
#include <troupe/profiler.hpp>

#include "json_keys.hpp"
#include "program.hpp"

namespace user {
namespace {

using Kind = troupe::Trace::Span::Kind;

/// With every member set, so that the reports have every key and metric.
troupe::Snapshot full_snapshot(troupe::AnyRef actor) {
  const troupe::Histogram times{.buckets = {0, 0, 0, 100}, .sum = 600ns};
  const troupe::MessageFigures::Runs alone{.runs = 100, .lanes = 100, .time = 1ms};
  const troupe::QueueFigures queue{.overflows = 1, .backlog_bytes = 0, .peak_backlog_bytes = 4096};
  const troupe::MessageFigures message{.name = "Add",
                                       .handled = 100,
                                       .failures = 1,
                                       .handler_time = times,
                                       .wait = times,
                                       .warp_time = 1ms,
                                       .alone = alone,
                                       .together = {.runs = 100, .lanes = 300, .time = 2ms},
                                       .queue = queue};
  const troupe::ActorTypeFigures type{
      .name = "Counter", .restarts = 1, .dead_letters = 1, .messages = {message}, .queue = queue};
  const troupe::ProcessorFigures processor{.number = 0, .busy = 1ms, .polling = 1ms, .warp_time = 1ms};
  const troupe::WorkFigures work{.operations = 1, .bytes = 2, .flops = 3, .half_flops = 4, .time = 1ms};
  const troupe::PoolFigures pool{.name = "Everyone",
                                 .number = 0,
                                 .leases = 1,
                                 .wakes = 1,
                                 .overflows = 1,
                                 .backlog_bytes = 0,
                                 .peak_backlog_bytes = 4096,
                                 .types = {type},
                                 .processors = {processor},
                                 .work = work};
  const troupe::Figure one{.value = 1, .source = "made up"};
  const troupe::KernelProfile kernel{.name = "kernel",
                                     .launches = 1,
                                     .grid = {1, 1, 1},
                                     .block = {32, 1, 1},
                                     .gpu_seconds = one,
                                     .registers = one,
                                     .shared_bytes = one,
                                     .theoretical_occupancy_percent = one,
                                     .achieved_occupancy_percent = one,
                                     .warp_efficiency_percent = one,
                                     .bytes_per_second = one};
  return {
      .device = "card",
      .peaks = troupe::Peaks{.bytes_per_second = 1e9,
                             .flops_per_second = 1e9,
                             .half_flops_per_second = 1e9,
                             .processors = 1,
                             .warps_per_processor = 2,
                             .lanes_per_warp = 32},
      .began = 0s,
      .ended = 1s,
      .pools = {pool},
      .hottest = {troupe::HotActor{.actor = actor, .type = "Counter", .pool = 0, .handled = 100, .time = 1ms}},
      .dead_letters_by_reason = {{Error::no_such_actor, 1}},
      .dispatches = troupe::DispatchFigures{.submissions = 1,
                                            .dispatches = 1,
                                            .bytes_uploaded = 1,
                                            .bytes_read_back = 1,
                                            .pipeline_hits = 1,
                                            .pipeline_misses = 1,
                                            .device_time = 1ms,
                                            .segments = 1,
                                            .memory_bytes = 1,
                                            .memory_limit = 1},
      .profiles = {troupe::WorkProfile{.name = "step", .wall_seconds = one, .gpu_seconds = one, .kernels = {kernel}}}};
}

troupe::Trace full_trace(troupe::AnyRef actor) {
  troupe::Trace trace{.began = 0s,
                      .ended = 1s,
                      .names = {"Add"},
                      .tracks = {troupe::Trace::Track{.group = "pool", .name = "thread", .processor = 0}},
                      .spans = {},
                      .arrows = {troupe::Trace::Arrow{.sent = 1ms, .track = 0, .span = 0}},
                      .dropped = 2};
  for (const Kind kind : {Kind::handler, Kind::mark, Kind::call, Kind::lease}) {
    trace.spans.push_back(
        {.began = 1ms, .length = 1ms, .track = 0, .name = 0, .messages = 1, .kind = kind, .actor = actor});
  }
  return trace;
}

class ProfilerInterface : public Program {};
TROUPE_ON_EACH_BACKEND(ProfilerInterface);

TEST_P(ProfilerInterface, Measuring) {
  troupe::Profiler profiler{runtime()};
  const auto counter = pool().spawn_one<Counter>();
  const troupe::Snapshot before = profiler.snapshot();
  profiler.start_trace();
  runtime().ask(counter, Add{1});
  runtime().wait_quiet();
  EXPECT_FALSE(profiler.stop_trace().spans.empty());
  profiler.start_trace(troupe::TraceOptions{.max_events = 100});
  EXPECT_EQ(profiler.stop_trace().dropped, 0U);
  const troupe::Snapshot recent = profiler.snapshot() - before;
  EXPECT_TRUE(recent.device == device().name && recent.began == before.ended);
  EXPECT_EQ(recent.pools.at(0).types.at(0).messages.at(0).handled, 1U);

  const troupe::Vitals vitals = runtime().ask(profiler.actor(), troupe::Inspect{.actor = counter});
  EXPECT_TRUE(vitals.handled == 1 && vitals.failures == 0 && vitals.restarts == 0 && vitals.dead_letters == 0);
  EXPECT_EQ(vitals.queue.overflows, 0);
  EXPECT_EQ(outcome_of(Examine{profiler.actor()}), 0);

  const auto work = [&] { runtime().ask(counter, Add{1}); };
  EXPECT_EQ(profiler.profile("first", work).name, "first");
  EXPECT_TRUE(
      profiler.profile("second", work, troupe::ProfileOptions{.replay = false, .detach = true}).wall_seconds.value);

  const troupe::MessageFigures message = full_snapshot(counter).pools[0].types[0].messages[0];
  EXPECT_TRUE(message.wait.count() == 100 && message.wait.mean() == 6ns && message.wait.quantile(0.5) <= 8ns);
  EXPECT_TRUE(message.active_lanes() == 2 && message.divergence() == 2);
}

TEST_P(ProfilerInterface, ReportFiles) {
  const troupe::AnyRef actor = pool().spawn_one<Counter>();
  const troupe::Snapshot snapshot = full_snapshot(actor);
  const troupe::Trace trace = full_trace(actor);
  for (const std::string& text :
       {to_text(snapshot), to_json(snapshot), to_html(snapshot), to_html(snapshot, trace), to_json(trace)}) {
    EXPECT_NE(text.find("Add"), std::string::npos);
  }
  troupe::write_reports(folder.path(), snapshot);
  troupe::write_reports(folder.path(), snapshot, trace);
  EXPECT_TRUE(std::filesystem::exists(folder / "report.html"));
  const auto read = [&](const char* name) {
    return Json::parse((std::ostringstream() << std::ifstream(folder / name).rdbuf()).str());
  };

  Json report = read("report.json");
  EXPECT_TRUE(report["format_version"] == 1);
  expect_keys(report, "exactness device began_seconds duration_seconds");
  expect_keys(report["findings"][0], "kind text pool actor_type message actor");
  expect_keys(report["handlers"][0],
              "pool actor_type message share warp_seconds handled failures mean_backlog active_lanes divergence");
  for (const char* times : {"handler_time", "wait"}) {
    expect_keys(report["handlers"][0][times], "count sum_seconds mean_seconds p50_seconds p99_seconds buckets");
  }
  expect_keys(report["peaks"],
              "bytes_per_second flops_per_second half_flops_per_second processors warps_per_processor lanes_per_warp");
  expect_keys(report["hottest"][0], "actor actor_type pool handled seconds share");
  Json& figures = report["pools"][0];
  expect_keys(figures, "number name leases wakes overflows backlog_bytes peak_backlog_bytes occupancy");
  expect_keys(figures["types"][0], "name restarts dead_letters");
  for (Json* owner : {&figures["types"][0], &report["handlers"][0]})
    expect_keys((*owner)["queue"], "overflows backlog_bytes peak_backlog_bytes");
  expect_keys(figures["processors"][0], "number busy_seconds polling_seconds warp_seconds");
  expect_keys(figures["work"],
              "operations seconds bytes bytes_per_second bytes_share_of_peak flops flops_per_second "
              "flops_share_of_peak half_flops half_flops_per_second half_flops_share_of_peak");
  expect_keys(report["processors"][0], "number busy_seconds polling_seconds warp_seconds idle_seconds occupancy");
  expect_keys(report["webgpu"],
              "submissions dispatches device_seconds bytes_uploaded bytes_read_back pipeline_hits "
              "pipeline_misses segments memory_bytes memory_limit");
  expect_keys(report["dead_letters"], "no_such_actor");
  Json& profile = report["profiles"][0];
  expect_keys(profile, "name wall_seconds gpu_seconds");
  expect_keys(profile["wall_seconds"], "value source");
  expect_keys(profile["kernels"][0],
              "name launches grid block gpu_seconds registers shared_bytes theoretical_occupancy_percent "
              "achieved_occupancy_percent warp_efficiency_percent bytes_per_second");

  Json chrome = read("trace.json");
  expect_keys(chrome, "displayTimeUnit");
  EXPECT_TRUE(chrome["otherData"]["dropped_events"] == 2);
  Json by_phase;
  Json by_category;
  for (const Json& event : chrome["traceEvents"]) {
    by_phase[event.at("ph").get<std::string>()] = event;
    if (event.contains("cat")) by_category[event.at("cat").get<std::string>()] = event;
  }
  expect_keys(by_category, "handler mark call lease send");
  expect_keys(by_category["handler"], "name pid tid ts dur");
  expect_keys(by_category["handler"]["args"], "actor messages");
  expect_keys(by_phase, "X");
  expect_keys(by_phase["M"], "name pid args");
  expect_keys(by_phase["s"], "name id pid tid ts");
  expect_keys(by_phase["f"], "name id pid tid ts bp");
}

TEST_P(ProfilerInterface, PrometheusMetrics) {
  const std::string text = troupe::to_prometheus(full_snapshot(pool().spawn_one<Counter>()));
  const auto expect_metrics = [&](const std::string& labels, const std::string& names) {
    std::istringstream words(names);
    for (std::string name; words >> name;) EXPECT_NE(text.find("\ntroupe_" + name + labels), std::string::npos) << name;
  };
  expect_metrics(
      " ",
      "elapsed_seconds_total peak_bytes_per_second peak_flops_per_second peak_half_flops_per_second "
      "webgpu_submissions_total webgpu_dispatches_total webgpu_uploaded_bytes_total webgpu_read_back_bytes_total "
      "webgpu_pipeline_hits_total webgpu_pipeline_misses_total webgpu_device_seconds_total webgpu_memory_bytes");
  expect_metrics(R"({device="card")", "device_info");
  expect_metrics(R"({processor="0")",
                 "processor_busy_seconds_total processor_polling_seconds_total processor_warp_seconds_total");
  const std::string of_pool = R"({pool_number="0",pool="Everyone")";
  expect_metrics(of_pool,
                 "leases_total wakes_total overflows_total backlog_bytes peak_backlog_bytes warp_occupancy_ratio "
                 "work_operations_total work_bytes_total work_flops_total work_half_flops_total work_seconds_total");
  expect_metrics(
      of_pool + R"(,actor_type="Counter")",
      "restarts_total actor_dead_letters_total actor_overflows_total actor_backlog_bytes actor_peak_backlog_bytes");
  expect_metrics(
      of_pool + R"(,actor_type="Counter",message="Add")",
      "messages_total failures_total handler_warp_seconds_total handler_active_lanes handler_divergence_ratio "
      "handler_seconds_bucket handler_seconds_sum handler_seconds_count wait_seconds_bucket wait_seconds_sum "
      "wait_seconds_count handler_overflows_total handler_backlog_bytes handler_peak_backlog_bytes");
  expect_metrics(R"({reason="no_such_actor")", "dead_letters_total");
  expect_metrics("{actor=", "hot_actor_seconds");
  expect_metrics(R"({profile="step")", "profile_wall_seconds profile_gpu_seconds");
  expect_metrics(R"({profile="step",kernel="kernel")",
                 "kernel_gpu_seconds kernel_registers kernel_shared_bytes kernel_bytes_per_second "
                 "kernel_theoretical_occupancy_ratio kernel_achieved_occupancy_ratio kernel_warp_efficiency_ratio");
}

}  // namespace
}  // namespace user
