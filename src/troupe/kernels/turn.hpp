// One actor at work, for one or more messages in a row, or for one of its hooks.
#pragma once

#include <troupe/kernels/context.hpp>
#include <troupe/kernels/hooks.hpp>
#include <troupe/kernels/team_types.hpp>
#include <troupe/kernels/watchdog.hpp>
#include <troupe/kernels/watchers.hpp>

namespace troupe::detail {

/// What is to happen to an actor outside its handlers.
struct Fate {
  enum class Is : u8 { failure, restart, stop };

  Is is;
  Error cause;
  u64 delay = 0;  ///< Before a restart.
  Token token{};  ///< The ask that has failed.
};

template <class A>
class Turn {
 public:
  TROUPE_INLINE Turn(const Site& site, Cell cell) : context_(site, cell) { note_running(site, cell.address); }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  TROUPE_INLINE ~Turn() { note_running(context_.site_, {}); }

  TROUPE_INLINE void start(A& actor) {
    call_start(actor, context_);
    settle();
  }

  /// Starts again from the range's first state. Buffers that the hooks do not adopt are freed.
  TROUPE_INLINE void restart(A& actor, Error cause) {
    const World& world = context_.site_.world();
    const Cell cell = context_.cell_;
    u32 legacy = cell.has(world, kOwnsBuffers) ? *cell.as_owner(world).first : 0;
    context_.legacy_ = &legacy;
    const auto begin = [&] {
      copy_state<A>(&actor, cell.header(world).prototype());
      start(actor);
    };
    if constexpr (HasRestartHook<A, Context>) {
      const A old = actor;
      begin();
      if (!stopping()) call_restart(actor, old, cause, context_);
      settle();
    } else {
      begin();
    }
    context_.legacy_ = nullptr;
    if (legacy != 0) free_from(world, cell.as_owner(world), legacy);
  }

  TROUPE_INLINE void stop(A& actor, Error reason) {
    call_stop(actor, reason, context_);
    settle();
  }

  /// Returns 1 if a handler ran.
  TROUPE_INLINE u32 handle(A& actor, const Part* message, u32 first_kind) {
    const Header header = Header::in(load_staged(message));
    if (header.kind() == Kind::stop) {
      context_.stop();
      return 0;
    }
    Lap lap;
    const bool known = visit_type(typename A::Accepts{}, header.id(), [&](auto type) {
      using M = typename decltype(type)::type;
      const Part last = load_staged(message + 2 * slots_for(least(kWordsOf<M>, kMaxMessageWords), true) - 1);
      // Lanes with other messages take their turns before they all meet again, so the clock is read in here.
      lap = begin_lap(context_.site_, first_kind + message_id<A, M>());
      call(actor, unpack<M>(message), header.kind() == Kind::ask ? token_in_last(last) : Token{});
      end_lap(context_.site_, lap);
    });
    if (known) close_lap(context_.site_, context_.cell_.address, lap, [&] { return sent_in(message); }, 1, failed());
    if (!known && header.is_watch()) take_watch(context_.site_, context_.cell_, message);
    return known ? 1 : 0;
  }

  /// Handles the tells of one type in `slots`, in a loop with little else in it. Returns how many it did.
  TROUPE_INLINE u32 handle_streak(A& actor, const Part* parts, u32 slots, u32 first_kind) {
    // Reading the clock takes as long as a small handler does, so once handlers have proved small it is read less.
    constexpr u32 kSmallTicks = 256;
    constexpr u32 kSlowTicks = 1U << 14;
    const u32 began = ticks();
    const u32 row_began = kOnGpu && is_traced(context_.site_) ? short_now() : began;
    const u32 id = Header::in(load_staged(parts)).id();
    u32 between_clocks = 1;
    u32 done = 0;
    visit_type(typename A::Accepts{}, id, [&](auto type) {
      using M = typename decltype(type)::type;
      constexpr u32 kSlots = slots_for(kWordsOf<M>, false);
      const u32 count = slots / kSlots;
      // A small message is fetched while the one before it is handled.
      constexpr u32 kAhead = kSlots <= 2 ? 1 : 0;
      WordsOf<M> next = payload_at<M>(parts);
      for (;;) {
        const u32 until = least(done + between_clocks, count);
        TROUPE_ROLLED
        do {
          const WordsOf<M> fetched = payload_at<M>(parts + 2 * kSlots * least(done + kAhead, count - 1));
          call(actor, from_words<M>(kAhead != 0 ? next : fetched), {});
          next = fetched;
        } while (++done != until && !stopping());
        const u32 now = ticks();
        if (done == count || stopping() || context_.site_.lease_is_over(now)) break;
        between_clocks = now - began < done * kSmallTicks ? 16 : now - began < done * kSlowTicks ? 4 : 1;
      }
    });
    close_lap(
        context_.site_, context_.cell_.address, lap_since(context_.site_, first_kind + id, row_began),
        [&] { return sent_in(parts); }, done, failed());
    return done;
  }

  /// One thread's part in a team's handler. `answers()` is true on one of them, once the reply may leave.
  template <class M, class ATeam, class Answers>
  TROUPE_INLINE void call_together(A& actor, const M& message, Token token, ATeam& team, Answers answers) {
    call_handler(actor, message, token, team, [&](const auto& outcome) {
      if (answers() && !failed()) answer_with(context_.site_, token, outcome);
    });
    if (failed()) failed_ask_ = token;
    settle();
  }

  TROUPE_INLINE Context& context() { return context_; }

  /// True once the actor has stopped itself or failed.
  [[nodiscard]] TROUPE_INLINE bool stopping() const { return context_.stopping_; }
  [[nodiscard]] TROUPE_INLINE Fate fate() const {
    return {failed() ? Fate::Is::failure : Fate::Is::stop, context_.failure_, 0, failed_ask_};
  }
  [[nodiscard]] TROUPE_INLINE bool failed() const { return context_.failure_ != Error::none; }

 private:
  /// Whoever reads a message for a team takes it to `call_team`, so none comes here.
  template <class M>
    requires(kLineBitOf<A, M> != 0)
  TROUPE_INLINE static void call(A& /*actor*/, const M& /*message*/, Token /*token*/) {}

  template <class M>
    requires(kLineBitOf<A, M> == 0)
  TROUPE_INLINE void call(A& actor, const M& message, Token token) {
    // Spans have closed, and so released, by the time a handler returns.
    call_handler(actor, message, token, context_, [&](const auto& outcome) {
      if (!failed()) answer_with(context_.site_, token, outcome);
    });
    if (failed()) failed_ask_ = token;
    settle();
  }

  TROUPE_INLINE void settle() {
    if (context_.reserved_ != 0) repay_mail(context_.site_.world(), context_.reserved_);
    context_.reserved_ = 0;
    context_.wrote_ = false;
  }

  Context context_;
  Token failed_ask_;
};

}  // namespace troupe::detail
