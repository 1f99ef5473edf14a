// What the runtime counts for the profiler, as it lies in device memory. None of it is saved in a checkpoint.
#pragma once

#include <troupe/kernels/address.hpp>

namespace troupe::detail {

#if defined(__CUDA_ARCH__) && defined(TROUPE_NO_COUNTERS)
inline constexpr bool kCounts = false;
#else
inline constexpr bool kCounts = true;
#endif

inline constexpr u32 kBuckets = 32;

struct Spread {
  u64 buckets[kBuckets];
  u64 sum;
};

struct RunSums {
  u64 runs;
  u64 lanes;
  u64 time;
};

/// What has queued up for one actor type or one kind: in a pool the pages that overflowed, and on the host all parts.
struct Pileup {
  u64 added;
  u64 removed;  ///< It may be ahead for a moment.
  u64 most;
};

/// A kind is one handler of a pool: the messages of its first type are numbered first. Times are in nanoseconds.
struct KindMeter {
  Spread handler;
  Spread wait;
  RunSums alone;
  RunSums together;
  u64 crew_time;
  u64 failures;
  Pileup pileup;
};

/// Each block has a row with one for each kind.
struct KindCount {
  u64 handled;
  u64 timed_until;  ///< On the CPU, all messages are timed until so many have been handled.
};

/// The actors that share a slot vote with their time, so one that has most of it keeps the slot.
struct HotSlot {
  u64 actor;
  u64 lead;  ///< Over the others' time.
  u64 handled;
  u64 time;
};
inline constexpr u32 kHotSlots = 512;

struct ProcessorMeter {
  u64 resident;
  u64 busy;
  u64 crew_time;
};
inline constexpr u32 kProcessorMeters = 256;

/// A pool's, outside the arena. Its kinds' meters follow, and then the rows of counts.
struct alignas(128) PoolMeters {
  HotSlot hot[kHotSlots];
  ProcessorMeter processors[kProcessorMeters];
  Pileup pileups[kMaxTypes];
  alignas(128) u32 traced;  ///< The events of this lease, dropped or not.

  [[nodiscard]] TROUPE_INLINE KindMeter* kinds() { return reinterpret_cast<KindMeter*>(this + 1); }
};

struct Meters {
  PoolMeters* pool;
  KindCount* counts;
  u32 row;  ///< From one block's counts to the next's.
};

struct WorkGauge {
  u64 operations;
  u64 bytes;
  u64 flops;
  u64 half_flops;
  u64 time;
};

/// What anyone may count for a pool, or needs to find its meters. They lie behind the arena's pages.
struct alignas(128) PoolGauges {
  u32 chained;  ///< The pages that its inboxes have beyond one each. It may be below zero for a moment.
  u32 most_chained;
  u64 overflows;  ///< Pages that have filled before their reader came to them.
  WorkGauge work;
  u64 restarts[kMaxTypes];
  u64 dead_letters[kMaxTypes];
  struct Directory {
    Meters meters;
    u32 blocks;
    std::uint16_t first_kinds[kMaxTypes + 1];  ///< Of each type, and then the end of the last's.
  } directory;
};

/// The second part of a message has room beside its stamp for when it was sent: the low word of the runtime's clock,
/// less the low byte. Zero means that it is not known.
inline constexpr u32 kSentMask = ~0xFFU;

struct alignas(64) Event {
  enum class Is : u8 { handler, send, mark, call, lease };
  static constexpr u32 kNameBytes = 32;

  u64 actor;
  u64 began;  ///< On the runtime's clock.
  u32 length;
  u32 sent;  ///< With the actor, it pairs a send with its handler.
  std::uint16_t kind;
  std::uint16_t processor;
  std::uint16_t thread;
  u8 messages;
  Is is;
  char name[kNameBytes];  ///< Of a mark or a call. It need not end in a zero.
};

/// A lease's part of a ring in mapped memory, which the host reads once the lease is over.
struct TraceRoom {
  static constexpr u32 kRingEvents = 1U << 16;

  Event* ring;
  u32 first;
  u32 events;
};

/// What the crews of a block note during a lease. But for `began`, the times are in ticks.
template <u32 kCrews>
struct BlockMeter {
  u64 began_ticks;
  u32 began;
  u32 at_work;     ///< Crews.
  u32 busy_since;  ///< When the first of those began, from the start of the lease.
  u32 busy;
  u32 team_time;
  u32 crew_began[kCrews];
  u32 crew_time[kCrews];
  u32 runs[kCrews];  ///< Of handlers, since all were last kept.
};

}  // namespace troupe::detail
