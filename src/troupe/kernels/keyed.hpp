// The addresses of actors that are found by a key. `directory.hpp` has the actor that finds them.
#pragma once

#include <troupe/kernels/ref.hpp>

namespace troupe {

/// What a keyed actor is constructed from, if it wants to know its key.
struct Key {
  std::uint64_t value;
};

/// Asks a keyed actor that has had no message by its key for a while whether to stop: `bool on(troupe::Idle)`.
/// It goes on living if such a message has set out meanwhile, so none is lost.
struct Idle {};

template <class A>
class Directory;

namespace detail {

/// The range of actors among which a group's keys are dealt.
struct Directories {
  Address first;
  u32 count = 0;
  u32 salt = 0;
};

struct KeyAt {
  Address directory;
  u64 key = 0;
};

/// Every bit of the key moves every bit of this. The upper half picks the directory, and the lower the place in its
/// table. Checkpoints depend on it.
TROUPE_INLINE constexpr u64 hash_key(u64 key, u32 salt) {
  key += salt * 0x9E3779B97F4A7C15ULL;
  key = (key ^ key >> 30) * 0xBF58476D1CE4E5B9ULL;
  key = (key ^ key >> 27) * 0x94D049BB133111EBULL;
  return key ^ key >> 31;
}

}  // namespace detail

/// The address of whichever actor has one key of a group, now or later. It takes messages of up to 232 bytes.
template <class A>
class KeyedRef {
 public:
  KeyedRef() = default;
  /// False for the empty one.
  TROUPE_INLINE explicit operator bool() const { return inner_.directory.bits != 0; }
  TROUPE_INLINE bool operator==(const KeyedRef& other) const {
    return inner_.directory.bits == other.inner_.directory.bits && inner_.key == other.inner_.key;
  }

 private:
  friend detail::Access;
  TROUPE_INLINE explicit KeyedRef(detail::KeyAt at) : inner_(at) {}
  detail::KeyAt inner_;
};

/// A group with an actor for every 64-bit key, which starts on its first message. `A` may be incomplete.
template <class A>
class Keyed {
 public:
  Keyed() = default;
  /// False for the empty group.
  TROUPE_INLINE explicit operator bool() const { return inner_.count != 0; }
  TROUPE_INLINE KeyedRef<A> operator[](std::uint64_t key) const {
    const auto directory = static_cast<detail::u32>((detail::hash_key(key, inner_.salt) >> 32) * inner_.count >> 32);
    return detail::Access::make<KeyedRef<A>>(detail::KeyAt{inner_.first.plus(directory), key});
  }

 private:
  friend detail::Access;
  TROUPE_INLINE explicit Keyed(detail::Directories directories) : inner_(directories) {}
  detail::Directories inner_;
};

namespace detail {

/// A message on its way to a directory.
template <class M>
struct Addressed {
  M message;
  u64 key;
};

/// Has a directory stop the actor that has a key.
struct Dismiss {
  u64 key;
};

/// A directory accepts this many messages of its own, the first of them `Dismiss`, and then each that its actors do.
inline constexpr u32 kDirectoryMessages = 4;

/// Whether it is a directory's own `Down`, reminder or reply, which is no loss once that has stopped.
template <class A>
TROUPE_INLINE bool is_housekeeping(std::type_identity<A> /*receiver*/, Header /*message*/) {
  return false;
}
template <class A>
TROUPE_INLINE bool is_housekeeping(std::type_identity<Directory<A>> /*receiver*/, Header message) {
  return message.kind() == Kind::tell && message.id() != 0 && message.id() < kDirectoryMessages;
}

/// What the runtime alone sends to an actor has no way by key.
template <class M>
inline constexpr bool kTravelsByKey =
    sizeof(Addressed<M>) <= kMaxMessageBytes && !kIsReply<M> && !std::is_same_v<M, Down> && !std::is_same_v<M, Idle>;

/// A directory passes each request on once or answers it, so the way of the reply is the actor's own.
template <class M, class A>
TROUPE_INLINE Destination destination(const KeyedRef<A>& to) {
  static_assert(kTravelsByKey<M>, "A message sent by key must fit in 232 bytes, and cannot be a Reply, Down or Idle.");
  return {Access::inner(to).directory, kDirectoryMessages + message_id<A, M>(), TakesRequest<A, M>};
}

template <class A, class M>
struct ReplyThrough<KeyedRef<A>, M> : std::type_identity<ReplyOf<A, M>> {};

/// What travels to `destination<M>(to)`.
template <class To, class M>
TROUPE_INLINE const M& addressed(const To& /*to*/, const M& message) {
  return message;  // NOLINT(bugprone-return-const-ref-from-parameter): it is packed in the caller's expression
}
template <class A, class M>
TROUPE_INLINE Addressed<M> addressed(const KeyedRef<A>& to, const M& message) {
  return {message, Access::inner(to).key};
}

template <class A>
TROUPE_INLINE auto dismissal(const KeyedRef<A>& actor) {
  return pack<Kind::tell>(Access::inner(actor).directory.bits, 0, Dismiss{Access::inner(actor).key});
}

}  // namespace detail
}  // namespace troupe
