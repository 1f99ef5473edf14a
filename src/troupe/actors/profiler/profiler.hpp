// The host's side of the profiler actor.
#pragma once

#include <functional>
#include <memory>

#include <troupe/actors/profiler/snapshot.hpp>
#include <troupe/actors/profiler/trace.hpp>
#include <troupe/actors/profiler/vitals.hpp>
#include <troupe/core/runtime.hpp>

namespace troupe {
namespace detail::profiler {
struct Office;
}

/// Reads what a runtime counts. It starts a pool of one processor, which lasts as long as the runtime, so make one and
/// keep it. Any thread may call it, but not a handler. It throws as `Runtime` does.
class Profiler {
 public:
  explicit Profiler(Runtime& runtime);
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;
  /// Ends a trace that it has started.
  ~Profiler();

  /// All since the runtime started, but for the profiler's own pool. It stops nothing, and waits for the leases under
  /// way to end, or for 50 ms if a handler holds one up.
  [[nodiscard]] Snapshot snapshot();

  /// What is sent after it returns is in the trace. Throws `invalid_argument` if the runtime has one on already.
  void start_trace(const TraceOptions& options = {});
  /// Throws `invalid_argument` unless this profiler has started one.
  [[nodiscard]] Trace stop_trace();

  /// Calls `work`, which launches kernels and waits for them, or asks actors, and tells what the GPU has done
  /// meanwhile. To read hardware counters it parks all pools and calls `work` again, unless the options forbid that or
  /// `work` uses actors. Later snapshots have the result too.
  WorkProfile profile(const std::string& name, const std::function<void()>& work, const ProfileOptions& options = {});

  /// For actors to ask.
  [[nodiscard]] Ref<ProfilerActor> actor();

 private:
  std::unique_ptr<detail::profiler::Office> office_;
};

}  // namespace troupe
