// The host's end of a lane into a pool. The way of a single tell is inline: at its rate, every instruction shows.
#pragma once

#include <array>

#include <troupe/core/bias.hpp>
#include <troupe/core/gate.hpp>
#include <troupe/kernels/world.hpp>

namespace troupe::detail {

class LivePool;

class alignas(64) Inlet final : public Gate {
 public:
  void attach(LivePool& pool, const std::atomic<bool>& awake, Lane& lane) {
    pool_ = &pool;
    awake_ = &awake;
    lane_ = &lane;
    lane.consumed = kLaneOrigin;
  }

  /// Claims slots with one atomic, stamps them, and wakes the pool if it has parked.
  bool put(Parts messages) override;

  /// Who writes to the lane. A sole writer claims with a plain store, which is twice as fast but is no fence: its claim
  /// and a pool that parks can miss each other, so the keeper looks at the lanes of open ports again.
  enum class Writers : u8 { many, one };

  /// As `try_put`, but it gives up at the first difficulty, such as another thread's claim.
  template <Writers kWriters, u32 kSlots>
  [[gnu::always_inline]] bool put_quickly(const Letter<kSlots>& letter) {
    if (backed_up.load(std::memory_order_acquire)) return false;  // Pairs with `Backlog::flush`.
    u64 at = 0;
    const auto fits = [&](u64 end) { return has_room(end); };
    if (!(kWriters == Writers::one ? tail_.claim_alone(at, kSlots, fits) : tail_.try_claim(at, kSlots, fits)))
      return false;
    Lane& lane = *lane_;
#pragma GCC unroll 4
    for (u32 slot = 0; slot < kSlots; ++slot) stamp(lane, at + slot, letter.parts + 2 * slot);
    for (u32 slot = 0; slot < kSlots; slot += 2) prefetch(lane, at + slot);
    keep_awake();
    return true;
  }

  /// Slots claimed so far.
  [[nodiscard]] u64 sent() const { return tail_.position(); }
  [[nodiscard]] bool biased() const { return tail_.biased(); }
  /// Slots whose messages have run or are in inboxes.
  [[nodiscard]] u64 consumed() const { return load(&lane_->consumed); }
  [[nodiscard]] bool drained() const {
    if (backed_up) return false;
    const u64 before = consumed();
    return before == sent();
  }

 private:
  /// Pairs with the store in `put`, which passes on its acquire of the reader's position.
  [[nodiscard]] bool has_room(u64 end) const { return end <= room_.load(std::memory_order_acquire); }

  static void stamp(Lane& lane, u64 position, const Part* from) {
    Part* to = lane.at(2 * position);
    const u64 mark = u64{Lane::stamp(2 * position)} << 32;
    store_part(to, {from[0].low, from[0].high | mark});
    store_part(to + 1, {from[1].low, from[1].high | mark});
  }

  /// The device has read the lines ahead, so they are not ours to write, and the next claim would wait for each.
  /// One line ahead is best: the device takes those further on back before they are written.
  static void prefetch(Lane& lane, u64 position) {
    const Part* ahead = lane.at(2 * position + 4);
#ifdef __x86_64__
    asm volatile("prefetchw %0" : : "m"(*ahead));
#else
    __builtin_prefetch(ahead, 1);
#endif
  }

  /// A claim is sequentially consistent, as `awake_` is: either a pool that parks sees it, or we see that it has
  /// parked.
  void keep_awake() {
    if (!awake_->load()) wake();
  }
  void wake();

  BiasedTail tail_{kLaneOrigin};
  std::atomic<u64> room_{kLaneOrigin + kLaneSlots};  // The reader's position is read only when this runs out.
  LivePool* pool_ = nullptr;
  const std::atomic<bool>* awake_ = nullptr;
  Lane* lane_ = nullptr;
};

/// A pool's inlets, and which of them leads to an actor.
struct Inlets {
  Route route{};
  Route to_block{};  ///< With the shift, it gives an actor's block.
  u32 block_shift = 0;
  std::array<Inlet, kLanes> lanes;

  /// The shared lane that the actor's block polls, or in a wide pool the one that forwards to it.
  [[nodiscard]] u32 shared_lane(Address actor) const { return (to_block.home_of(actor) >> block_shift) % kSharedLanes; }
  Inlet& shared(Address actor) { return lanes[shared_lane(actor)]; }
  Inlet& of_port(u32 port, Address actor) {
    return lanes[kFirstPortLane + port * kLanesPerPort + route.home_of(actor) % kLanesPerPort];
  }
};

/// The inlets of a runtime's pools, for as long as the runtime works.
class Switchboard {
 public:
  /// Null if the general way must be taken: for a host actor, a bad address, or a runtime that has failed.
  /// Pairs with `set`.
  [[nodiscard]] Inlets* find(Address actor) const {
    return actor.bits != 0 ? pools_[actor.pool()].load(std::memory_order_acquire) : nullptr;
  }
  void set(u32 pool, Inlets* inlets) { pools_[pool] = inlets; }

 private:
  std::array<std::atomic<Inlets*>, kMaxPools + 1> pools_{};
};

}  // namespace troupe::detail
