// What profiling needs from a device's tools, in words that name no back end.
#pragma once

#include <memory>

#include <troupe/actors/profiler/work_profile.hpp>
#include <troupe/kernels/world.hpp>

namespace troupe::detail::profiler {

/// One launch of a kernel, as it ran.
struct KernelRun {
  std::string name;
  std::array<u32, 3> grid{};
  std::array<u32, 3> block{};
  std::optional<double> seconds{};
  u32 registers = 0;
  u32 shared_bytes = 0;
  Figure theoretical_occupancy_percent{};
  const Link* pool = nullptr;  ///< Whose lease it was, if it was one. Only for comparing.
  std::string obstacle{};      ///< Why its counters cannot be read; empty if nothing is known against it.
};

/// The hardware's counters for one launch.
struct KernelCounts {
  double seconds = 0;
  double active_cycles = 0;
  double occupancy_percent = 0;  ///< Over those cycles.
  double instructions = 0;       ///< A warp's counts once.
  double lanes_per_instruction = 0;
  double memory_bytes = 0;
};

/// A process has at most one at a time.
/// Each function throws `troupe::Exception`, with the call that failed and its result.
class Instrument {
 public:
  /// Switches off whatever is on.
  virtual ~Instrument() = default;

  /// Waits for the kernels that have been launched.
  virtual void await_device() = 0;
  /// No pool may be running.
  virtual void start_recording() = 0;
  /// Every launch so far, in the order in which they were made. No pool may be running.
  virtual std::vector<KernelRun> stop_recording() = 0;

  /// Until `stop_counting`, no pool may run. If this throws, nothing is counting.
  virtual void start_counting(std::size_t launches) = 0;
  /// Stops even if it throws, which it does if other kernels were launched than those recorded.
  virtual std::vector<KernelCounts> stop_counting() = 0;

  /// Has the destructor also take the tools out of the process. No other thread may then be calling the device.
  virtual void detach_at_end() = 0;
};

/// Only in a build with CUPTI's headers.
std::unique_ptr<Instrument> attach_cupti(int device);

}  // namespace troupe::detail::profiler
