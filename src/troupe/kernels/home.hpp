// A home: the crew that drains one inbox and runs the actors behind it.
#pragma once

#include <troupe/kernels/fan_out.hpp>
#include <troupe/kernels/hot.hpp>
#include <troupe/kernels/sweep.hpp>

namespace troupe::detail {

struct HomeState {
  Cursor front;
  u32 batches;
  bool hot;
  bool midway;
  bool crowded;
  bool awaiting;
};

template <class P>
class Home {
 public:
  TROUPE_INLINE Home(const Site& site, Part* room, Part* hot_room) : site_(site), room_(room), hot_room_(hot_room) {}

  TROUPE_INLINE void enter() {
    // A slow handler may leave a lease time for one window only, and that must be a full one to find a hot actor.
    restore(
        {inbox().front, static_cast<u32>(load(&inbox().done) >> 32), door().hot != 0, inbox().swept != 0, true, false});
  }
  [[nodiscard]] TROUPE_INLINE HomeState state() const { return {front_, batches_, hot_, midway_, crowded_, awaiting_}; }
  TROUPE_INLINE void restore(const HomeState& state) {
    front_ = state.front;
    batches_ = state.batches;
    hot_ = state.hot;
    midway_ = state.midway;
    crowded_ = state.crowded;
    awaiting_ = state.awaiting;
  }

  [[nodiscard]] TROUPE_INLINE static bool has_work() { return true; }

  /// Reads what has arrived and runs it. False if there was nothing to do.
  TROUPE_INLINE bool work() {
    const bool was_hot = hot_;
    if (hot_ && !midway_) {
      begin_work(site_);
      tend_hot_actor();
      end_work(site_);
    }
    const World& world = site_.world();
    const auto give_up = [&] { return was_hot || site_.lease_is_over(); };
    const auto called = [&] { return crew_is_called<P>(site_); };
    const u32 ready = crowded_ ? read_inbox<kWindowSlots>(world, room_, front_.position, kWindowSlots)
                               : await_inbox(world, room_, front_.position, give_up, called);
    crowded_ = ready >= kIdleSlots;
    if (ready == 0) return was_hot;
    if (!close_door(called)) return true;
    begin_work(site_);
    advance(parse(room_, ready));
    end_work(site_);
    awaiting_ = awaits_turn<P>(site_);
    if (!awaiting_) open_door();
    return true;
  }

  TROUPE_INLINE void resume() {
    if (awaiting_) open_door();
    awaiting_ = false;
  }

  /// Saves the cursors for the next lease. True if messages remain.
  TROUPE_INLINE bool leave() {
    if (!hot_) {
      front_.position = return_pages(site_.world(), inbox(), front_.position);
      mark_done(inbox(), batches_, front_.position);
    }
    if (crew::rank() != 0) return false;
    inbox().front = front_;
    inbox().rear = door().rear;
    inbox().hot = door().hot;
    return hot_ || load(&inbox().tail) != tail_at(front_.position);
  }

 private:
  [[nodiscard]] TROUPE_INLINE Inbox& inbox() const { return site_.inbox(); }
  [[nodiscard]] TROUPE_INLINE Door& door() const { return site_.door(); }

  /// Keeps the porter out. It holds the door for one handler at most, and if that is a team's, `give_up` must hold.
  template <class GiveUp>
  TROUPE_INLINE bool close_door(GiveUp give_up) {
    while (!crew::take(&door().taken)) {
      if (give_up()) return false;
      pause(32);
    }
    return true;
  }
  /// The porter calls no team for a home that has a hot actor.
  TROUPE_INLINE void close_hot_door() {
    close_door([] { return false; });
  }

  TROUPE_INLINE void open_door() {
    crew::sync();
    const u32 finished = hot_ ? door().rear.position : front_.position;
    hot_ = finished != front_.position;
    if (crew::rank() == 0) {
      door().position = front_.position;
      if (!hot_) door().hot = 0;
      give_flag(&door().taken);
    }
    mark_done(inbox(), ++batches_, finished);
    crew::sync();
  }

  TROUPE_INLINE void advance(Window window) {
    if (window.slots != 0) {
      if (!hot_ && front_.finished == 0 && runs_one_alone(site_, batches_))
        window = {window.parts, window.ready, window.header(0).slots(), 1};
      if constexpr (kHasTeams<P>) {
        run_up_to_team(window);
      } else {
        run_window(window);
      }
    } else if (window.opens_with(Kind::jump)) {
      const u32 next = jump_target(window.parts);
      if (!hot_)
        leave_page(site_.world(), inbox(), front_.position / kPageSlots, site_.lease->pool, site_.lease->meters.pool,
                   Charge::in(window.parts));
      front_ = {next, 0};
      crowded_ = true;
    } else if (window.opens_with(Kind::sweep)) {
      // What must come after the hot actor's earlier messages waits for the rear to catch up.
      const u32 slots = window.header(0).slots();
      const bool may_run = !hot_ || unpack<Sweep>(window.parts).overtakes();
      if (may_run && call_apart<run_sweep<P>>(site_, room_)) front_.position += slots;
      midway_ = inbox().swept != 0;
    } else if (window.opens_with(Kind::publication)) {
      const u32 slots = window.header(0).slots();
      if (call_apart<fan_out<P>>(site_, room_)) front_.position += slots;
      midway_ = inbox().swept != 0 || (kHasTeams<P> && door().queued != Queued::no);
    }
  }

