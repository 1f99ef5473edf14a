// What any actor can ask the profiler.
#pragma once

#include <troupe/kernels/ref.hpp>
#include <troupe/kernels/time.hpp>

namespace troupe {

/// Asks after the type of that actor, in its pool. For a host actor or no actor the reply is `no_such_actor`.
struct Inspect {
  AnyRef actor;
};

/// The part of a pool's overflows and backlog that is for one actor type or one handler. A page that overflows counts
/// for one message, so this is an estimate where kinds mix.
struct QueueFigures {
  std::uint64_t overflows = 0;
  std::uint64_t backlog_bytes = 0;
  std::uint64_t peak_backlog_bytes = 0;  ///< Since the pool started.
};

/// Since the pool started, for all the actors of the type. The times and `queue` are estimates; the rest is exact.
struct Vitals {
  std::uint64_t handled;
  std::uint64_t failures;
  std::uint64_t restarts;
  std::uint64_t dead_letters;  ///< Without those that the host has refused to send.
  Duration mean_handler_time;
  Duration mean_wait;
  std::uint64_t backlog_bytes;  ///< Of the whole pool.
  QueueFigures queue;
};

/// The profiler actor as its senders see it.
struct ProfilerActor {
  using Accepts = Messages<Inspect>;

  TROUPE_FN Result<Vitals> on(Inspect);
};

}  // namespace troupe
