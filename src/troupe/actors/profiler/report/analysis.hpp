// What follows from a snapshot. Every form of report draws on this, so that they agree.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include <troupe/actors/profiler/report/units.hpp>
#include <troupe/actors/profiler/snapshot.hpp>
#include <troupe/actors/profiler/trace.hpp>

namespace troupe::detail::report {

inline constexpr const char* kExactness =
    "Counts are exact. Times, shares, lanes, the hottest actors, and the backlogs and overflows of types and handlers "
    "are estimated from samples.";

struct RankedHandler {
  const PoolFigures* pool = nullptr;
  const ActorTypeFigures* type = nullptr;
  const MessageFigures* message = nullptr;
  std::string label;  ///< Printable. It names the pool if another pool has the same type.
  Number share;       ///< Of all handlers' warp time.
  Number mean_backlog;
};

/// Of one processor with all pools on it, or of one pool on all its processors.
struct Load {
  Duration busy{};
  Duration polling{};
  Duration idle{};
  Duration warp_time{};

  [[nodiscard]] Number share(Duration part) const { return ratio(seconds(part), seconds(busy + polling + idle)); }
  [[nodiscard]] Number occupancy(const Peaks& peaks) const;
};

struct Rate {
  Number per_second;
  Number share_of_peak;
};

struct WorkRates {
  Rate bytes;
  Rate flops;
  Rate half_flops;
};

struct Finding {
  const char* kind;
  std::string text;  ///< Printable.
  const PoolFigures* pool = nullptr;
  const std::string* actor_type = nullptr;
  const std::string* message = nullptr;
  AnyRef actor{};
};

/// It points into the snapshot, which must outlive it.
struct Analysis {
  explicit Analysis(const Snapshot& from, const Trace& trace = {});

  /// Of the time of all messages in their handlers.
  [[nodiscard]] Number share_of(const HotActor& actor) const;
  [[nodiscard]] Load load_of(const PoolFigures& pool) const;
  [[nodiscard]] Number occupancy_of(const PoolFigures& pool) const;
  [[nodiscard]] WorkRates rates_of(const WorkFigures& work) const;
  [[nodiscard]] bool on_gpu() const { return snapshot.peaks.lanes_per_warp > 1; }
  [[nodiscard]] const char* processor_word() const { return on_gpu() ? "SM" : "thread"; }
  [[nodiscard]] const char* warp_word() const { return on_gpu() ? "warp" : "thread"; }

  const Snapshot& snapshot;
  Duration duration{};
  Duration warp_time{};
  Duration handler_time{};
  std::vector<RankedHandler> handlers;  ///< Those that have run, by warp time, the longest first.
  std::map<unsigned, Load> processors;  ///< The device's, so without the threads of host actors.
  Load device;                          ///< Their sum.
  std::vector<Finding> findings;
};

std::vector<Finding> findings_of(const Analysis& analysis, const Trace& trace);

/// Printable, as "name #number".
std::string label_of(const PoolFigures& pool);

/// The one table of a kernel's figures.
struct KernelFigure {
  Figure KernelProfile::* member;
  const char* key;
  const char* title;
  enum class Unit : std::uint8_t { time, count, bytes, percent, bandwidth } unit;
};
inline constexpr std::array<KernelFigure, 7> kKernelFigures{{
    {&KernelProfile::gpu_seconds, "gpu_seconds", "GPU time", KernelFigure::Unit::time},
    {&KernelProfile::registers, "registers", "Registers", KernelFigure::Unit::count},
    {&KernelProfile::shared_bytes, "shared_bytes", "Shared memory", KernelFigure::Unit::bytes},
    {&KernelProfile::theoretical_occupancy_percent, "theoretical_occupancy_percent", "Theoretical occupancy",
     KernelFigure::Unit::percent},
    {&KernelProfile::achieved_occupancy_percent, "achieved_occupancy_percent", "Achieved occupancy",
     KernelFigure::Unit::percent},
    {&KernelProfile::warp_efficiency_percent, "warp_efficiency_percent", "Warp efficiency",
     KernelFigure::Unit::percent},
    {&KernelProfile::bytes_per_second, "bytes_per_second", "Bandwidth", KernelFigure::Unit::bandwidth},
}};

/// Those that reports list. A snapshot has more, so that a difference of two can find its own.
inline std::span<const HotActor> hottest_of(const Snapshot& snapshot) {
  return std::span(snapshot.hottest).first(std::min<std::size_t>(snapshot.hottest.size(), 12));
}

}  // namespace troupe::detail::report
