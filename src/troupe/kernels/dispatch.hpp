// From a message in a window to its handler. Everything here inlines into the pool's kernel.
#pragma once

#include <troupe/kernels/fate.hpp>

namespace troupe::detail {

/// On the GPU a small state is worked on in registers, and fetched in the same trip to memory as its seal.
template <class A>
inline constexpr bool kInRegisters = kOnGpu && sizeof(A) <= 96;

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

/// Calls `work(turn, actor)` if the actor is running, unless `may_run` says no once its cell has been asked for.
template <class A, bool kAside, class MayRun, class Work>
TROUPE_INLINE Visit with_actor(const Site& site, Cell cell, MayRun may_run, Work work) {
  check_actor<A>();
  const World& world = site.world();

  // A cell outside the arena reads as the ledger, which holds no seal.
  u64* state = world.at<u64>(cell.within(world) ? cell.offset() : 0);
  const u64 seal = load_own(state + kStrideOf<A> / 8 - 1);
  WordsOf<A> copy;
  [[maybe_unused]] u64 was[kInRegisters<A> ? divide_up(kWordsOf<A>, 2) : 1];
  if constexpr (kInRegisters<A>) {
    for (u32 i = 0; i < kWordsOf<A>; i += 2) {
      const u64 pair = was[i / 2] = load_own(state + i / 2);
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
      store_changed(state + i / 2, was[i / 2],
                    copy.words[i] | (i + 1 < kWordsOf<A> ? u64{copy.words[i + 1]} << 32 : 0));
    }
  } else {
    work(turn, *reinterpret_cast<A*>(state));
  }
  if (!turn.stopping()) return Visit::done;
  if constexpr (kAside) {
    undergo<A>(site, cell, turn.fate());
  } else {
    call_apart<undergo<A>>(site, cell, turn.fate());
  }
  return Visit::done;
}

/// Runs one actor's messages in order, on this thread, and leaves in `mail` those that it did not.
template <class P, bool kAside, class MayRun>
TROUPE_INLINE Visit visit_with(const Site& site, Mail& mail, MayRun may_run, u32& handled) {
  Visit visit = Visit::absent;
  visit_type(P{}, mail.target.type(), [&](auto type) {
    using A = typename decltype(type)::type;
    const Cell cell = kAside ? locate(site.world(), mail.target, kStrideOf<A>) : Cell{mail.target, kStrideOf<A>};
    visit = with_actor<A, kAside>(site, cell, may_run, [&](Turn<A>& turn, A& actor) {
      do {
        handled += turn.handle(actor, mail.parts + 2 * first_bit(mail.messages), kFirstKind<P, A>);
        mail.messages &= mail.messages - 1;
      } while (mail.messages != 0 && !turn.stopping() && !site.lease_is_over());
    });
  });
  return visit;
}

/// The stride of an actor's type, or 0 if the pool has no such type.
template <class P>
TROUPE_INLINE u32 stride_in(P pool, Address actor) {
  u32 stride = 0;
  visit_type(pool, actor.type(), [&](auto type) { stride = kStrideOf<typename decltype(type)::type>; });
  return stride;
}

/// The one copy of the handlers that all the rare paths share. It also deals with actors that are not running.
template <class P>
TROUPE_COLD Progress run_aside(Site site, Mail mail) {
  u32 handled = 0;
  if (visit_with<P, true>(site, mail, [] { return true; }, handled) != Visit::absent) return {mail.messages, handled};
  const Cell cell = locate(site.world(), mail.target, stride_in(P{}, mail.target));
  for (; mail.messages != 0; mail.messages &= mail.messages - 1) {
    const Part* message = mail.parts + 2 * first_bit(mail.messages);
    bool matters = true;
    visit_type(P{}, mail.target.type(), [&](auto type) { matters = !is_housekeeping(type, Header::in(*message)); });
    if (matters) set_aside(site, cell, message);
  }
  return {};
}

template <class P, class MayRun>
TROUPE_INLINE void run_messages(const Site& site, Mail mail, MayRun may_run, Progress& progress) {
  if (visit_with<P, false>(site, mail, may_run, progress.handled) == Visit::absent) {
    const Progress aside = call_apart<run_aside<P>>(site, mail);
    mail.messages = aside.left;
    progress.handled += aside.handled;
  }
  progress.left |= mail.messages;
}

/// Runs tells of one type that lie back to back, and returns how many; none if the actor needs `run_aside`.
template <class P, bool kTeamsOnly = false>
TROUPE_INLINE u32 run_streak(const Site& site, Address target, const Part* parts, u32 slots) {
  u32 done = 0;
  visit_type(P{}, target.type(), [&](auto type) {
    using A = typename decltype(type)::type;
    if constexpr (!kTeamsOnly || kLinesOfActor<A> != 0) {
      with_actor<A, false>(
          site, {target, kStrideOf<A>}, [] { return true; },
          [&](Turn<A>& turn, A& actor) { done = turn.handle_streak(actor, parts, slots, kFirstKind<P, A>); });
    }
  });
  return done;
}

template <class P>
TROUPE_COLD u32 run_streak_of_team(Site site, Address target, const Part* parts, u32 slots) {
  const u32 done = run_streak<P, true>(site.with_near_lease(), target, parts, slots);
  add_own(&site.inbox().handled, done);
  return done;
}

}  // namespace troupe::detail
