#include <troupe/actors/profiler/work/profiling.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <mutex>

#include <troupe/actors/profiler/work/kernel_figures.hpp>
#include <troupe/actors/profiler/work/sitting.hpp>
#include <troupe/core/error.hpp>

namespace troupe::detail::profiler {
namespace {

// Each counted launch takes milliseconds, and the pools are parked for all of them.
constexpr std::size_t kMostCountedLaunches = 1000;

/// The right to the process's one instrument.
class InstrumentTurn {
 public:
  explicit InstrumentTurn(Duration timeout) {
    if (held || in_handler) fail(Error::would_deadlock, "profile, from a handler or from work that is being profiled");
    if (!mutex.try_lock_until(deadline_after(timeout))) fail(Error::timed_out, "profile: another is still under way");
    held = true;
  }
  InstrumentTurn(const InstrumentTurn&) = delete;
  InstrumentTurn& operator=(const InstrumentTurn&) = delete;
  ~InstrumentTurn() {
    held = false;
    mutex.unlock();
  }

 private:
  static inline std::timed_mutex mutex;
  static inline thread_local bool held = false;
};

WorkProfile time_on_host(const std::string& name, const std::function<void()>& work, const std::string& why_no_more) {
  const Clock::time_point began = Clock::now();
  work();
  const std::chrono::duration<double> took = Clock::now() - began;
  return {name, {took.count(), "the host's clock, until the work returned"}, {std::nullopt, why_no_more}, {}};
}

Observed sort_launches(const Hub& hub, std::vector<KernelRun> runs) {
  Observed observed;
  for (const LivePool* pool : hub.pools()) observed.pool_links[pool->number()] = &pool->link();
  for (KernelRun& run : runs) {
    const bool own =
        std::ranges::any_of(observed.pool_links, [&](const auto& pool) { return pool.second == run.pool; });
    (own ? observed.leases : observed.others).push_back(std::move(run));
  }
  return observed;
}

/// It grows with all that the host sends to pools, which includes waiting for quiet and taking a snapshot.
u64 slots_sent(const Hub& hub) {
  u64 slots = 0;
  for (LivePool* pool : hub.pools()) {
    for (const Inlet& inlet : pool->inlets().lanes) slots += inlet.sent();
  }
  return slots;
}

std::string why_not_replayed(const Observed& observed, const ProfileOptions& options, bool used_pools) {
  if (!options.replay) return "hardware counters need a second call, and ProfileOptions::replay is off";
  if (std::ranges::any_of(observed.change.pools, messages_handled_by))
    return "actors handled messages during the work, so it cannot be called again with the pools parked";
  if (used_pools) return "the work sent something to a pool, so it cannot be called again with the pools parked";
  for (const KernelRun& run : observed.others) {
    if (!run.obstacle.empty()) return fmt::format("the work cannot be replayed: {} {}", run.name, run.obstacle);
  }
  if (observed.others.size() > kMostCountedLaunches) {
    return fmt::format("the work made {} launches, and hardware counters are read for at most {}",
                       observed.others.size(), kMostCountedLaunches);
  }
  return {};
}

}  // namespace

WorkProfile profile_with(const Attach& attach, Hub& hub, const std::string& name, const std::function<void()>& work,
                         const ProfileOptions& options, const std::function<Snapshot()>& count) {
  const InstrumentTurn turn(hub.options.timeout);
  const Snapshot before = count();
  Sitting sitting(hub, options.detach);
  const std::string why_unrecorded = sitting.start_recording(attach);
  const u64 sent = slots_sent(hub);
  WorkProfile profile = time_on_host(name, work, why_unrecorded);
  const bool used_pools = slots_sent(hub) != sent;
  if (!why_unrecorded.empty()) return profile;

  std::vector<KernelRun> runs;
  profile.gpu_seconds.source = sitting.stop_recording(runs);
  if (!profile.gpu_seconds.source.empty()) return profile;

  Observed observed = sort_launches(hub, std::move(runs));
  observed.change = count() - before;
  observed.why_uncounted = why_not_replayed(observed, options, used_pools);
  if (observed.why_uncounted.empty() && !observed.others.empty())
    observed.why_uncounted = sitting.count(work, observed.others.size(), observed.counts);
  add_kernel_figures(observed, profile);
  return profile;
}

WorkProfile profile_work(Hub& hub, const std::string& name, const std::function<void()>& work,
                         [[maybe_unused]] const ProfileOptions& options,
                         [[maybe_unused]] const std::function<Snapshot()>& count) {
  if (const std::optional<DispatchFigures> before = hub.arena.backend().dispatch_figures()) {
    WorkProfile profile = time_on_host(name, work, "the adapter has no timestamp queries");
    const std::optional<Duration> after = hub.arena.backend().dispatch_figures().value_or(*before).device_time;
    if (after && before->device_time) {
      profile.gpu_seconds = {std::chrono::duration<double>(*after - *before->device_time).count(),
                             "timestamp queries around all of this runtime's dispatches meanwhile"};
    }
    return profile;
  }
  if (hub.device.backend != "cuda")
    return time_on_host(name, work, fmt::format("the {} back end runs no CUDA kernels", hub.device.backend));
#ifdef TROUPE_WITH_CUPTI
  return profile_with([&] { return attach_cupti(hub.device.index); }, hub, name, work, options, count);
#else
  return time_on_host(name, work, "troupe was built without the headers of CUPTI 13");
#endif
}

}  // namespace troupe::detail::profiler
