// What the runtime needs to know of an actor type that lives in a pool.
#pragma once

#include <troupe/kernels/cells.hpp>
#include <troupe/kernels/messages.hpp>

namespace troupe::detail {

template <class A>
TROUPE_FN constexpr void check_actor() {
  static_assert(std::is_trivially_copyable_v<A>, "An actor in a pool must be trivially copyable.");
  static_assert(sizeof(A) <= kMaxStateBytes, "An actor must fit in 4096 bytes, so put larger state in a buffer.");
  static_assert(alignof(A) <= 16, "An actor must not be aligned to more than 16 bytes.");
}

template <class A>
TROUPE_FN constexpr Brood brood_of(u32 pool, u32 type, u32 count) {
  check_actor<A>();
  return {pool, type, kStrideOf<A>, sizeof(A), count};
}

/// Makes the state that spawned actors start from, by a constructor or, for an aggregate, member by member.
template <class A, class... Args>
TROUPE_INLINE A construct(const Args&... args) {
  if constexpr (std::is_aggregate_v<A> && !(sizeof...(Args) == 1 && (std::is_same_v<Args, A> && ...))) {
    return A{args...};
  } else {
    return A(args...);
  }
}

template <class A>
TROUPE_FN constexpr u64 hash_name() {
  u64 hash = 0xCBF29CE484222325ULL;
  for (const char letter : __PRETTY_FUNCTION__) hash = (hash ^ static_cast<u8>(letter)) * 0x100000001B3ULL;
  return hash | 1;
}

/// Lets a `Context`, which knows no pool's types, find one in its pool. Compilers spell names differently, so a key
/// never leaves the code that computed it.
template <class A>
inline constexpr u64 kTypeKey = hash_name<A>();

}  // namespace troupe::detail
