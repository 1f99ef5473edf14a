// The one table of errors. Handlers see them as values; the host sees them as error codes.
#pragma once

#include <troupe/kernels/base.hpp>

// Values are stored and sent, so new entries go at the end.
#define TROUPE_ERRORS(X)                                                                                      \
  X(none, "no error")                                                                                         \
  X(no_such_actor, "the actor has stopped, or the Ref is empty or belongs to another runtime")                \
  X(out_of_memory, "the memory ceiling is reached; raise it in Options, or free buffers and stop actors")     \
  X(full, "the receiver is overloaded; try again later, or use a call that waits")                            \
  X(timed_out, "the deadline passed; allow more time, or check that the receiver answers")                    \
  X(cancelled, "the operation was cancelled")                                                                 \
  X(refused, "the handler answered with an error")                                                            \
  X(stale_view, "the buffer has been freed, or the view is empty or belongs to another runtime")              \
  X(out_of_range, "the index or view lies outside its range or buffer")                                       \
  X(not_owner, "the buffer belongs to another actor; that actor must free or disown it")                      \
  X(not_in_pool, "the actor type is not in this pool; add it to the pool's list")                             \
  X(late_reply, "the ask had already completed, so the reply was dropped")                                    \
  X(would_deadlock, "a call that waits was made from a handler; use the handler's context or an async_ form") \
  X(invalid_argument, "an argument is outside its documented limits")                                         \
  X(limit_reached, "a fixed limit of the runtime is reached")                                                 \
  X(share_too_large, "the pool asks for more processors than the device has")                                 \
  X(device_unavailable, "the device cannot be used; 'troupe probe' says why")                                 \
  X(device_lost, "the device failed or a handler did not return; restart the process")                        \
  X(shut_down, "the runtime has shut down")                                                                   \
  X(handler_threw, "the handler of a host actor threw an exception; the log has its text")

namespace troupe {

/// Why an operation failed. On the host it converts to `troupe::ErrorCode`.
enum class Error : std::uint8_t {
#define TROUPE_ERROR_NAME(name, text) name,
  TROUPE_ERRORS(TROUPE_ERROR_NAME)
#undef TROUPE_ERROR_NAME
};

namespace detail {
/// Room in tables that are indexed by `Error`.
inline constexpr u32 kErrorRoom = 32;
}  // namespace detail

}  // namespace troupe
