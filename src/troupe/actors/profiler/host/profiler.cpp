#include <troupe/actors/profiler/profiler.hpp>

#include <troupe/actors/profiler/host/assembling.hpp>
#include <troupe/actors/profiler/work/profiling.hpp>

namespace troupe {
namespace detail::profiler {

/// How long the start and the end of a trace wait for a handler that holds up its lease.
constexpr Duration kLeasePatience = std::chrono::seconds(1);

struct Office {
  explicit Office(const std::shared_ptr<Hub>& hub) : surveys(hub) {}

  Surveys surveys;
  std::mutex tracing;
  std::optional<ClockPair> trace_began;
  std::mutex keeping;
  std::map<std::string, WorkProfile> profiles;
};

}  // namespace detail::profiler

Profiler::Profiler(Runtime& runtime)
    : office_(std::make_unique<detail::profiler::Office>(detail::Access::hub(runtime))) {}

Profiler::~Profiler() {
  if (office_->trace_began) office_->surveys.hub().stop_trace(detail::Clock::now());
}

Snapshot Profiler::snapshot() {
  Snapshot snapshot = office_->surveys.snapshot();
  const std::scoped_lock lock(office_->keeping);
  for (const auto& [name, profile] : office_->profiles) snapshot.profiles.push_back(profile);
  return snapshot;
}

void Profiler::start_trace(const TraceOptions& options) {
  detail::Hub& hub = office_->surveys.hub();
  const std::scoped_lock lock(office_->tracing);
  const detail::profiler::ClockPair clocks = office_->surveys.compare_clocks();
  if (!hub.start_trace(options.max_events, clocks.device - clocks.host))
    detail::fail(Error::invalid_argument, "start_trace: a trace is on already");
  office_->trace_began = clocks;
  const auto deadline = detail::deadline_after(detail::profiler::kLeasePatience);
  for (detail::LivePool* pool : hub.pools()) pool->await_this_lease(deadline);
}

Trace Profiler::stop_trace() {
  detail::Hub& hub = office_->surveys.hub();
  detail::check(detail::in_handler ? Error::would_deadlock : Error::none, "stop_trace");
  const std::scoped_lock lock(office_->tracing);
  if (!office_->trace_began) detail::fail(Error::invalid_argument, "stop_trace: no trace is on");
  const detail::profiler::ClockPair first = *office_->trace_began;
  office_->trace_began.reset();
  const detail::Recording recording = hub.stop_trace(detail::deadline_after(detail::profiler::kLeasePatience));
  // The trace of a runtime that has failed is the one most wanted, so it does without the second comparison.
  const Duration now = hub.arena.now();
  detail::profiler::ClockPair last{now, now + (first.device - first.host)};
  try {
    last = office_->surveys.compare_clocks();
  } catch (const Exception&) {  // NOLINT(bugprone-empty-catch): see above
  }
  return detail::profiler::assemble(hub, recording, first, last, office_->surveys.own_pool());
}

WorkProfile Profiler::profile(const std::string& name, const std::function<void()>& work,
                              const ProfileOptions& options) {
  detail::profiler::Surveys& surveys = office_->surveys;
  WorkProfile found =
      detail::profiler::profile_work(surveys.hub(), name, work, options, [&] { return surveys.snapshot(); });
  const std::scoped_lock lock(office_->keeping);
  return office_->profiles[name] = std::move(found);
}

Ref<ProfilerActor> Profiler::actor() {
  return detail::Access::make<Ref<ProfilerActor>>(detail::Access::inner(office_->surveys.surveyor()));
}

}  // namespace troupe
