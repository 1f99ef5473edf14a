// Which handlers of a pool take a team, and what those need, worked out at compile time.
#pragma once

#include <troupe/kernels/messages.hpp>
#include <troupe/kernels/muster_state.hpp>

namespace troupe::detail {

/// The line that a message must wait in, as a bit; 0 if one thread handles it.
template <class A, class M>
inline constexpr u32 kLineBitOf = Takes<A, M, Context>     ? 0
                                  : Takes<A, M, BlockTeam> ? 1U << kBlockLine
                                  : Takes<A, M, GridTeam>  ? 1U << kGridLine
                                                           : 0;

struct TeamShape {
  TeamNeeds needs{0, 0};
  u32 message_parts = 0;
  u32 state_parts = 0;

  [[nodiscard]] TROUPE_FN constexpr u32 parts() const { return message_parts + state_parts; }
  TROUPE_FN constexpr TeamShape operator|(const TeamShape& other) const {
    const auto most = [](u32 a, u32 b) { return a < b ? b : a; };
    return {{needs.lines | other.needs.lines, most(needs.scratch_bytes, other.needs.scratch_bytes)},
            most(message_parts, other.message_parts),
            most(state_parts, other.state_parts)};
  }
};

template <class A>
TROUPE_FN constexpr u32 scratch_bytes_of() {
  if constexpr (requires { typename A::Scratch; }) {
    using Scratch = typename A::Scratch;
    static_assert(std::is_trivially_destructible_v<Scratch>, "Scratch memory is never constructed or destroyed.");
    static_assert(alignof(Scratch) <= kScratchAlignment, "Scratch must not be aligned to more than 128 bytes.");
    static_assert(sizeof(Scratch) <= 1U << 20, "Scratch must fit in 1 MiB, and on a GPU in a block's shared memory.");
    return sizeof(Scratch);
  }
  return 0;
}

template <class A, class M>
TROUPE_FN constexpr TeamShape shape_for() {
  if constexpr (kLineBitOf<A, M> != 0) {
    static_assert(sizeof(A) <= kMaxMessageBytes,
                  "An actor with a team must fit in 240 bytes, so put larger state in a buffer.");
    return {{kLineBitOf<A, M>, scratch_bytes_of<A>()},
            2 * least(slots_for(kWordsOf<M>, true), kMaxSlots),
            divide_up(2 + kWordsOf<A>, 3)};
  }
  return {};
}

template <class A, class... Ms>
TROUPE_FN constexpr TeamShape shape_of(Messages<Ms...> /*accepted*/) {
  return (TeamShape{} | ... | shape_for<A, Ms>());
}

template <class... Actors>
TROUPE_FN constexpr TeamShape shape_of(Pool<Actors...> /*pool*/) {
  return (TeamShape{} | ... | shape_of<Actors>(typename Actors::Accepts{}));
}

template <class A>
inline constexpr u32 kLinesOfActor = shape_of<A>(typename A::Accepts{}).needs.lines;
template <class P>
inline constexpr u32 kLinesOfPool = shape_of(P{}).needs.lines;
template <class P>
inline constexpr bool kHasTeams = kLinesOfPool<P> != 0;
template <class P>
inline constexpr bool kHasBlocks = (kLinesOfPool<P> >> kBlockLine & 1) != 0;
template <class P>
inline constexpr bool kHasGrid = (kLinesOfPool<P> >> kGridLine & 1) != 0;
/// Neighbours in a range have neighbouring homes, and those with teams must not share a block. So such a pool deals
/// its homes out to the blocks in turn, where others give each block a row of them.
template <class P>
inline constexpr bool kDealsHomes = kOnGpu && kHasTeams<P>;
template <class P>
inline constexpr u32 kMessageParts = shape_of(P{}).message_parts;
template <class P>
inline constexpr u32 kSummonsParts = shape_of(P{}).parts();

template <class P>
TROUPE_INLINE bool has_team(Address actor) {
  bool found = false;
  visit_type(P{}, actor.type(), [&](auto type) { found = kLinesOfActor<typename decltype(type)::type> != 0; });
  return found;
}

template <class P>
TROUPE_INLINE u32 line_bit_for(Address actor, u32 id) {
  u32 bit = 0;
  visit_type(P{}, actor.type(), [&](auto type) {
    using A = typename decltype(type)::type;
    if constexpr (kLinesOfActor<A> != 0) {
      visit_type(typename A::Accepts{}, id, [&](auto kind) { bit = kLineBitOf<A, typename decltype(kind)::type>; });
    }
  });
  return bit;
}

/// The same for the message at `parts`, in a window.
template <class P>
TROUPE_INLINE u32 line_bit_for(const Part* parts) {
  const Part first = load_staged(parts);
  const Header header = Header::in(first);
  return header.kind() == Kind::stop ? 0 : line_bit_for<P>({first.low}, header.id());
}

}  // namespace troupe::detail
