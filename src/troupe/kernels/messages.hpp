// What an actor accepts and how it replies, worked out at compile time.
#pragma once

#include <troupe/kernels/result.hpp>

namespace troupe {

class Context;
class HostContext;
class BlockThreads;
class GridThreads;
template <class Threads>
class Team;
using BlockTeam = Team<BlockThreads>;
using GridTeam = Team<GridThreads>;

/// The messages that an actor handles: `using Accepts = troupe::Messages<A, B>;`.
template <class... Ms>
struct Messages {};

/// The actor types that run together in one kernel.
template <class... Actors>
struct Pool {};

namespace detail {

inline constexpr u32 kNowhere = ~0U;

template <class T>
inline constexpr bool kIsPool = false;
template <class... Actors>
inline constexpr bool kIsPool<Pool<Actors...>> = true;

template <class T, template <class...> class List, class... Ts>
TROUPE_FN constexpr u32 position_in(List<Ts...> /*list*/) {
  u32 position = 0;
  const bool found = ((std::is_same_v<T, Ts> || (++position, false)) || ...);
  return found ? position : kNowhere;
}

/// Calls `visit(std::type_identity<T>{})` for the type at `position` in a list. False if there is none.
template <template <class...> class List, class... Ts, class Visit>
TROUPE_INLINE bool visit_type(List<Ts...> /*list*/, [[maybe_unused]] u32 position, [[maybe_unused]] Visit visit) {
  [[maybe_unused]] u32 next = 0;
  return ((position == next++ && (visit(std::type_identity<Ts>{}), true)) || ...);
}

template <class T>
inline constexpr bool kIsReply = false;
template <class R>
inline constexpr bool kIsReply<Reply<R>> = true;

template <class T>
TROUPE_FN constexpr void check_payload() {
  if constexpr (!std::is_void_v<T>) {
    static_assert(std::is_trivially_copyable_v<T>, "A message or reply must be trivially copyable.");
    static_assert(sizeof(T) <= kMaxMessageBytes + (kIsReply<T> ? 16 : 0),
                  "A message or reply must fit in 240 bytes, so put larger data in a buffer and send its view.");
    static_assert(alignof(T) <= 16, "A message or reply must not be aligned to more than 16 bytes.");
  }
}

template <class A, class M>
TROUPE_FN constexpr u32 message_id() {
  constexpr u32 kId = position_in<M>(typename A::Accepts{});
  static_assert(kId != kNowhere, "The actor does not accept this message, so add it to the actor's Accepts.");
  static_assert(kId == kNowhere || kId < kWatchId, "An actor can accept at most 255 kinds of message.");
  check_payload<M>();
  return kId;
}

template <class A, class R>
TROUPE_FN constexpr u32 reply_id() {
  constexpr bool kListed = position_in<Reply<R>>(typename A::Accepts{}) != kNowhere;
  static_assert(kListed, "An actor that asks must list troupe::Reply<R> in its Accepts, where R is the reply's type.");
  if constexpr (kListed) return message_id<A, Reply<R>>();
  return 0;
}

/// Stands for any context or team while a handler's signature is examined.
struct AnyContext {
  TROUPE_FN operator Context&() const;      // NOLINT(*-explicit-*)
  TROUPE_FN operator HostContext&() const;  // NOLINT(*-explicit-*)
  TROUPE_FN operator BlockTeam&() const;    // NOLINT(*-explicit-*)
  TROUPE_FN operator GridTeam&() const;     // NOLINT(*-explicit-*)
};

template <class M, class A, class R, class... Rest>
TROUPE_FN std::type_identity<R> awaited_by(void (A::*)(M, Request<R>, Rest...));
template <class M, class A, class R, class... Rest>
TROUPE_FN std::type_identity<R> awaited_by(void (A::*)(M, Request<R>, Rest...) const);
template <class M, class A, class R, class... Rest>
TROUPE_FN std::type_identity<R> awaited_by(void (A::*)(const M&, Request<R>, Rest...));
template <class M, class A, class R, class... Rest>
TROUPE_FN std::type_identity<R> awaited_by(void (A::*)(const M&, Request<R>, Rest...) const);

template <class A, class M>
concept TakesRequest = requires { awaited_by<M>(&A::on); };
template <class A, class M>
concept TakesContext = requires(A& actor, const M& message) { actor.on(message, AnyContext{}); };
template <class A, class M>
concept TakesMessageAlone = requires(A& actor, const M& message) { actor.on(message); };

template <class T>
struct Unwrapped : std::type_identity<T> {};
template <class T>
struct Unwrapped<Result<T>> : std::type_identity<T> {};
template <>
struct Unwrapped<Error> : std::type_identity<void> {};

template <class T>
TROUPE_FN T& some();

template <class A, class M>
TROUPE_FN constexpr auto find_reply() {
  if constexpr (TakesRequest<A, M>) {
    return decltype(awaited_by<M>(&A::on)){};
  } else if constexpr (TakesContext<A, M>) {
    return Unwrapped<std::remove_cvref_t<decltype(some<A>().on(some<const M>(), AnyContext{}))>>{};
  } else if constexpr (TakesMessageAlone<A, M>) {
    return Unwrapped<std::remove_cvref_t<decltype(some<A>().on(some<const M>()))>>{};
  } else {
    static_assert(
        position_in<M>(typename A::Accepts{}) == kNowhere,
        "The actor lists a message in Accepts but has no handler named 'on' that takes it. "
        "A handler is public, and takes the message by value or const reference, and perhaps its context last.");
    return std::type_identity<void>{};
  }
}

template <class A, class M>
using ReplyOf = typename decltype(find_reply<A, M>())::type;

/// Whether the handler's last parameter is an `AContext`.
template <class A, class M, class AContext>
concept Takes = requires(A& actor, const M& message, AContext& context) { actor.on(message, context); } ||
                requires(A& actor, const M& message, Request<ReplyOf<A, M>> request, AContext& context) {
                  actor.on(message, request, context);
                };

/// Runs the handler for `message`, and has the context answer with what it returns.
template <class A, class M, class AContext, class Answer>
TROUPE_INLINE void call_handler(A& actor, const M& message, Token token, AContext& context, Answer answer) {
  using R = ReplyOf<A, M>;
  check_payload<M>();
  check_payload<R>();
  if constexpr (TakesRequest<A, M>) {
    const auto request = Access::make<Request<R>>(token);
    if constexpr (requires { actor.on(message, request); }) {
      actor.on(message, request);
    } else {
      actor.on(message, request, context);
    }
  } else if constexpr (TakesContext<A, M>) {
    if constexpr (std::is_void_v<decltype(actor.on(message, context))>) {
      actor.on(message, context);
      answer(Error::none);
    } else {
      answer(actor.on(message, context));
    }
  } else if constexpr (TakesMessageAlone<A, M>) {
    if constexpr (std::is_void_v<decltype(actor.on(message))>) {
      actor.on(message);
      answer(Error::none);
    } else {
      answer(actor.on(message));
    }
  }
}

}  // namespace detail
}  // namespace troupe
