// What the profiler has counted, as plain values.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <troupe/actors/profiler/vitals.hpp>
#include <troupe/actors/profiler/work_profile.hpp>
#include <troupe/core/dispatch_figures.hpp>
#include <troupe/kernels/ref.hpp>
#include <troupe/kernels/time.hpp>

namespace troupe {

/// Of times. It is estimated from samples, each of which stands for many messages.
struct Histogram {
  /// Bucket `i` has the times below 2^i ns that no earlier one has, and the last has all that are longer too.
  std::array<std::uint64_t, 32> buckets{};
  Duration sum{};

  [[nodiscard]] std::uint64_t count() const;
  /// These two are zero if it is empty. A quantile is interpolated in its bucket.
  [[nodiscard]] Duration mean() const;
  [[nodiscard]] Duration quantile(double share) const;
};

/// One handler: a message type of an actor type. The counts are exact, except those of `queue`.
struct MessageFigures {
  std::string name;
  std::uint64_t handled = 0;
  std::uint64_t failures = 0;
  Histogram handler_time;
  Histogram wait;  ///< In the inbox. Its sum over the snapshot's duration is the mean backlog.
  /// The time for which it has held a warp, or on the CPU a thread. Messages that run together count once.
  Duration warp_time{};
  /// Sampled runs of the handler, by a warp for one message, and for several at once. On the CPU all are alone.
  struct Runs {
    std::uint64_t runs = 0;
    std::uint64_t lanes = 0;
    Duration time{};
  } alone, together;
  QueueFigures queue{};

  /// How many of a warp's lanes begin the handler together, on average.
  [[nodiscard]] std::optional<double> active_lanes() const;
  /// How many times longer it takes with others than alone: 1 unless the lanes take different ways through it.
  /// Absent with too few samples of either.
  [[nodiscard]] std::optional<double> divergence() const;
};

struct ActorTypeFigures {
  std::string name;
  std::uint64_t restarts = 0;
  std::uint64_t dead_letters = 0;  ///< A host actor's type is known only while its mailbox lasts.
  std::vector<MessageFigures> messages;
  QueueFigures queue{};
};

/// One SM, or on the CPU one thread. For the rest of the snapshot's duration the pool was not on it.
struct ProcessorFigures {
  unsigned number = 0;
  Duration busy{};       ///< At least one warp was at work.
  Duration polling{};    ///< The pool was there, and none was.
  Duration warp_time{};  ///< The time at work, summed over the warps.
};

/// What a storage or tensor actor has done.
struct WorkFigures {
  std::uint64_t operations = 0;
  std::uint64_t bytes = 0;       ///< Each operand counts once.
  std::uint64_t flops = 0;       ///< In F32.
  std::uint64_t half_flops = 0;  ///< In products of 16 bits.
  Duration time{};               ///< For which it was at that work.
};

struct PoolFigures {
  std::string name;  ///< Two pools may have the same. Host actors are in one named "host".
  unsigned number = 0;
  std::uint64_t leases = 0;
  std::uint64_t wakes = 0;
  std::uint64_t overflows = 0;  ///< Pages of 4 KiB in inboxes that have filled before their reader came to them.
  /// The bytes that are queued, and the most since the pool started, to the nearest page. A message takes 32 or more.
  std::uint64_t backlog_bytes = 0;
  std::uint64_t peak_backlog_bytes = 0;
  std::vector<ActorTypeFigures> types;
  std::vector<ProcessorFigures> processors;
  std::optional<WorkFigures> work;
};

/// Estimated from samples.
struct HotActor {
  AnyRef actor;
  std::string type;
  unsigned pool = 0;
  std::uint64_t handled = 0;
  Duration time{};
};

/// What the device could do at most. A rate is absent where troupe does not know it.
struct Peaks {
  std::optional<double> bytes_per_second;
  std::optional<double> flops_per_second;
  std::optional<double> half_flops_per_second;
  unsigned processors = 0;
  unsigned warps_per_processor = 1;
  unsigned lanes_per_warp = 1;
};

struct Snapshot {
  std::string device;
  Peaks peaks;
  /// The stretch of the runtime's clock that it covers.
  Duration began{};
  Duration ended{};
  std::vector<PoolFigures> pools;
  std::vector<HotActor> hottest;  ///< By time, the longest first.
  std::map<Error, std::uint64_t> dead_letters_by_reason;
  std::optional<DispatchFigures> dispatches;  ///< On WebGPU.
  std::vector<WorkProfile> profiles;          ///< The latest of each name from `Profiler::profile`.
};

/// What has happened between two snapshots of one runtime. The backlogs, their peaks, the memory and the profiles are
/// the later's. Throws `invalid_argument` if they are in the wrong order.
Snapshot operator-(Snapshot later, const Snapshot& earlier);

}  // namespace troupe
