// What the runtime needs to know of an actor type that lives in a pool.
#pragma once

#include <troupe/kernels/messages.hpp>
#include <troupe/kernels/ranges.hpp>
#include <troupe/kernels/team_types.hpp>

namespace troupe {

/// What a checkpoint knows an actor type by: `static constexpr troupe::Schema kSchema{"bank.Account", 1};`.
/// Raise the version whenever the state changes its layout or its meaning.
struct Schema {
  const char* name;
  std::uint32_t version = 1;
};

}  // namespace troupe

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
  return {pool, type, kStrideOf<A>, sizeof(A), count, (kLinesOfActor<A> >> kGridLine & 1) != 0};
}

template <class A, class... Args>
inline constexpr bool kBuiltByMembers =
    std::is_aggregate_v<A> && !(sizeof...(Args) == 1 && (std::is_same_v<Args, A> && ...));

/// Makes the state that spawned actors start from, by a constructor or, for an aggregate, member by member.
template <class A, class... Args>
TROUPE_INLINE A construct(const Args&... args) {
  if constexpr (kBuiltByMembers<A, Args...>) {
    return A{args...};
  } else {
    return A(args...);
  }
}

/// Copies in the widest units that the alignment of `A` allows; `memcpy` on the GPU would move single bytes.
template <class A>
TROUPE_INLINE void copy_state(void* to, const void* from) {
  memcpy(__builtin_assume_aligned(to, alignof(A)), __builtin_assume_aligned(from, alignof(A)), sizeof(A));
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
