// The one table of errors. Handlers see them as values; the host sees them as error codes.
#pragma once

#include <troupe/kernels/base.hpp>

// Values are stored and sent, so new entries go at the end. See also `kErrorRoom`.
#define TROUPE_ERRORS(X)                                                                                      \
  X(none, "no error")                                                                                         \
  X(no_such_actor, "the actor has stopped, or the Ref is empty, past its range or another runtime's")         \
  X(out_of_memory, "the memory ceiling is reached; raise it in Options, or free buffers and stop actors")     \
  X(full, "the receiver is overloaded; try again later, or use a call that waits")                            \
  X(timed_out, "the deadline passed; allow more time, or check that the receiver answers")                    \
  X(cancelled, "the operation was cancelled")                                                                 \
  X(refused, "the handler answered with an error")                                                            \
  X(stale_view, "the buffer has been freed, or the view is empty or belongs to another runtime")              \
  X(out_of_range, "the index or view lies outside its range or buffer")                                       \
  X(not_owner, "the buffer or timer belongs to another actor, which must free, disown or cancel it")          \
  X(not_in_pool, "the actor type is not in this pool; add it to the pool's list")                             \
  X(late_reply, "the ask had already completed, so the reply was dropped")                                    \
  X(would_deadlock, "a call that waits was made from a handler; use the handler's context or an async_ form") \
  X(invalid_argument, "an argument is outside its documented limits")                                         \
  X(limit_reached, "a fixed limit of the runtime is reached")                                                 \
  X(share_too_large, "the pool asks for more processors than the device has")                                 \
  X(device_unavailable, "the device cannot be used; 'troupe probe' says why")                                 \
  X(device_lost, "the device failed or a handler did not return; restart the process")                        \
  X(shut_down, "the runtime has shut down")                                                                   \
  X(handler_threw, "the handler of a host actor threw an exception; the log has its text")                    \
  X(killed, "the actor was killed")                                                                           \
  X(restart_limit, "a supervisor above the actor reached its limit of restarts")                              \
  X(no_supervisor, "the supervisor has ended, or belongs to another runtime")                                 \
  X(no_such_topic, "the topic is empty or belongs to another runtime")                                        \
  X(no_such_name, "nothing of that type has that name")                                                       \
  X(too_late, "the timer or monitor has already fired or been cancelled")                                     \
  X(bad_checkpoint, "the checkpoint cannot be used")                                                          \
  X(file_error, "a file could not be read or written")                                                        \
  X(no_compiler, "actors cannot be compiled at run time here")                                                \
  X(compile_error, "the source does not compile")                                                             \
  X(interface_mismatch, "the source and the program disagree; have both include the same declarations")       \
  X(table_full, "the group holds as many keyed actors as its capacity; raise that, or let idle ones stop")    \
  X(file_closed, "the file is closed, or belongs to another runtime; open it again")                          \
  X(read_only, "the file was opened for reading only")                                                        \
  X(disk_full, "the disk or the user's quota is full")                                                        \
  X(wrong_shape, "the shapes do not suit the operation")                                                      \
  X(wrong_dtype, "the dtypes do not suit the operation")                                                      \
  X(bad_model, "the model cannot be loaded")

namespace troupe {

/// Why an operation failed. On the host it converts to `troupe::ErrorCode`.
enum class Error : std::uint8_t {
#define TROUPE_ERROR_NAME(name, text) name,
  TROUPE_ERRORS(TROUPE_ERROR_NAME)
#undef TROUPE_ERROR_NAME
};

namespace detail {
/// Room in tables that are indexed by the reason for a dead letter. Later errors are never such a reason, and
/// making one so changes the layout of the arena.
inline constexpr u32 kErrorRoom = static_cast<u32>(Error::table_full) + 1;
inline constexpr u32 kFirstApplicationError = 128;
}  // namespace detail

/// The application's own error number `kCode`, from 0 to 127. It goes wherever an `Error` does.
template <unsigned kCode>
  requires(kCode < 128)
inline constexpr Error kApplicationError = static_cast<Error>(detail::kFirstApplicationError + kCode);

}  // namespace troupe
