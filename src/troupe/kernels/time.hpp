// The runtime's clock, and the handles of things that can be cancelled.
#pragma once

#include <chrono>

#include <troupe/kernels/world.hpp>

namespace troupe {

using Duration = std::chrono::nanoseconds;

namespace detail {

/// A plain value that owns nothing.
template <class Tag>
class Handle {
 public:
  Handle() = default;
  /// False for the empty handle. It does not tell whether the thing still exists.
  TROUPE_INLINE explicit operator bool() const { return inner_ != 0; }
  TROUPE_INLINE bool operator==(const Handle& other) const { return inner_ == other.inner_; }

 private:
  friend Access;
  TROUPE_INLINE explicit Handle(u64 name) : inner_(name) {}
  u64 inner_ = 0;
};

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
using Timer = detail::Handle<struct TimerTag>;
/// Names a monitor, for `cancel`.
using Monitor = detail::Handle<struct MonitorTag>;

}  // namespace troupe
