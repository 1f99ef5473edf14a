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
    const Header header = Header::in(load_staged(message));
    if (header.kind() == Kind::stop) {
      context_.stop();
      return 0;
    }
    const bool known = visit_type(typename A::Accepts{}, header.id(), [&](auto type) {
      using M = typename decltype(type)::type;
      const Part last = load_staged(message + 2 * slots_for(least(kWordsOf<M>, kMaxMessageWords), true) - 1);
      call(actor, unpack<M>(message), header.kind() == Kind::ask ? token_in_last(last) : Token{});
    });
    return known ? 1 : 0;
  }

  /// Handles the tells of one type in `slots`, in a loop with little else in it. Returns how many it did.
  TROUPE_INLINE u32 handle_streak(A& actor, const Part* parts, u32 slots) {
    // Reading the clock takes as long as a small handler does.
    constexpr u32 kBetweenClocks = 4;
    u32 done = 0;
    visit_type(typename A::Accepts{}, Header::in(load_staged(parts)).id(), [&](auto type) {
      using M = typename decltype(type)::type;
      constexpr u32 kSlots = slots_for(kWordsOf<M>, false);
      const u32 count = slots / kSlots;
      // A small message is fetched while the one before it is handled.
      constexpr u32 kAhead = kSlots <= 2 ? 1 : 0;
      WordsOf<M> next = payload_at<M>(parts);
      do {
        const u32 until = least(done + kBetweenClocks, count);
        TROUPE_ROLLED
        do {
          const WordsOf<M> fetched = payload_at<M>(parts + 2 * kSlots * least(done + kAhead, count - 1));
          call(actor, from_words<M>(kAhead != 0 ? next : fetched), {});
          next = fetched;
        } while (++done != until && !stopping());
      } while (done != count && !stopping() && !context_.site_.lease_is_over());
    });
    return done;
  }

  [[nodiscard]] TROUPE_INLINE bool stopping() const { return context_.stopping_; }

 private:
  template <class M>
  TROUPE_INLINE void call(A& actor, const M& message, Token token) {
    // Spans have closed, and so released, by the time a handler returns.
    call_handler(actor, message, token, context_,
                 [&](const auto& outcome) { answer_with(context_.site_, token, outcome); });
    settle();
  }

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

/// One actor's messages in a window.
struct Mail {
  const Part* parts;
  Address target;
  u32 messages;
};

enum class Visit : u8 { done, put_off, absent };

/// Calls `work(turn, actor)` if the actor lives, unless `may_run` says no once its cell has been asked for.
template <class A, class MayRun, class Work>
TROUPE_INLINE Visit with_actor(const Site& site, Address target, MayRun may_run, Work work) {
  check_actor<A>();
  const World& world = site.world();
  const Cell cell{target, kStrideOf<A>};
  // A cell outside the arena reads as the ledger, which holds no seal.
  u64* state = world.at<u64>(cell.within(world) ? cell.offset() : 0);
  const u64 seal = load_own(state + kStrideOf<A> / 8 - 1);
  WordsOf<A> copy;
  if constexpr (kInRegisters<A>) {
    for (u32 i = 0; i < kWordsOf<A>; i += 2) {
      const u64 pair = load_own(state + i / 2);
      copy.words[i] = static_cast<u32>(pair);
      if (i + 1 < kWordsOf<A>) copy.words[i + 1] = static_cast<u32>(pair >> 32);
    }
  }
  if (!may_run()) return Visit::put_off;
  if (!cell.matches(world, seal)) return Visit::absent;

  Turn<A> turn(site, cell);
  if constexpr (kInRegisters<A>) {
    A actor = from_words<A>(copy);
    work(turn, actor);
    copy = to_words(actor);
    for (u32 i = 0; i < kWordsOf<A>; i += 2) {
      state[i / 2] = copy.words[i] | (i + 1 < kWordsOf<A> ? u64{copy.words[i + 1]} << 32 : 0);
    }
  } else {
    work(turn, *reinterpret_cast<A*>(state));
  }
  if (turn.stopping()) retire(world, cell);
  return Visit::done;
}

/// Runs one actor's messages in order, on this thread.
template <class P, class MayRun>
TROUPE_INLINE void run_messages(const Site& site, Mail mail, MayRun may_run, Progress& progress) {
  Visit visit = Visit::absent;
  visit_type(P{}, mail.target.type(), [&](auto type) {
    using A = typename decltype(type)::type;
    visit = with_actor<A>(site, mail.target, may_run, [&](Turn<A>& turn, A& actor) {
      do {
        progress.handled += turn.handle(actor, mail.parts + 2 * first_bit(mail.messages));
        mail.messages &= mail.messages - 1;
      } while (mail.messages != 0 && !turn.stopping() && !site.lease_is_over());
    });
  });
  if (visit == Visit::absent) {
    bury(site, mail.parts, mail.messages);
  } else {
    progress.left |= mail.messages;
  }
}

/// Runs tells of one type that lie back to back, and returns how many; none if the actor does not exist.
template <class P>
TROUPE_INLINE u32 run_streak(const Site& site, Address target, const Part* parts, u32 slots) {
  u32 done = 0;
  visit_type(P{}, target.type(), [&](auto type) {
    using A = typename decltype(type)::type;
    with_actor<A>(
        site, target, [] { return true; },
        [&](Turn<A>& turn, A& actor) { done = turn.handle_streak(actor, parts, slots); });
  });
  return done;
}

}  // namespace troupe::detail
