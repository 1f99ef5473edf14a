// Supervision as users see it.
#pragma once

#include <troupe/kernels/time.hpp>

namespace troupe {

/// What a supervisor does when a child fails. Children are in the order of their spawning, and of their index.
/// Checkpoints store the values.
enum class Strategy : std::uint8_t {
  one_for_one,   ///< Restart it.
  one_for_all,   ///< Restart all the children.
  rest_for_one,  ///< Restart it and the children after it.
  resume,        ///< Let it go on with its state.
  stop,          ///< Stop it.
};

struct Supervision {
  Strategy strategy = Strategy::one_for_one;
  /// After this many restarts within `window`, the next failure is the supervisor's own, and goes to its parent. With
  /// no parent, all its children are stopped. At most 4096; with 0, every failure goes up.
  std::uint32_t max_restarts = 3;
  /// Zero sets no limit.
  Duration window = std::chrono::seconds(5);
  /// The wait before a restart. It doubles with each failure that comes within `max_backoff` of the last wait's end.
  Duration backoff = Duration::zero();
  Duration max_backoff = std::chrono::seconds(1);
};

/// Names a supervisor. It is a plain value, valid in messages, in state and on the host.
class Supervisor {
 public:
  Supervisor() = default;
  /// False for the empty one. It does not tell whether what it names still exists.
  TROUPE_INLINE explicit operator bool() const { return inner_ != 0; }
  TROUPE_INLINE bool operator==(const Supervisor& other) const { return inner_ == other.inner_; }

 private:
  friend detail::Access;
  TROUPE_INLINE explicit Supervisor(detail::u64 name) : inner_(name) {}
  detail::u64 inner_ = 0;
};

/// The first argument of a `spawn` whose actors are to be supervised: `spawn<A>(Under{supervisor}, count)`.
struct Under {
  Supervisor supervisor;
};

}  // namespace troupe
