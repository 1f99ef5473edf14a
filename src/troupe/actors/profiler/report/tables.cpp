#include <troupe/actors/profiler/report/tables.hpp>

#include <spdlog/fmt/fmt.h>

#include <troupe/actors/profiler/report/names.hpp>

namespace troupe::detail::report {
namespace {

std::string show_bytes(std::uint64_t bytes) { return show_amount(static_cast<double>(bytes), "B"); }

std::string show_quantile(const Histogram& times, double share) {
  return times.count() == 0 ? show_seconds({}) : show_time(times.quantile(share));
}

std::string show_mean(const Histogram& times) {
  return times.count() == 0 ? show_seconds({}) : show_time(times.mean());
}

std::string show_figure(Number value, KernelFigure::Unit unit) {
  switch (unit) {
    case KernelFigure::Unit::time: return show_seconds(value);
    case KernelFigure::Unit::bytes: return show_amount(value, "B");
    case KernelFigure::Unit::percent: return show_share(ratio(value, 100));
    case KernelFigure::Unit::bandwidth: return show_amount(value, "B/s");
    case KernelFigure::Unit::count: break;
  }
  return show_number(value);
}

Table::Row figure_row(const char* title, const Figure& figure, KernelFigure::Unit unit) {
  return {title, show_figure(if_finite(figure.value), unit), printable(figure.source, 400)};
}

std::string show_shape(const std::array<std::uint32_t, 3>& shape) {
  return fmt::format("{}×{}×{}", shape[0], shape[1], shape[2]);
}

}  // namespace

Table ranking_table(const Analysis& analysis) {
  Table table{
      "Where the time went", "tnnn", {"Handler", "Share", analysis.on_gpu() ? "Warp time" : "Thread time", "Messages"}};
  const auto add = [&](const std::string& label, Duration time, std::uint64_t handled) {
    table.rows.push_back(
        {label, show_share(ratio(seconds(time), seconds(analysis.warp_time))), show_time(time), show_count(handled)});
  };
  Duration rest_time{};
  std::uint64_t rest_handled = 0;
  for (const RankedHandler& handler : analysis.handlers) {
    if (table.rows.size() < kRanked) {
      add(handler.label, handler.message->warp_time, handler.message->handled);
    } else {
      rest_time += handler.message->warp_time;
      rest_handled += handler.message->handled;
    }
  }
  if (analysis.handlers.size() > kRanked)
    add(show_count(analysis.handlers.size() - kRanked, "other"), rest_time, rest_handled);
  return table;
}

Table handler_table(const Analysis& analysis) {
  Table table{"Handlers",
              "tnnnnnnnnnn",
              {"Handler", "Messages", "Failures", "Mean", "p50", "p99", "Mean wait", "p99 wait", "Backlog", "Lanes",
               "Divergence"}};
  for (const RankedHandler& handler : analysis.handlers) {
    const MessageFigures& message = *handler.message;
    table.rows.push_back({handler.label, show_count(message.handled), show_count(message.failures),
                          show_mean(message.handler_time), show_quantile(message.handler_time, 0.5),
                          show_quantile(message.handler_time, 0.99), show_mean(message.wait),
                          show_quantile(message.wait, 0.99), show_number(handler.mean_backlog),
                          show_number(message.active_lanes()), show_number(message.divergence())});
  }
  return table;
}

Table hottest_table(const Analysis& analysis) {
  Table table{"Hottest actors", "tnnnnn", {"Actor", "Share", "Time", "Of the duration", "Messages", "Pool"}};
  for (const HotActor& actor : hottest_of(analysis.snapshot)) {
    table.rows.push_back({printable(actor.type) + " " + address_of(actor.actor), show_share(analysis.share_of(actor)),
                          show_time(actor.time), show_share(ratio(seconds(actor.time), seconds(analysis.duration))),
                          show_count(actor.handled), fmt::format("#{}", actor.pool)});
  }
  return table;
}

Table pool_table(const Analysis& analysis) {
  Table table{"Pools",
              "tnnnnnnnnn",
              {"Pool", analysis.on_gpu() ? "SMs" : "Threads", "Busy", "Polling", "Occupancy", "Leases", "Wakes",
               "Overflows", "Backlog", "Peak backlog"}};
  for (const PoolFigures& pool : analysis.snapshot.pools) {
    const Load load = analysis.load_of(pool);
    table.rows.push_back({label_of(pool), show_count(pool.processors.size()), show_share(load.share(load.busy)),
                          show_share(load.share(load.polling)), show_share(analysis.occupancy_of(pool)),
                          show_count(pool.leases), show_count(pool.wakes), show_count(pool.overflows),
                          show_bytes(pool.backlog_bytes), show_bytes(pool.peak_backlog_bytes)});
  }
  return table;
}

Table processor_table(const Analysis& analysis) {
  Table table{analysis.on_gpu() ? "SMs" : "Threads", "tnnnn", {"Number", "Busy", "Polling", "Idle", "Occupancy"}};
  const auto add = [&](const std::string& label, const Load& load) {
    table.rows.push_back({label, show_share(load.share(load.busy)), show_share(load.share(load.polling)),
                          show_share(load.share(load.idle)), show_share(load.occupancy(analysis.snapshot.peaks))});
  };
  if (!analysis.processors.empty()) add("all", analysis.device);
  for (const auto& [number, load] : analysis.processors) add(std::to_string(number), load);
  return table;
}

Table work_table(const Analysis& analysis) {
  Table table{"Storage and tensor work",
              "tnnnnnnnnn",
              {"Pool", "Operations", "Time", "Bytes", "Bandwidth", "Of peak", "F32", "Of peak", "16-bit", "Of peak"}};
  for (const PoolFigures& pool : analysis.snapshot.pools) {
    if (!pool.work) continue;
    const auto [bytes, flops, half] = analysis.rates_of(*pool.work);
    table.rows.push_back(
        {label_of(pool), show_count(pool.work->operations), show_time(pool.work->time), show_bytes(pool.work->bytes),
         show_amount(bytes.per_second, "B/s"), show_share(bytes.share_of_peak), show_amount(flops.per_second, "FLOP/s"),
         show_share(flops.share_of_peak), show_amount(half.per_second, "FLOP/s"), show_share(half.share_of_peak)});
  }
  return table;
}

Table dispatch_table(const Analysis& analysis) {
  Table table{"WebGPU",
              "nnnnnnnnn",
              {"Submissions", "Dispatches", "Their time", "Uploaded", "Read back", "Pipeline hits", "Misses", "Memory",
               "Its limit"}};
  if (const std::optional<DispatchFigures>& all = analysis.snapshot.dispatches) {
    table.rows.push_back({show_count(all->submissions), show_count(all->dispatches),
                          all->device_time ? show_time(*all->device_time) : show_seconds({}),
                          show_bytes(all->bytes_uploaded), show_bytes(all->bytes_read_back),
                          show_count(all->pipeline_hits), show_count(all->pipeline_misses),
                          show_bytes(all->memory_bytes), show_bytes(all->memory_limit)});
  }
  return table;
}

Table queue_table(const Analysis& analysis) {
  Table table{"Backlogs", "tttnnn", {"Actor type", "Message", "Pool", "Overflows", "Backlog", "Peak backlog"}};
  for (const PoolFigures& pool : analysis.snapshot.pools) {
    for (const ActorTypeFigures& type : pool.types) {
      const auto add = [&](const std::string& message, const QueueFigures& queue) {
        if (queue.peak_backlog_bytes == 0) return;
        table.rows.push_back({printable(type.name), message, label_of(pool), show_count(queue.overflows),
                              show_bytes(queue.backlog_bytes), show_bytes(queue.peak_backlog_bytes)});
      };
      add("(all)", type.queue);
      for (const MessageFigures& message : type.messages) add(printable(message.name), message.queue);
    }
  }
  return table;
}

Table trouble_table(const Analysis& analysis) {
  Table table{"Restarts and dead letters", "ttnn", {"Actor type", "Pool", "Restarts", "Dead letters"}};
  for (const PoolFigures& pool : analysis.snapshot.pools) {
    for (const ActorTypeFigures& type : pool.types) {
      if (type.restarts == 0 && type.dead_letters == 0) continue;
      table.rows.push_back(
          {printable(type.name), label_of(pool), show_count(type.restarts), show_count(type.dead_letters)});
    }
  }
  return table;
}

Table dead_letter_table(const Analysis& analysis) {
  Table table{"Dead letters by reason", "tn", {"Reason", "Messages"}};
  for (const auto& [reason, count] : analysis.snapshot.dead_letters_by_reason)
    table.rows.push_back({name_of(reason), show_count(count)});
  return table;
}

std::vector<Table> profile_tables(const Analysis& analysis) {
  const Table::Row head{"Figure", "Value", "Source, or why it is absent"};
  std::vector<Table> tables;
  for (const WorkProfile& profile : analysis.snapshot.profiles) {
    tables.push_back({"Profile " + printable(profile.name),
                      "tnt",
                      head,
                      {figure_row("Wall time", profile.wall_seconds, KernelFigure::Unit::time),
                       figure_row("GPU time", profile.gpu_seconds, KernelFigure::Unit::time)}});
    for (const KernelProfile& kernel : profile.kernels) {
      Table table{fmt::format("Kernel {} of {}: grid {}, block {}, launched {}", printable(kernel.name, 160),
                              printable(profile.name), show_shape(kernel.grid), show_shape(kernel.block),
                              show_count(kernel.launches, "time")),
                  "tnt", head};
      for (const KernelFigure& figure : kKernelFigures)
        table.rows.push_back(figure_row(figure.title, kernel.*figure.member, figure.unit));
      tables.push_back(std::move(table));
    }
  }
  return tables;
}

}  // namespace troupe::detail::report
