#include <troupe/actors/profiler/snapshot.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

#include <troupe/core/error.hpp>

namespace troupe {
namespace {

/// The counters of a running pool are not read at one moment, so a difference must not fall below zero.
template <class T>
void take(T& from, T earlier) {
  from -= std::min(from, earlier);
}

void take(Histogram& from, const Histogram& earlier) {
  for (std::size_t i = 0; i < from.buckets.size(); ++i) take(from.buckets[i], earlier.buckets[i]);
  take(from.sum, earlier.sum);
}

void take(MessageFigures::Runs& from, const MessageFigures::Runs& earlier) {
  take(from.runs, earlier.runs);
  take(from.lanes, earlier.lanes);
  take(from.time, earlier.time);
}

void take(MessageFigures& from, const MessageFigures& earlier) {
  take(from.handled, earlier.handled);
  take(from.failures, earlier.failures);
  take(from.handler_time, earlier.handler_time);
  take(from.wait, earlier.wait);
  take(from.warp_time, earlier.warp_time);
  take(from.alone, earlier.alone);
  take(from.together, earlier.together);
  take(from.queue.overflows, earlier.queue.overflows);
}

/// Types and messages are only ever added at the end.
void take(ActorTypeFigures& from, const ActorTypeFigures& earlier) {
  take(from.restarts, earlier.restarts);
  take(from.dead_letters, earlier.dead_letters);
  take(from.queue.overflows, earlier.queue.overflows);
  for (std::size_t i = 0; i < std::min(from.messages.size(), earlier.messages.size()); ++i)
    take(from.messages[i], earlier.messages[i]);
}

void take(PoolFigures& from, const PoolFigures& earlier) {
  take(from.leases, earlier.leases);
  take(from.wakes, earlier.wakes);
  take(from.overflows, earlier.overflows);
  for (std::size_t i = 0; i < std::min(from.types.size(), earlier.types.size()); ++i)
    take(from.types[i], earlier.types[i]);
  for (const ProcessorFigures& before : earlier.processors) {
    const auto found = std::ranges::find(from.processors, before.number, &ProcessorFigures::number);
    if (found == from.processors.end()) continue;
    take(found->busy, before.busy);
    take(found->polling, before.polling);
    take(found->warp_time, before.warp_time);
  }
  if (!from.work || !earlier.work) return;
  take(from.work->operations, earlier.work->operations);
  take(from.work->bytes, earlier.work->bytes);
  take(from.work->flops, earlier.work->flops);
  take(from.work->half_flops, earlier.work->half_flops);
  take(from.work->time, earlier.work->time);
}

void take(DispatchFigures& from, const DispatchFigures& earlier) {
  for (const auto count :
       {&DispatchFigures::submissions, &DispatchFigures::dispatches, &DispatchFigures::bytes_uploaded,
        &DispatchFigures::bytes_read_back, &DispatchFigures::pipeline_hits, &DispatchFigures::pipeline_misses})
    take(from.*count, earlier.*count);
  if (from.device_time && earlier.device_time) take(*from.device_time, *earlier.device_time);
}

double mean_ns(const MessageFigures::Runs& runs) {
  return static_cast<double>(runs.time.count()) / static_cast<double>(runs.runs);
}

}  // namespace

std::uint64_t Histogram::count() const { return std::reduce(buckets.begin(), buckets.end()); }

Duration Histogram::mean() const { return count() == 0 ? Duration() : sum / static_cast<Duration::rep>(count()); }

Duration Histogram::quantile(double share) const {
  if (std::isnan(share) || share < 0 || share > 1)
    detail::fail(Error::invalid_argument, "a quantile's share must be from 0 to 1");
  const double wanted = share * static_cast<double>(count());
  std::uint64_t before = 0;
  for (int i = 0; const std::uint64_t bucket : buckets) {
    if (bucket != 0 && static_cast<double>(before + bucket) >= wanted) {
      const double within = (wanted - static_cast<double>(before)) / static_cast<double>(bucket);
      return Duration(i == 0 ? 0 : std::llround(std::ldexp(1 + within, i - 1)));
    }
    before += bucket;
    ++i;
  }
  return {};
}

std::optional<double> MessageFigures::active_lanes() const {
  if (alone.runs + together.runs == 0) return std::nullopt;
  return static_cast<double>(alone.lanes + together.lanes) / static_cast<double>(alone.runs + together.runs);
}

std::optional<double> MessageFigures::divergence() const {
  constexpr std::uint64_t kFewRuns = 16;
  if (alone.runs < kFewRuns || together.runs < kFewRuns || alone.time == Duration()) return std::nullopt;
  return std::max(1.0, mean_ns(together) / mean_ns(alone));
}

Snapshot operator-(Snapshot later, const Snapshot& earlier) {
  if (later.ended < earlier.ended)
    detail::fail(Error::invalid_argument, "subtract the earlier snapshot from the later");
  later.began = earlier.ended;
  for (const PoolFigures& before : earlier.pools) {
    const auto found = std::ranges::find(later.pools, before.number, &PoolFigures::number);
    if (found != later.pools.end()) take(*found, before);
  }
  if (later.dispatches && earlier.dispatches) take(*later.dispatches, *earlier.dispatches);
  for (const HotActor& before : earlier.hottest) {
    const auto found = std::ranges::find(later.hottest, before.actor, &HotActor::actor);
    // An actor that has lost its place in the table and won it back has counted afresh.
    if (found == later.hottest.end() || found->handled < before.handled) continue;
    take(found->handled, before.handled);
    take(found->time, before.time);
  }
  std::erase_if(later.hottest, [](const HotActor& actor) { return actor.handled == 0; });
  std::ranges::sort(later.hottest, std::greater(), &HotActor::time);
  for (const auto& [reason, count] : earlier.dead_letters_by_reason) take(later.dead_letters_by_reason[reason], count);
  std::erase_if(later.dead_letters_by_reason, [](const auto& entry) { return entry.second == 0; });
  return later;
}

}  // namespace troupe
