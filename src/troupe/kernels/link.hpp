// The memory that the host and the pools both reach. Nobody modifies a word of it atomically, which the bus cannot do.
#pragma once

#include <troupe/kernels/slot.hpp>

namespace troupe::detail {

inline constexpr u32 kLaneSlots = 2048;
/// The first position of every lane. Stamps and the low halves of positions wrap soon after, so every test meets that.
inline constexpr u64 kLaneOrigin = (u64{1} << 32) - 40;

/// A ring across the link. Positions count slots and never wrap; the stamp tells one lap from the next.
struct Lane {
  Part parts[2 * kLaneSlots];
  /// The reader has finished with everything before this position.
  alignas(256) u64 consumed;

  TROUPE_INLINE Part* at(u64 part) { return &parts[part % (u64{2} * kLaneSlots)]; }
  TROUPE_INLINE static constexpr u32 stamp(u64 part) {
    return (static_cast<u32>(part) / (2 * kLaneSlots) & (kStampBit - 1)) | kStampBit;
  }
  TROUPE_INLINE void put(u64 part, Part content) { store_part(at(part), with_stamp(content, stamp(part))); }
};

// A pool's lanes from the host. The first are shared by all senders, one for each block up to the limit.
inline constexpr u32 kSharedLanes = 32;
inline constexpr u32 kAnswerLane = kSharedLanes;
inline constexpr u32 kCensusLane = kAnswerLane + 1;
inline constexpr u32 kFirstPortLane = kCensusLane + 1;
inline constexpr u32 kMaxPorts = 16;
inline constexpr u32 kLanesPerPort = 8;
inline constexpr u32 kLanes = kFirstPortLane + kMaxPorts * kLanesPerPort;

// A pool's outboxes, each with a lane to the host. Answers have their own, so that a slow host actor cannot stop them.
inline constexpr u32 kMailOutboxes = 8;
inline constexpr u32 kAnswerOutbox = kMailOutboxes;
inline constexpr u32 kOutboxes = kMailOutboxes + 1;

inline constexpr u32 kSuspectWords = 256;

/// How many dead letters have had one reason, and the target of one of the last.
struct alignas(16) DeadCount {
  u64 target;
  u64 count;
};

/// One pool's side of the link.
struct Link {
  Lane inward[kLanes];
  Lane outward[kOutboxes];
  /// The number of the last lease that ended, times two, plus one if it did work or left some.
  alignas(256) u64 report;
  u64 until_alarm;             ///< The nanoseconds from the end of that lease until a timer is due.
  u32 traced;                  ///< The events of that lease, if it was told to trace.
  DeadCount dead[kErrorRoom];  ///< The whole runtime's at the end of that lease, if it was told to report them.
  alignas(256) u32 has_subscribers;
  /// For each block, an actor whose handler may be holding up the lease. Blocks beyond the limit share words.
  struct alignas(64) {
    u64 actor;
    // The last that a team has run. It may be over, and a grid may only be waiting for another block.
    u64 on_block;
    u64 on_grid;
  } suspects[kSuspectWords];
};

inline constexpr u32 kReplyCells = 1024;

/// Takes one reply. The content starts at the first word, and the header's id is the number of parts.
struct alignas(128) ReplyCell {
  Part parts[kMaxMessageWords / 3];
};

/// What all the pools of a runtime share with the host.
struct Commons {
  ReplyCell cells[kReplyCells];
  /// A pool sets another's bell when it has posted there, and the host clears it before it wakes that pool.
  alignas(256) u32 bells[kMaxPools];
};

}  // namespace troupe::detail
