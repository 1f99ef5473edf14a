// The host's end of a lane into a pool.
#pragma once

#include <troupe/core/gate.hpp>
#include <troupe/kernels/link.hpp>

namespace troupe::detail {

class LivePool;

class alignas(64) Inlet final : public Gate {
 public:
  void attach(LivePool& pool, Lane& lane) {
    pool_ = &pool;
    lane_ = &lane;
  }

  /// Claims slots with one atomic, stamps them, and wakes the pool if it has parked.
  bool put(Parts messages) override;

  /// Slots claimed so far.
  [[nodiscard]] u64 sent() const { return tail_.load(); }
  /// Slots whose messages have run or are in inboxes.
  [[nodiscard]] u64 consumed() const { return load(&lane_->consumed); }
  [[nodiscard]] bool drained() const {
    const u64 before = consumed();
    return before == sent();
  }

 private:
  std::atomic<u64> tail_{0};
  std::atomic<u64> room_{kLaneSlots};  // The reader's position is read only when this runs out.
  LivePool* pool_ = nullptr;
  Lane* lane_ = nullptr;
};

}  // namespace troupe::detail
