// A started pool as the host sees it: its lanes, and the leases that keep it running or let it park.
#pragma once

#include <array>
#include <mutex>

#include <troupe/core/backend.hpp>
#include <troupe/core/inlet.hpp>
#include <troupe/core/options.hpp>

namespace troupe::detail {

class Hub;

class LivePool {
 public:
  /// Loads the pool and takes its memory, or throws. It starts parked.
  LivePool(Hub& hub, u32 number, const PoolImage& image, u32 blocks);

  [[nodiscard]] u32 number() const { return lease_.pool; }
  [[nodiscard]] u32 blocks() const { return lease_.blocks; }
  [[nodiscard]] const char* name() const { return name_; }
  [[nodiscard]] bool awake() const { return awake_.load(); }
  [[nodiscard]] Link& link() const { return *lease_.link; }

  Inlets& inlets() { return inlets_; }
  Inlet& inlet(u32 lane) { return inlets_.lanes[lane]; }

  /// Launches the pool if it has parked. It does so from this thread, which is quicker than waking the keeper.
  void wake();
  /// Call after posting to an inbox. A whole lease then runs before the pool can park.
  void stir();

  u32 open_port();
  void close_port(u32 port);

  /// Answers the bell, and renews or parks once a lease has ended. For the keeper alone.
  /// Returns when it wants the next look even if nothing wakes the keeper.
  Clock::time_point tend(Clock::time_point now);

  /// Waits for the lease to end and allows no more. False if it does not end in time.
  bool halt(Duration patience);
  /// True if a halted pool has messages in its lanes or was still at work.
  [[nodiscard]] bool has_leftovers() const;

  /// Slots that the keeper has taken from each outward lane.
  std::array<std::atomic<u64>, kOutboxes> collected{};

 private:
  void take_memory(u32 homes);
  void launch();
  void renew_or_park(Clock::time_point now);
  Clock::time_point watch_ports(Clock::time_point now);
  [[nodiscard]] bool lease_has_ended() const;
  [[nodiscard]] bool drained(u32 first_lane, u32 lanes) const;

  Hub& hub_;
  const char* name_;

  Lease lease_{};
  std::unique_ptr<Engine> engine_;
  Inlets inlets_;
  alignas(64) std::atomic<bool> awake_{false};
  alignas(64) std::atomic<u64> launched_{0};
  std::mutex mutex_;  // Guards launches and the rest.
  bool stirred_ = false;
  u32 open_ports_ = 0;
  Clock::time_point last_busy_;
  Clock::time_point parked_at_;
  Clock::time_point next_health_check_;  // The keeper's own.
};

}  // namespace troupe::detail
