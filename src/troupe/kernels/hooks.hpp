// Calls the functions that an actor may have beside its handlers. Each takes its context last, or does without.
#pragma once

#include <troupe/kernels/error.hpp>

namespace troupe::detail {

/// For `requires`. With `decltype` in a nested requirement, clang would see private members too.
template <class Member>
  requires std::is_member_function_pointer_v<Member>
TROUPE_FN void takes_function(Member member);

template <class A, class AContext>
concept HasStartHook =
    requires(A& actor, AContext& context) { actor.start(context); } || requires(A& actor) { actor.start(); };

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

/// A public function with a hook's name that cannot be called as one is a mistake, which would otherwise never run.
template <class A, class AContext>
TROUPE_FN constexpr void check_hooks() {
  static_assert(
      HasStartHook<A, AContext> || !requires { takes_function(&A::start); },
      "An actor's 'start' must take its context or nothing. Give a helper another name, or make it private.");
  static_assert(
      HasRestartHook<A, AContext> || !requires { takes_function(&A::restart); },
      "An actor's 'restart' must take its old state, a troupe::Error, and perhaps its context.");
  static_assert(
      HasStopHook<A, AContext> || !requires { takes_function(&A::stop); },
      "An actor's 'stop' must take a troupe::Error, and perhaps its context.");
}

template <class A, class AContext>
TROUPE_INLINE void call_start([[maybe_unused]] A& actor, [[maybe_unused]] AContext& context) {
  check_hooks<A, AContext>();
  if constexpr (requires { actor.start(context); }) {
    actor.start(context);
  } else if constexpr (requires { actor.start(); }) {
    actor.start();
  }
}

}  // namespace troupe::detail
