#include <troupe/actors/profiler/report/json.hpp>

#include <nlohmann/json.hpp>

#include <troupe/actors/profiler/report/names.hpp>
#include <troupe/actors/profiler/reports.hpp>

namespace troupe::detail::report {
namespace {

using Json = nlohmann::ordered_json;

/// It rises when a key goes or changes its meaning.
constexpr int kFormatVersion = 1;

/// Sets keys one by one, which compiles much faster than nlohmann's nested lists.
class Object {
 public:
  Object& set(const char* key, Json value) {
    json_[key] = std::move(value);
    return *this;
  }
  Object& number(const char* key, Number value) { return set(key, value && if_finite(value) ? Json(*value) : Json()); }
  Object& time(const char* key, Duration value) { return set(key, seconds(value)); }
  Json done() { return std::move(json_); }

 private:
  Json json_ = Json::object();
};

template <class Items, class Convert>
Json list(const Items& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

Json finding_json(const Finding& finding) {
  Object object;
  object.set("kind", finding.kind);
  object.set("pool", finding.pool != nullptr ? Json(finding.pool->number) : Json());
  object.set("actor_type", finding.actor_type != nullptr ? Json(*finding.actor_type) : Json());
  object.set("message", finding.message != nullptr ? Json(*finding.message) : Json());
  object.set("actor", finding.actor ? Json(address_of(finding.actor)) : Json());
  return object.set("text", finding.text).done();
}

Json histogram_json(const Histogram& times) {
  const auto if_any = [&](Duration time) { return times.count() == 0 ? Number() : seconds(time); };
  Object object;
  object.set("count", times.count()).time("sum_seconds", times.sum).number("mean_seconds", if_any(times.mean()));
  object.number("p50_seconds", if_any(times.quantile(0.5))).number("p99_seconds", if_any(times.quantile(0.99)));
  return object.set("buckets", times.buckets).done();
}

Json queue_json(const QueueFigures& queue) {
  Object object;
  object.set("overflows", queue.overflows).set("backlog_bytes", queue.backlog_bytes);
  return object.set("peak_backlog_bytes", queue.peak_backlog_bytes).done();
}

Json handler_json(const RankedHandler& handler) {
  const MessageFigures& message = *handler.message;
  Object object;
  object.set("pool", handler.pool->number).set("actor_type", handler.type->name).set("message", message.name);
  object.number("share", handler.share).time("warp_seconds", message.warp_time);
  object.set("handled", message.handled).set("failures", message.failures).number("mean_backlog", handler.mean_backlog);
  object.number("active_lanes", message.active_lanes()).number("divergence", message.divergence());
  return object.set("handler_time", histogram_json(message.handler_time))
      .set("wait", histogram_json(message.wait))
      .set("queue", queue_json(message.queue))
      .done();
}

template <class Figures>
Object processor_object(unsigned number, const Figures& figures) {
  Object object;
  object.set("number", number).time("busy_seconds", figures.busy).time("polling_seconds", figures.polling);
  object.time("warp_seconds", figures.warp_time);
  return object;
}

Json work_json(const Analysis& analysis, const WorkFigures& work) {
  const auto [bytes, flops, half] = analysis.rates_of(work);
  Object object;
  object.set("operations", work.operations).time("seconds", work.time);
  object.set("bytes", work.bytes)
      .number("bytes_per_second", bytes.per_second)
      .number("bytes_share_of_peak", bytes.share_of_peak);
  object.set("flops", work.flops)
      .number("flops_per_second", flops.per_second)
      .number("flops_share_of_peak", flops.share_of_peak);
  object.set("half_flops", work.half_flops).number("half_flops_per_second", half.per_second);
  return object.number("half_flops_share_of_peak", half.share_of_peak).done();
}

Json pool_json(const Analysis& analysis, const PoolFigures& pool) {
  Object object;
  object.set("number", pool.number).set("name", pool.name).set("leases", pool.leases).set("wakes", pool.wakes);
  object.set("overflows", pool.overflows).set("backlog_bytes", pool.backlog_bytes);
  object.set("peak_backlog_bytes", pool.peak_backlog_bytes).number("occupancy", analysis.occupancy_of(pool));
  object.set("types", list(pool.types, [](const ActorTypeFigures& type) {
               return Object()
                   .set("name", type.name)
                   .set("restarts", type.restarts)
                   .set("dead_letters", type.dead_letters)
                   .set("queue", queue_json(type.queue))
                   .done();
             }));
  object.set("processors", list(pool.processors,
                                [](const ProcessorFigures& one) { return processor_object(one.number, one).done(); }));
  return object.set("work", pool.work ? work_json(analysis, *pool.work) : Json()).done();
}

Json dispatch_json(const DispatchFigures& all) {
  Object object;
  object.set("submissions", all.submissions).set("dispatches", all.dispatches);
  object.number("device_seconds", all.device_time ? seconds(*all.device_time) : Number());
  object.set("bytes_uploaded", all.bytes_uploaded).set("bytes_read_back", all.bytes_read_back);
  object.set("pipeline_hits", all.pipeline_hits).set("pipeline_misses", all.pipeline_misses);
  object.set("segments", all.segments).set("memory_bytes", all.memory_bytes);
  return object.set("memory_limit", all.memory_limit).done();
}

Json figure_json(const Figure& figure) {
  return Object().number("value", figure.value).set("source", figure.source).done();
}

Json kernel_json(const KernelProfile& kernel) {
  Object object;
  object.set("name", kernel.name).set("launches", kernel.launches).set("grid", kernel.grid).set("block", kernel.block);
  for (const KernelFigure& figure : kKernelFigures) object.set(figure.key, figure_json(kernel.*figure.member));
  return object.done();
}

Json profile_json(const WorkProfile& profile) {
  Object object;
  object.set("name", profile.name).set("wall_seconds", figure_json(profile.wall_seconds));
  return object.set("gpu_seconds", figure_json(profile.gpu_seconds))
      .set("kernels", list(profile.kernels, kernel_json))
      .done();
}

Json peaks_json(const Peaks& peaks) {
  Object object;
  object.number("bytes_per_second", peaks.bytes_per_second).number("flops_per_second", peaks.flops_per_second);
  object.number("half_flops_per_second", peaks.half_flops_per_second).set("processors", peaks.processors);
  return object.set("warps_per_processor", peaks.warps_per_processor)
      .set("lanes_per_warp", peaks.lanes_per_warp)
      .done();
}

std::string dumped(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string json_of(const Analysis& analysis) {
  const Snapshot& snapshot = analysis.snapshot;
  Object report;
  report.set("format_version", kFormatVersion).set("findings", list(analysis.findings, finding_json));
  report.set("handlers", list(analysis.handlers, handler_json)).set("exactness", kExactness);
  report.set("device", snapshot.device).set("peaks", peaks_json(snapshot.peaks));
  report.time("began_seconds", snapshot.began).time("duration_seconds", analysis.duration);
  report.set("hottest", list(hottest_of(snapshot), [&](const HotActor& actor) {
               Object object;
               object.set("actor", address_of(actor.actor)).set("actor_type", actor.type).set("pool", actor.pool);
               return object.set("handled", actor.handled)
                   .time("seconds", actor.time)
                   .number("share", analysis.share_of(actor))
                   .done();
             }));
  report.set("pools", list(snapshot.pools, [&](const PoolFigures& pool) { return pool_json(analysis, pool); }));
  report.set("processors", list(analysis.processors, [&](const auto& entry) {
               Object object = processor_object(entry.first, entry.second);
               return object.time("idle_seconds", entry.second.idle)
                   .number("occupancy", entry.second.occupancy(snapshot.peaks))
                   .done();
             }));
  if (snapshot.dispatches) report.set("webgpu", dispatch_json(*snapshot.dispatches));
  Object dead_letters;
  for (const auto& [reason, count] : snapshot.dead_letters_by_reason) dead_letters.set(name_of(reason).c_str(), count);
  report.set("dead_letters", dead_letters.done()).set("profiles", list(snapshot.profiles, profile_json));
  return dumped(report.done(), 1) + "\n";
}

std::string json_string(const std::string& text) { return dumped(text, -1); }

}  // namespace troupe::detail::report

std::string troupe::to_json(const Snapshot& snapshot) {
  return detail::report::json_of(detail::report::Analysis(snapshot));
}
