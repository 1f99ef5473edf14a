#include <troupe/actors/profiler/report/analysis.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <set>
#include <tuple>

#include <troupe/actors/profiler/report/names.hpp>

namespace troupe::detail::report {
namespace {

bool is_host(const PoolFigures& pool) { return pool.name == "host"; }

template <class Figures>
void add_times(Load& load, const Figures& figures) {
  load.busy += figures.busy;
  load.polling += figures.polling;
  load.warp_time += figures.warp_time;
}

/// The counters are not read at one moment, so they can add up to a little more than the duration.
void set_idle(Load& load, Duration whole) { load.idle = std::max(Duration(), whole - load.busy - load.polling); }

std::vector<RankedHandler> ranked_handlers(const Snapshot& snapshot) {
  std::vector<RankedHandler> handlers;
  std::map<std::string_view, std::set<const PoolFigures*>> homes;
  for (const PoolFigures& pool : snapshot.pools) {
    for (const ActorTypeFigures& type : pool.types) {
      for (const MessageFigures& message : type.messages) {
        if (message.handled == 0 && message.failures == 0 && message.warp_time == Duration() &&
            message.queue.backlog_bytes == 0)
          continue;
        handlers.push_back({&pool, &type, &message, printable(type.name) + " / " + printable(message.name), {}, {}});
        homes[type.name].insert(&pool);
      }
    }
  }
  for (RankedHandler& handler : handlers)
    if (homes[handler.type->name].size() > 1) handler.label += " in " + label_of(*handler.pool);
  // Ties keep the snapshot's order.
  std::ranges::sort(handlers, {}, [](const RankedHandler& handler) {
    return std::tuple(-handler.message->warp_time, ~handler.message->handled, handler.pool, handler.type,
                      handler.message);
  });
  return handlers;
}

}  // namespace

Number Load::occupancy(const Peaks& peaks) const {
  const Number share = ratio(seconds(warp_time), seconds(busy + polling) * peaks.warps_per_processor);
  return share ? Number(std::min(*share, 1.0)) : share;
}

Analysis::Analysis(const Snapshot& from, const Trace& trace)
    : snapshot(from), duration(std::max(Duration(), from.ended - from.began)), handlers(ranked_handlers(from)) {
  for (const RankedHandler& handler : handlers) {
    warp_time += handler.message->warp_time;
    handler_time += handler.message->handler_time.sum;
  }
  for (RankedHandler& handler : handlers) {
    handler.share = ratio(seconds(handler.message->warp_time), seconds(warp_time));
    handler.mean_backlog = ratio(seconds(handler.message->wait.sum), seconds(duration));
  }
  // The two are sampled apart, and the actors' shares must not come to more than the whole.
  Duration of_hottest{};
  for (const HotActor& actor : snapshot.hottest) of_hottest += actor.time;
  handler_time = std::max(handler_time, of_hottest);

  for (const PoolFigures& pool : snapshot.pools) {
    if (is_host(pool)) continue;
    for (const ProcessorFigures& processor : pool.processors) add_times(processors[processor.number], processor);
  }
  for (unsigned number = 0; processors.size() < snapshot.peaks.processors; ++number) processors.try_emplace(number);
  for (auto& [number, load] : processors) {
    set_idle(load, duration);
    add_times(device, load);
    device.idle += load.idle;
  }
  findings = findings_of(*this, trace);
}

Number Analysis::share_of(const HotActor& actor) const { return ratio(seconds(actor.time), seconds(handler_time)); }

Load Analysis::load_of(const PoolFigures& pool) const {
  Load load;
  for (const ProcessorFigures& processor : pool.processors) add_times(load, processor);
  set_idle(load, duration * std::ssize(pool.processors));
  return load;
}

Number Analysis::occupancy_of(const PoolFigures& pool) const {
  return load_of(pool).occupancy(is_host(pool) ? Peaks() : snapshot.peaks);
}

WorkRates Analysis::rates_of(const WorkFigures& work) const {
  const auto rate = [&](std::uint64_t amount, Number peak) {
    const Number per_second = ratio(static_cast<double>(amount), seconds(work.time));
    return Rate{per_second, ratio(per_second, if_finite(peak))};
  };
  const Peaks& peaks = snapshot.peaks;
  return {rate(work.bytes, peaks.bytes_per_second), rate(work.flops, peaks.flops_per_second),
          rate(work.half_flops, peaks.half_flops_per_second)};
}

std::string label_of(const PoolFigures& pool) { return fmt::format("{} #{}", printable(pool.name), pool.number); }

}  // namespace troupe::detail::report
