// The addresses that users hold. All are plain values, valid in messages, in state and on the host.
#pragma once

#include <troupe/kernels/messages.hpp>

namespace troupe {

/// The address of an actor of type `A`, which may be incomplete. Once the actor stops, messages to it are dead letters.
template <class A>
class Ref {
 public:
  Ref() = default;
  /// False for the empty `Ref`. It does not tell whether the actor lives.
  TROUPE_INLINE explicit operator bool() const { return inner_.bits != 0; }
  TROUPE_INLINE bool operator==(const Ref& other) const { return inner_.bits == other.inner_.bits; }

 private:
  friend detail::Access;
  TROUPE_INLINE explicit Ref(detail::Address address) : inner_(address) {}
  detail::Address inner_;
};

namespace detail {

/// An actor together with one of its handlers.
struct Destination {
  Address address;
  u32 id = 0;
  u32 keeps_request = 0;
};

template <class M, class A>
TROUPE_INLINE Destination destination(const Ref<A>& to) {
  return {Access::inner(to), message_id<A, M>(), TakesRequest<A, M>};
}

struct Stretch {
  Address first;
  u64 count = 0;
};

}  // namespace detail

/// The address of any actor that accepts `M` and replies with `R`. With `void`, any reply will do and is dropped.
template <class M, class R = void>
class Recipient {
 public:
  Recipient() = default;
  template <class A>
  TROUPE_INLINE Recipient(Ref<A> actor) : inner_(detail::destination<M>(actor)) {  // NOLINT(*-explicit-*)
    static_assert(std::is_void_v<R> || std::is_same_v<R, detail::ReplyOf<A, M>>,
                  "The actor replies to this message with another type than the Recipient names.");
  }
  TROUPE_INLINE explicit operator bool() const { return inner_.address.bits != 0; }
  TROUPE_INLINE bool operator==(const Recipient& other) const {
    return inner_.address.bits == other.inner_.address.bits;
  }

 private:
  friend detail::Access;
  detail::Destination inner_;
};

/// The address of an actor of any type, as reports give it. Compare it with a `Ref`.
class AnyRef {
 public:
  AnyRef() = default;
  template <class A>
  TROUPE_INLINE AnyRef(Ref<A> actor) : inner_(detail::Access::inner(actor)) {}  // NOLINT(*-explicit-*)
  TROUPE_INLINE explicit operator bool() const { return inner_.bits != 0; }
  TROUPE_INLINE bool operator==(const AnyRef& other) const { return inner_.bits == other.inner_.bits; }

 private:
  friend detail::Access;
  TROUPE_INLINE explicit AnyRef(detail::Address address) : inner_(address) {}
  detail::Address inner_;
};

/// What `Runtime::dead_letters` publishes: how many more messages have died for one reason.
struct DeadLetters {
  std::uint64_t count;
  AnyRef target;  ///< Where one of the last of them was sent. It is empty for replies and publications.
  Error reason;
};

/// Actors that were spawned together.
template <class A>
class Range {
 public:
  Range() = default;
  [[nodiscard]] TROUPE_INLINE std::size_t size() const { return inner_.count; }
  /// The actor at `index`, or past the end the empty `Ref`.
  TROUPE_INLINE Ref<A> operator[](std::size_t index) const {
    return detail::Access::make<Ref<A>>(index < size() ? inner_.first.plus(static_cast<detail::u32>(index))
                                                       : detail::Address{});
  }

 private:
  friend detail::Access;
  TROUPE_INLINE explicit Range(detail::Stretch stretch) : inner_(stretch) {}
  detail::Stretch inner_;
};

namespace detail {

template <class M, class Accepted, class R>
TROUPE_INLINE Destination destination(const Recipient<Accepted, R>& to) {
  static_assert(std::is_same_v<M, Accepted>, "The Recipient does not accept this message.");
  return Access::inner(to);
}

template <class M, class A>
TROUPE_INLINE Destination destination(const Range<A>& /*to*/) {
  static_assert(std::is_void_v<A>, "A message goes to one actor, so index the Range, or publish to a topic.");
  return {};
}

template <class To, class M>
struct ReplyThrough;
template <class A, class M>
struct ReplyThrough<Ref<A>, M> : std::type_identity<ReplyOf<A, M>> {};
template <class Accepted, class R, class M>
struct ReplyThrough<Recipient<Accepted, R>, M> : std::type_identity<R> {};

/// The type of the reply to `M` when it is sent to a `Ref` or `Recipient`.
template <class To, class M>
using ReplyTo = typename ReplyThrough<To, M>::type;

template <class R, class To, class M>
TROUPE_FN constexpr void check_forward() {
  static_assert(std::is_void_v<R> || std::is_same_v<R, ReplyTo<To, M>>,
                "A request can be forwarded only to a handler that replies with the type it awaits.");
}

}  // namespace detail
}  // namespace troupe
