// The report in Prometheus's text exposition format.
#include <spdlog/fmt/fmt.h>

#include <set>

#include <troupe/actors/profiler/report/analysis.hpp>
#include <troupe/actors/profiler/report/names.hpp>
#include <troupe/actors/profiler/reports.hpp>

namespace troupe::detail::report {
namespace {

/// Gathers samples by metric, since the format wants those of one metric together.
class Exposition {
 public:
  /// The labels of something within `outer`. If they are taken, the name gets a number, so that series stay apart.
  std::string labels(const std::string& outer, std::string_view key, std::string_view name) {
    std::string start = fmt::format("{}{}{}=\"", outer, outer.empty() ? "" : ",", key);
    for (const char byte : printable(name, 256)) {
      if (byte == '\\' || byte == '"') start += '\\';
      start += byte;
    }
    std::string all = start + '"';
    for (int repeat = 2; !taken_.insert(all).second; ++repeat) all = fmt::format("{} #{}\"", start, repeat);
    return all;
  }

  template <class Value>
  void counter(std::string_view name, const char* help, const std::string& labels, Value value) {
    add(family(name, "counter", help), name, labels, fmt::to_string(value));
  }

  void gauge(std::string_view name, const char* help, const std::string& labels, Number value) {
    if (value && if_finite(value)) add(family(name, "gauge", help), name, labels, fmt::to_string(*value));
  }

  void histogram(const std::string& name, const char* help, const std::string& labels, const Histogram& times) {
    std::string& text = family(name, "histogram", help);
    std::uint64_t count = 0;
    for (std::size_t i = 0; i < times.buckets.size(); ++i) {
      count += times.buckets[i];
      const std::string bound = i + 1 == times.buckets.size() ? "+Inf" : fmt::to_string(seconds(Duration(1LL << i)));
      add(text, name + "_bucket", fmt::format("{},le=\"{}\"", labels, bound), fmt::to_string(count));
    }
    add(text, name + "_sum", labels, fmt::to_string(seconds(times.sum)));
    add(text, name + "_count", labels, fmt::to_string(count));
  }

  [[nodiscard]] std::string text() const {
    std::string all;
    for (const auto& [name, samples] : families_) all += samples;
    return all;
  }

 private:
  std::string& family(std::string_view name, const char* type, const char* help) {
    std::string& samples = families_[std::string(name)];
    if (samples.empty()) samples = fmt::format("# HELP troupe_{0} {1}\n# TYPE troupe_{0} {2}\n", name, help, type);
    return samples;
  }

  static void add(std::string& samples, std::string_view name, const std::string& labels, const std::string& value) {
    samples += fmt::format("troupe_{}{} {}\n", name, labels.empty() ? "" : "{" + labels + "}", value);
  }

