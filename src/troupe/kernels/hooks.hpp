// Calls the functions that an actor may have beside its handlers. Each takes its context last, or does without.
#pragma once

#include <troupe/kernels/error.hpp>

namespace troupe::detail {

template <class A, class AContext>
TROUPE_INLINE void call_start([[maybe_unused]] A& actor, [[maybe_unused]] AContext& context) {
  if constexpr (requires { actor.start(context); }) {
    actor.start(context);
  } else if constexpr (requires { actor.start(); }) {
    actor.start();
  }
}

template <class A, class AContext>
concept HasRestartHook = requires(A& actor, AContext& context) { actor.restart(actor, Error::none, context); } ||
                         requires(A& actor) { actor.restart(actor, Error::none); };

template <class A, class Old, class AContext>
TROUPE_INLINE void call_restart(A& actor, Old& old, Error cause, [[maybe_unused]] AContext& context) {
  if constexpr (requires { actor.restart(old, cause, context); }) {
    actor.restart(old, cause, context);
  } else {
    actor.restart(old, cause);
  }
}

template <class A, class AContext>
concept HasStopHook = requires(A& actor, AContext& context) { actor.stop(Error::none, context); } ||
                      requires(A& actor) { actor.stop(Error::none); };

template <class A, class AContext>
TROUPE_INLINE void call_stop([[maybe_unused]] A& actor, [[maybe_unused]] Error reason,
                             [[maybe_unused]] AContext& context) {
  if constexpr (requires { actor.stop(reason, context); }) {
    actor.stop(reason, context);
  } else if constexpr (HasStopHook<A, AContext>) {
    actor.stop(reason);
  }
}

}  // namespace troupe::detail
