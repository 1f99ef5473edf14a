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

  /// Handles tells of one type that lie back to back, in a loop with nothing else in it. Returns how many it did.
  TROUPE_INLINE u32 handle_alike(A& actor, const Part* message, u32 count) {
    u32 done = 0;
    visit_type(typename A::Accepts{}, Header::in(load_staged(message)).id(), [&](auto type) {
      using M = typename decltype(type)::type;
      do {
        call(actor, unpack<M>(message), {});
        message += 2 * slots_for(kWordsOf<M>, false);
      } while ((++done != count) & !stopping() & !context_.site_.lease_is_over());  // One branch, not three.
    });
    return done;
  }

  [[nodiscard]] TROUPE_INLINE bool stopping() const { return context_.stopping_; }

 private:
  template <class M>
  TROUPE_INLINE void call(A& actor, const M& message, Token token) {
    // Spans have closed, and so released, by the time a handler returns.
    call_handler(actor, message, token, context_, [&](const auto& outcome) { answer_with(context_.site_, token, outcome); });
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
  bool alike;  ///< They are all that the window holds, and tells of one type.
};

/// The cell as words. One outside the arena reads as the ledger, which holds no seal.
template <class A>
TROUPE_INLINE u64* words_of_cell(const World& world, Address actor) {
  const Cell cell{actor, kStrideOf<A>};
  return world.at<u64>(cell.within(world) ? cell.offset() : 0);
}

template <class A, class MayRun>
TROUPE_INLINE void run_actor(const Site& site, Mail mail, MayRun may_run, Progress& progress) {
  check_actor<A>();
  const World& world = site.world();
  const Cell cell{mail.target, kStrideOf<A>};
  u64* state = words_of_cell<A>(world, mail.target);
  const u64 seal = load_own(state + kStrideOf<A> / 8 - 1);
  WordsOf<A> copy;
  if constexpr (kInRegisters<A>) {
    for (u32 i = 0; i < kWordsOf<A>; i += 2) {
      const u64 pair = load_own(state + i / 2);
      copy.words[i] = static_cast<u32>(pair);
      if (i + 1 < kWordsOf<A>) copy.words[i + 1] = static_cast<u32>(pair >> 32);
    }
  }
  if (!may_run()) {
    progress.left |= mail.messages;
    return;
  }
  if (!cell.matches(world, seal)) {
    bury(site, mail.parts, mail.messages);
    return;
  }

  Turn<A> turn(site, cell);
  const auto drain = [&](A& actor) {
    if (const u32 done = mail.alike ? turn.handle_alike(actor, mail.parts, count_bits(mail.messages)) : 0) {
      progress.handled += done;
      mail.messages &= ~low_bits(done * Header::in(load_staged(mail.parts)).slots());
      return;
    }
    do {
      progress.handled += turn.handle(actor, mail.parts + 2 * first_bit(mail.messages));
      mail.messages &= mail.messages - 1;
    } while (mail.messages != 0 && !turn.stopping() && !site.lease_is_over());
  };
  if constexpr (kInRegisters<A>) {
    A actor = from_words<A>(copy);
    drain(actor);
    copy = to_words(actor);
    for (u32 i = 0; i < kWordsOf<A>; i += 2) {
      state[i / 2] = copy.words[i] | (i + 1 < kWordsOf<A> ? u64{copy.words[i + 1]} << 32 : 0);
    }
  } else {
    drain(*reinterpret_cast<A*>(state));
  }
  progress.left |= mail.messages;
  if (turn.stopping()) retire(world, cell);
}

/// Runs one actor's messages in order, on this thread, unless `may_run` says no at the last moment.
template <class P, class MayRun>
TROUPE_INLINE void run_messages(const Site& site, const Mail& mail, MayRun may_run, Progress& progress) {
  const bool known = visit_type(P{}, mail.target.type(), [&](auto type) {
    run_actor<typename decltype(type)::type>(site, mail, may_run, progress);
  });
  if (!known) bury(site, mail.parts, mail.messages);
}

}  // namespace troupe::detail
