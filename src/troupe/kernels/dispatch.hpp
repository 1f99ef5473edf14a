// From a message in a window to its handler. Everything here inlines into the pool's kernel.
#pragma once

#include <troupe/kernels/context.hpp>

namespace troupe::detail {

/// On the GPU a small state is worked on in registers, and fetched in the same trip to memory as its seal.
template <class A>
inline constexpr bool kInRegisters = kOnGpu && sizeof(A) <= 96;

/// One actor at work, for one or more messages in a row.
template <class A>
class Turn {
 public:
  TROUPE_INLINE Turn(const Site& site, Cell cell) : context_(site, cell) {}

  TROUPE_INLINE void start(A& actor) {
    if constexpr (requires { actor.start(context_); }) {
      actor.start(context_);
    } else if constexpr (requires { actor.start(); }) {
      actor.start();
    }
    settle();
  }

  /// Returns 1 if a handler ran.
  TROUPE_INLINE u32 handle(A& actor, const Part* message) {
    const Header header = Header::in(*message);
    if (header.kind() == Kind::stop) {
      context_.stop();
      return 0;
    }
    const Token token = token_in(message);
    const bool known = visit_type(typename A::Accepts{}, header.id(), [&](auto type) {
      using M = typename decltype(type)::type;
      // Spans have closed, and so released, by the time a handler returns.
      call_handler(actor, unpack<M>(message), token, context_,
                   [&](const auto& outcome) { answer_with(context_.site_, token, outcome); });
    });
    settle();
    return known ? 1 : 0;
  }

  [[nodiscard]] TROUPE_INLINE bool stopping() const { return context_.stopping_; }

 private:
  TROUPE_INLINE void settle() {
    if (context_.reserved_ != 0) repay_mail(context_.site_.world(), context_.reserved_);
    context_.reserved_ = 0;
    context_.wrote_ = false;
  }

  Context context_;
};

/// Counts messages to an actor that does not exist, and fails those that are asks.
TROUPE_COLD void bury(Site site, const Part* parts, u32 messages) {
  for (; messages != 0; messages &= messages - 1) {
    count_dead_letter(site.world(), Error::no_such_actor);
    answer_with(site, token_in(parts + 2 * first_bit(messages)), Error::no_such_actor);
  }
}

struct Progress {
  u32 left = 0;  ///< Messages that must be offered again.
  u32 handled = 0;
};

template <class A, class MayRun>
TROUPE_INLINE void run_actor(const Site& site, const Part* parts, Address target, u32 messages, MayRun may_run,
                             Progress& progress) {
  check_actor<A>();
  const World& world = site.world();
  const Cell cell{target, kStrideOf<A>};
  constexpr u32 kWords = kInRegisters<A> ? divide_up<u32>(sizeof(A), 8) : 1;
  // A cell outside the arena reads as the ledger, which holds no seal.
  auto* state = world.at<u64>(cell.within(world) ? cell.offset() : 0);
  const u64 seal = load_own(state + kStrideOf<A> / 8 - 1);
  u64 words[kWords];
  if constexpr (kInRegisters<A>) {
    for (u32 i = 0; i < kWords; ++i) words[i] = load_own(state + i);
  }
  if (!may_run()) {
    progress.left |= messages;
    return;
  }
  if (!cell.matches(world, seal)) {
    bury(site, parts, messages);
    return;
  }

  Turn<A> turn(site, cell);
  const auto drain = [&](A& actor) {
    do {
      progress.handled += turn.handle(actor, parts + 2 * first_bit(messages));
      messages &= messages - 1;
    } while (messages != 0 && !turn.stopping() && !site.lease_is_over());
  };
  if constexpr (kInRegisters<A>) {
    A actor = from_words<A>(words);
    drain(actor);
    memcpy(words, static_cast<const void*>(&actor), sizeof(A));
    for (u32 i = 0; i < kWords; ++i) state[i] = words[i];
  } else {
    drain(*reinterpret_cast<A*>(state));
  }
  progress.left |= messages;
  if (turn.stopping()) retire(world, cell);
}

/// Runs one actor's messages of a window in order, on this thread, unless `may_run` says no at the last moment.
template <class P, class MayRun>
TROUPE_INLINE void run_messages(const Site& site, const Part* parts, Address target, u32 messages, MayRun may_run,
                                Progress& progress) {
  const bool known = visit_type(P{}, target.type(), [&](auto type) {
    run_actor<typename decltype(type)::type>(site, parts, target, messages, may_run, progress);
  });
  if (!known) bury(site, parts, messages);
}

}  // namespace troupe::detail