  std::set<std::string> taken_;
  std::map<std::string, std::string> families_;
};

void expose_queue(Exposition& out, const std::string& prefix, const std::string& labels, const QueueFigures& queue) {
  out.counter(prefix + "overflows_total", "Its part of the pool's overflows. Sampled.", labels, queue.overflows);
  out.gauge(prefix + "backlog_bytes", "Its part of the pool's backlog. Sampled.", labels,
            static_cast<double>(queue.backlog_bytes));
  out.gauge(prefix + "peak_backlog_bytes", "The most since the pool started.", labels,
            static_cast<double>(queue.peak_backlog_bytes));
}

void expose_type(Exposition& out, const std::string& pool, const ActorTypeFigures& type) {
  const std::string outer = out.labels(pool, "actor_type", type.name);
  out.counter("restarts_total", "Restarts of actors. Exact.", outer, type.restarts);
  out.counter("actor_dead_letters_total", "Dead letters to actors of a type. Exact.", outer, type.dead_letters);
  expose_queue(out, "actor_", outer, type.queue);
  for (const MessageFigures& message : type.messages) {
    const std::string labels = out.labels(outer, "message", message.name);
    out.counter("messages_total", "Messages handled. Exact.", labels, message.handled);
    out.counter("failures_total", "Failures of a handler. Exact.", labels, message.failures);
    out.counter("handler_warp_seconds_total", "Time for which a handler held a warp. Sampled.", labels,
                seconds(message.warp_time));
    out.histogram("handler_seconds", "Time of a message in its handler. Sampled.", labels, message.handler_time);
    out.histogram("wait_seconds", "Time of a message in the inbox. Sampled.", labels, message.wait);
    out.gauge("handler_active_lanes", "Lanes that begin a handler together. Sampled.", labels, message.active_lanes());
    out.gauge("handler_divergence_ratio", "Time beside other lanes over time alone. Sampled.", labels,
              message.divergence());
    expose_queue(out, "handler_", labels, message.queue);
  }
}

void expose_pool(Exposition& out, const Analysis& analysis, const PoolFigures& pool) {
  const std::string labels = out.labels(fmt::format("pool_number=\"{}\"", pool.number), "pool", pool.name);
  out.counter("leases_total", "Leases of a pool. Exact.", labels, pool.leases);
  out.counter("wakes_total", "Wakes of a pool. Exact.", labels, pool.wakes);
  out.counter("overflows_total", "Inbox pages that filled before their reader came. Exact.", labels, pool.overflows);
  out.gauge("backlog_bytes", "Queued bytes, to the nearest page.", labels, static_cast<double>(pool.backlog_bytes));
  out.gauge("peak_backlog_bytes", "The most since the pool started.", labels,
            static_cast<double>(pool.peak_backlog_bytes));
  out.gauge("warp_occupancy_ratio", "Share of the warps at work while resident. Sampled.", labels,
            analysis.occupancy_of(pool));
  for (const ActorTypeFigures& type : pool.types) expose_type(out, labels, type);
  if (!pool.work) return;
  out.counter("work_operations_total", "Storage or tensor operations. Exact.", labels, pool.work->operations);
  out.counter("work_bytes_total", "Bytes of their operands.", labels, pool.work->bytes);
  out.counter("work_flops_total", "Their arithmetic in F32.", labels, pool.work->flops);
  out.counter("work_half_flops_total", "Their arithmetic in products of 16 bits.", labels, pool.work->half_flops);
  out.counter("work_seconds_total", "Time at that work.", labels, seconds(pool.work->time));
}

void expose_device(Exposition& out, const Analysis& analysis) {
  const Peaks& peaks = analysis.snapshot.peaks;
  out.gauge("device_info", "The device.", out.labels("", "device", analysis.snapshot.device), 1);
  out.gauge("peak_bytes_per_second", "The bandwidth of the device's memory.", "", peaks.bytes_per_second);
  out.gauge("peak_flops_per_second", "The device's peak in F32.", "", peaks.flops_per_second);
  out.gauge("peak_half_flops_per_second", "The device's peak in products of 16 bits.", "", peaks.half_flops_per_second);
  // Idle time is a difference, which may fall a little between scrapes, so it is left to the query.
  out.counter("elapsed_seconds_total", "The time that these figures cover.", "", seconds(analysis.duration));
  for (const auto& [number, load] : analysis.processors) {
    const std::string labels = fmt::format("processor=\"{}\"", number);
    out.counter("processor_busy_seconds_total", "Time with a warp at work.", labels, seconds(load.busy));
    out.counter("processor_polling_seconds_total", "Time with a pool and no work.", labels, seconds(load.polling));
    out.counter("processor_warp_seconds_total", "Time at work, summed over the warps.", labels,
                seconds(load.warp_time));
  }
}

void expose_dispatches(Exposition& out, const DispatchFigures& all) {
  out.counter("webgpu_submissions_total", "Submissions to the queue. Exact.", "", all.submissions);
  out.counter("webgpu_dispatches_total", "Dispatches in them. Exact.", "", all.dispatches);
  out.counter("webgpu_uploaded_bytes_total", "Bytes of buffers sent to the GPU. Exact.", "", all.bytes_uploaded);
  out.counter("webgpu_read_back_bytes_total", "Bytes of buffers read from it. Exact.", "", all.bytes_read_back);
  out.counter("webgpu_pipeline_hits_total", "Pipelines found in the cache. Exact.", "", all.pipeline_hits);
  out.counter("webgpu_pipeline_misses_total", "Pipelines compiled. Exact.", "", all.pipeline_misses);
  out.gauge("webgpu_memory_bytes", "The arena's segments on the GPU.", "", static_cast<double>(all.memory_bytes));
  if (all.device_time)
    out.counter("webgpu_device_seconds_total", "Time of the dispatches, by timestamps.", "", seconds(*all.device_time));
}

void expose_profile(Exposition& out, const WorkProfile& profile) {
  const std::string outer = out.labels("", "profile", profile.name);
  out.gauge("profile_wall_seconds", "Wall time of profiled work.", outer, profile.wall_seconds.value);
  out.gauge("profile_gpu_seconds", "GPU time of profiled work.", outer, profile.gpu_seconds.value);
  for (const KernelProfile& kernel : profile.kernels) {
    const std::string labels = out.labels(outer, "kernel", kernel.name);
    for (const KernelFigure& figure : kKernelFigures) {
      const Figure& measured = kernel.*figure.member;
      std::string name = std::string("kernel_") + figure.key;
      const bool percent = figure.unit == KernelFigure::Unit::percent;
      if (percent) name = name.substr(0, name.rfind('_')) + "_ratio";
      out.gauge(name, figure.title, labels, ratio(measured.value, percent ? 100 : 1));
    }
  }
}

std::string prometheus_of(const Analysis& analysis) {
  const Snapshot& snapshot = analysis.snapshot;
  Exposition out;
  expose_device(out, analysis);
  if (snapshot.dispatches) expose_dispatches(out, *snapshot.dispatches);
  for (const PoolFigures& pool : snapshot.pools) expose_pool(out, analysis, pool);
  for (const auto& [reason, count] : snapshot.dead_letters_by_reason)
    out.counter("dead_letters_total", "Dead letters. Exact.", out.labels("", "reason", name_of(reason)), count);
  for (const HotActor& actor : hottest_of(snapshot)) {
    const std::string labels =
        out.labels(fmt::format("actor=\"{}\"", address_of(actor.actor)), "actor_type", actor.type);
    out.gauge("hot_actor_seconds", "Time of one of the hottest actors. Sampled.", labels, seconds(actor.time));
  }
  for (const WorkProfile& profile : snapshot.profiles) expose_profile(out, profile);

  // The dash keeps a name such as HELP from being the comment's first word.
  std::string opening;
  for (const Finding& finding : analysis.findings) opening += "# - " + finding.text + "\n";
  return opening + out.text();
}

}  // namespace
}  // namespace troupe::detail::report

std::string troupe::to_prometheus(const Snapshot& snapshot) {
  return detail::report::prometheus_of(detail::report::Analysis(snapshot));
}
