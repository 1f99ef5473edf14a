// The host's clock, and deadlines on it.
#pragma once

#include <algorithm>
#include <chrono>

#include <troupe/kernels/time.hpp>

namespace troupe::detail {

using Clock = std::chrono::steady_clock;

/// The time `timeout` from now, or never if that is beyond the clock.
inline Clock::time_point deadline_after(Duration timeout) {
  const Clock::time_point now = Clock::now();
  return timeout >= Clock::time_point::max() - now ? Clock::time_point::max() : now + timeout;
}

inline Duration time_until(Clock::time_point deadline) {
  return std::max<Duration>(deadline - Clock::now(), Duration::zero());
}

}  // namespace troupe::detail