  TROUPE_INLINE void run_window(const Window& window) {
    u32 messages = window.messages & ~front_.finished;
    if (hot_ || window.ready == kWindowSlots) messages = without_hot_actor(window, messages);
    Progress progress;
    crew::each_group(
        messages, [&](u32 slot) { return window.target(slot); },
        [&](u64 target, u32 group) {
          run_messages<P>(site_, {window.parts, {target}, group}, [] { return true; }, progress);
        });
    front_ = pass(front_, window, messages, crew::unite(progress.left));
    const u32 handled = crew::sum(progress.handled);
    if (crew::rank() == 0) add_own(&inbox().handled, handled);
  }

  /// Runs the window as far as its first message for a team, and then that one.
  TROUPE_INLINE void run_up_to_team(const Window& window) {
    const u32 for_teams =
        crew::select(window.messages, [&](u32 slot) { return line_bit_for<P>(window.at(slot)) != 0; });
    const u32 cut = for_teams != 0 ? first_bit(for_teams) : window.slots;
    const u32 position = front_.position + cut;
    const Window before{window.parts, window.ready, cut, window.messages & low_bits(cut)};
    if (cut != 0 && !run_alike(before)) run_window(before);
    if (for_teams != 0 && front_.position == position && call_team<P>(site_, window.at(cut))) {
      front_.position += window.header(cut).slots();
    }
  }

  /// Runs a window of like tells to one actor that has a team, which never turns hot. A block actor often has one from
  /// each of its neighbours, and its block waits for the last.
  TROUPE_INLINE bool run_alike(const Window& window) {
    if constexpr (kHasBlocks<P>) {
      const Address target{window.target(0)};
      const Header first = window.header(0);
      if (window.messages == 1 || front_.finished != 0 || first.kind() != Kind::tell || !has_team<P>(target))
        return false;
      const auto differs = [&](u32 slot) {
        return window.target(slot) != target.bits || window.header(slot).content() != first.content();
      };
      if (crew::select(window.messages, differs) != 0) return false;
      const u32 done =
          crew::once([&] { return call_apart<run_streak_of_team<P>>(site_, target, window.parts, window.slots); });
      crew::sync();
      front_.position += done * first.slots();
      return done != 0;
    }
    return false;
  }

  /// Leaves out the hot actor's messages. The first actor in a full window turns hot if a quarter of it is its own,
  /// unless it has a team.
  TROUPE_INLINE u32 without_hot_actor(const Window& window, u32 messages) {
    const u64 suspect = hot_ ? door().hot : window.target(0);
    const u32 theirs = crew::select(messages, [&](u32 slot) { return window.target(slot) == suspect; });
    if (!hot_) {
      hot_ = suspect != 0 && front_.finished == 0 && count_bits(theirs) > 1 &&
             4 * count_bits(theirs) >= count_bits(messages) && !has_team<P>({suspect});
      if (!hot_) return messages;
      if (crew::rank() == 0) {
        door().hot = suspect;
        door().rear = front_;
      }
    }
    return messages & ~theirs;
  }

  TROUPE_INLINE void tend_hot_actor() {
    Cursor rear = door().rear;
    {
      HotActor<P> actor(site_, door().hot, room_, hot_room_);
      if (crowded_ && front_.finished == 0) front_.position = actor.skip(front_.position);
      // Before the rear frees a page: the door must never name one that may be in use again.
      close_hot_door();
      open_door();
      // While nobody else has mail, a look at the front for every haul would be wasted.
      TROUPE_ROLLED
      for (u32 hauls = crowded_ ? 1 : 3; hauls != 0 && rear.position != front_.position; --hauls) {
        rear = actor.follow(rear, front_.position);
        if (crew::share(site_.lease_is_over()) != 0) break;
      }
    }
    close_hot_door();
    if (crew::rank() == 0) door().rear = rear;
    open_door();
  }

  Site site_;
  Part* room_;
  Part* hot_room_;
  Cursor front_{};
  u32 batches_ = 0;
  bool hot_ = false;
  bool midway_ = false;  // Through a sweep or a publication, during which no other actor may run.
  bool crowded_ = false;
  bool awaiting_ = false;  // A team's turn, behind a closed door.
};

}  // namespace troupe::detail
