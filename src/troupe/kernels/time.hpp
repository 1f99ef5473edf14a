// The runtime's clock, and the handles of things that can be cancelled.
#pragma once

#include <chrono>

#include <troupe/kernels/world.hpp>

namespace troupe {

/// Any `std::chrono` duration that loses nothing converts to it. Where it sets a limit, `Duration::max()` sets none.
using Duration = std::chrono::nanoseconds;

namespace detail {

/// Later than any time, and small enough to add to one.
inline constexpr u64 kNever = u64{1} << 62;

TROUPE_INLINE u64 nanoseconds_of(Duration time) {
  return time.count() < 0 ? 0 : least(static_cast<u64>(time.count()), kNever / 2);
}

/// Beats that were missed are not made up for.
TROUPE_INLINE u64 next_beat(u64 due, u64 period, u64 now) { return now + period - (now - due) % period; }

/// Nanoseconds since the runtime started, or since the first runtime did if this one is restored.
TROUPE_INLINE u64 runtime_now(const World& world) { return now_ns() - world.epoch; }

}  // namespace detail

/// Names a delayed or periodic message, for `cancel`.
class Timer {
 public:
  Timer() = default;
  /// False for the empty one. It does not tell whether what it names still exists.
  TROUPE_INLINE explicit operator bool() const { return inner_ != 0; }
  TROUPE_INLINE bool operator==(const Timer& other) const { return inner_ == other.inner_; }

 private:
  friend detail::Access;
  TROUPE_INLINE explicit Timer(detail::u64 name) : inner_(name) {}
  detail::u64 inner_ = 0;
};

/// Names a monitor, for `cancel`.
class Monitor {
 public:
  Monitor() = default;
  /// False for the empty one. It does not tell whether what it names still exists.
  TROUPE_INLINE explicit operator bool() const { return inner_ != 0; }
  TROUPE_INLINE bool operator==(const Monitor& other) const { return inner_ == other.inner_; }

 private:
  friend detail::Access;
  TROUPE_INLINE explicit Monitor(detail::u64 name) : inner_(name) {}
  detail::u64 inner_ = 0;
};

}  // namespace troupe
