// Holding a runtime still. The holder has `structure_mutex`, and senders fill the lanes.
#pragma once

#include <spdlog/fmt/fmt.h>

#include <troupe/core/error.hpp>
#include <troupe/core/hub.hpp>

namespace troupe::detail {

/// Allows no new lease.
class Parking {
 public:
  explicit Parking(Hub& hub) : hub_(hub) {
    for (LivePool* pool : hub_.pools()) pool->freeze();
  }
  Parking(const Parking&) = delete;
  Parking& operator=(const Parking&) = delete;
  ~Parking() {
    for (LivePool* pool : hub_.pools()) pool->thaw();
    hub_.keeper.nudge();
  }

  /// Throws if a lease does not end in time.
  void await_leases(Clock::time_point deadline, const char* call) const {
    for (LivePool* pool : hub_.pools()) {
      // In short steps, so that a shutdown need not wait for this.
      while (!pool->await_lease(deadline_after(std::chrono::milliseconds(10)))) {
        check(hub_.failure(), call);
        if (Clock::now() < deadline) continue;
        fail(Error::timed_out, fmt::format("{}: a handler in the pool {} has not returned", call, pool->name()));
      }
      if (const std::string fault = pool->fault(); !fault.empty()) hub_.report_loss(fault);
    }
    check(hub_.failure(), call);
  }

 private:
  Hub& hub_;
};

/// No lease runs, nobody else uses the arena, and the keeper rests.
class Freeze {
 public:
  Freeze(Hub& hub, Clock::time_point deadline, const char* call) : arena_(hub.arena.monopolise()), parking_(hub) {
    parking_.await_leases(deadline, call);
    keeper_ = hub.keeper.pause();
  }

 private:
  std::unique_lock<std::shared_mutex> arena_;
  Parking parking_;
  std::unique_lock<std::mutex> keeper_;
};

}  // namespace troupe::detail
