// What the threads of a block, and the blocks of a pool, share in order to run a handler together.
#pragma once

#include <troupe/kernels/world.hpp>

namespace troupe::detail {

/// A summons brings a team the message and, in the form of a second message, the actor's state.
inline constexpr u32 kMaxSummonsParts = 4 * kMaxSlots;
inline constexpr u32 kCueParts = 2 * kMaxSlots;
inline constexpr u32 kFirstLookTicks = kOnGpu ? 1200 : 0;
inline constexpr u32 kMaxTeamViews = 16;
inline constexpr u32 kTrafficWords = 512;
inline constexpr u32 kScratchAlignment = 128;

/// A value on its way between the threads of a team.
struct alignas(16) TeamValue {
  u32 words[16];
};

enum class Queued : u8 { no, early, with_ticket };

/// The homes that want one team take tickets, and have their turns in that order.
struct Line {
  Part summons[kMaxSummonsParts];
  u32 first;   ///< The first ticket of this lease.
  u32 turns;   ///< The ticket that is up.
  u32 caller;  ///< The crew of this block, as a bit, whose summons is waiting.
};

/// For the profiler: a team's turn, which with encores is for several messages.
struct TeamLap {
  u32 began;  ///< Moved on by the time that it waits for encores.
  u32 messages;
  u32 sent;
  u32 crews;
};

/// A block's part. `calls` changes only outside a muster, and between the last two barriers of a turn.
struct Muster {
  Line lines[2];
  TeamValue values[kOnGpu ? kBlockThreads / 32 : 1];
  u32 pins[kMaxTeamViews];
  std::byte* scratch;  ///< On the CPU.
  u64 suspects[2];     ///< What the watchdog was last told of each line.
  u32 calls;           ///< A bit for each line whose summons is ready.
  u32 tickets;         ///< For the block's own line.
  u32 finished;        ///< The usher has told the grid that this block will call no more.
  u32 by_lot;          ///< The last lease left a home waiting, so this one begins with a lottery.
  u32 arrivals;        ///< Of the crews other than the courier, at all musters.
  u32 ended;           ///< The ticks at which the last muster ended.
  TeamLap lap;
  // For `encore.hpp`.
  u64 lane_position;  ///< While the grid's turn is one that this block's porter has called, where its lane goes on.
  u32 cue_origin;     ///< The stamp of the last cue before this lease.
  u32 cues;           ///< In this lease.
  u32 first_look;     ///< The ticks for which the leader gives the host time before it looks at the lane.
};

/// A pool's part. Its engine owns it and starts it zeroed; between leases it holds nothing that must be saved.
struct alignas(128) GridMuster {
  Part summons[kMaxSummonsParts];
  alignas(128) Part cue[kCueParts];
  alignas(128) u32 listeners;  ///< How often in this lease a block has begun to wait for a cue.
  alignas(128) u32 tickets;
  alignas(128) u32 finished;        ///< Blocks that will call no more in this lease.
  u32 turns;                        ///< Before this lease.
  u64 left_waiting;                 ///< The last lease that gave no turn to a home that wanted one.
  u64 last_traffic[kTrafficWords];  ///< For each porter, the last lease in which it had any. Porters may share one.
  alignas(128) u64 arrivals;        ///< At the CPU's barrier.
  u32 broken;                       ///< A thread has left by an exception, so nobody may wait for it.

  /// Two rows of values follow, with one for each block.
  TROUPE_INLINE TeamValue* values() { return reinterpret_cast<TeamValue*>(this + 1); }
  TROUPE_INLINE static constexpr u64 bytes(u32 blocks) { return sizeof(GridMuster) + sizeof(TeamValue) * 2 * blocks; }
};

/// What a pool's teams ask of its engine.
struct TeamNeeds {
  u32 lines;  ///< A bit for each that a handler uses.
  u32 scratch_bytes;
};

inline constexpr u32 kBlockLine = 0;
inline constexpr u32 kGridLine = 1;

}  // namespace troupe::detail
