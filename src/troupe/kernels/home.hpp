// A home: the crew that drains one inbox and runs the actors behind it.
//
// When one actor's messages crowd the inbox, that actor is hot, and the inbox is read by two cursors. The front one
// runs everyone else's messages and skips the hot actor's; the rear one follows with just those. So a backlog delays
// its own actor alone, and nothing is copied.
#pragma once

#include <troupe/kernels/sweep.hpp>

namespace troupe::detail {

template <class P>
class Home {
 public:
  TROUPE_INLINE Home(const Site& site, Part* room, Part* hot_room)
      : site_(site),
        inbox_(site.lease->inboxes[site.home]),
        door_(site.block->doors[site.home % kHomes]),
        room_(room),
 hot_room_(hot_room),
        front_(inbox_.front),
        rear_(inbox_.rear),
        hot_(inbox_.hot),
        
        batches_(static_cast<u32>(load(&inbox_.done) >> 32)) {}

  [[nodiscard]] TROUPE_INLINE static bool has_work() { return true; }

  /// Reads what has arrived and runs it. False if there was nothing to do.
  TROUPE_INLINE bool work() {
    const World& world = site_.world();
    const bool at_rear = hot_ != 0 && rear_is_next_;
    Cursor cursor = at_rear ? rear_ : front_;
    u32 span = at_rear ? kHaulSlots : span_;
    if (at_rear && cursor.position / kPageSlots == front_.position / kPageSlots) span = front_.position - cursor.position;
    const bool hauls = hot_ != 0 && span > kWindowSlots && take(&site_.block->hot_room_taken);
    const Part* room = hauls ? hot_room_ : room_;
    const u32 ready = hauls ? read_inbox<kHaulSlots>(world, hot_room_, cursor.position, span)
                            : read_inbox<kWindowSlots>(world, room_, cursor.position, span);
    if (!at_rear) span_ = next_span(ready);
    if (ready == 0 && hot_ == 0) return false;

    // The porter holds the door for one handler at most.
    while (!take(&door_.taken)) pause(32);
    const u32 before = cursor.position;
    bool ran = false;
    for (u32 passed = 0; passed < ready;) {
      const Window window = parse(room + 2 * passed, least(ready - passed, kWindowSlots));
      ran |= advance(window, cursor, at_rear);
      passed += window.slots;
      if (window.slots == 0 || cursor.position != before + passed) break;
      if (passed < ready && crew::share(site_.lease_is_over()) != 0) break;
    }
    if (at_rear || hot_ == 0) rear_ = cursor;
    if (!at_rear) front_ = cursor;
    if (hot_ != 0) choose_cursor(at_rear, ran, cursor.position != before);
    if (rear_.position == front_.position) hot_ = 0;
    crew::sync();
    if (crew::rank() == 0) {
      door_.position = front_.position;
      door_.hot = hot_;
      give_flag(&door_.taken);
      if (hauls) give_flag(&site_.block->hot_room_taken);
      
    }
    publish(inbox_, ++batches_, rear_.position);
    return true;
  }

  /// Saves the cursors for the next lease. True if messages remain.
  TROUPE_INLINE bool leave() {
    if (hot_ == 0) {
      front_.position = rear_.position = return_pages(site_.world(), inbox_, front_.position);
      publish(inbox_, batches_, rear_.position);
    }
    if (crew::rank() != 0) return false;
    inbox_.front = front_;
    inbox_.rear = rear_;
    inbox_.hot = hot_;
    
    return load(&inbox_.tail) != tail_at(rear_.position);
  }

 private:
  TROUPE_INLINE static bool take(u32* flag) {
    const bool taken = crew::once([&] { return take_flag(flag); }) != 0;
    crew::sync();
    return taken;
  }

  /// Moves a cursor over a window. True if it ran handlers.
  TROUPE_INLINE bool advance(const Window& window, Cursor& cursor, bool at_rear) {
    if (window.slots != 0) return run_window(window, cursor, at_rear);
    if (window.opens_with(Kind::jump)) {
      if (at_rear || hot_ == 0) leave_page(site_.world(), inbox_, cursor.position / kPageSlots);
      cursor = {static_cast<u32>(window.target(0)) * kPageSlots, 0};
      span_ = kHaulSlots;
    } else if (window.opens_with(Kind::sweep)) {
      // All but a birth must come after the hot actor's earlier messages, so they wait for the rear to catch up.
      const bool may_run = hot_ == 0 || unpack<Sweep>(window.parts).op == Sweep::Op::birth;
      if (at_rear || (may_run && run_sweep<P>(site_, window.parts, inbox_.swept)))
        cursor.position += window.header(0).slots();
    }
    return false;
  }

  TROUPE_INLINE bool run_window(const Window& window, Cursor& cursor, bool at_rear) {
    u32 messages = window.messages & ~cursor.finished;
    bool alike = false;
    if (hot_ != 0 || (window.ready == kWindowSlots && cursor.finished == 0)) {
      const Part first = load_staged(window.parts);
      const u64 suspect = hot_ != 0 ? hot_ : first.low;
      const auto [theirs, like_first] = crew::select_twice(messages, [&](u32 slot) {
        const Part part = load_staged(window.at(slot));
        return crew::Verdicts{part.low == suspect, Header::in(part).content() == Header::in(first).content()};
      });
      if (hot_ == 0 && count_bits(theirs) > 1 && 4 * count_bits(theirs) >= count_bits(messages)) {
        hot_ = suspect;
        rear_ = cursor;
        streak_ = 0;
      }
      alike = at_rear && (theirs & like_first) == window.messages && Header::in(first).kind() == Kind::tell;
      if (hot_ != 0) messages = at_rear ? theirs : messages & ~theirs;
      if (messages == 0) {
        cursor = {cursor.position + window.slots, static_cast<u32>(u64{cursor.finished} >> window.slots)};
        return false;
      }
    }
    Progress progress;
    crew::each_group(
        messages, [&](u32 slot) { return window.target(slot); },
        [&](u64 target, u32 group) {
          run_messages<P>(site_, {window.parts, {target}, group, alike}, [] { return true; }, progress);
        });
    const u32 left = crew::unite(progress.left);
    const u32 handled = crew::sum(progress.handled);
 if (crew::rank() == 0) add_own(&inbox_.handled, handled);
    const u32 passed = left != 0 ? first_bit(left) : window.slots;
    cursor.position += passed;
    cursor.finished = static_cast<u32>(u64{cursor.finished | (messages & ~left)} >> passed);
    return messages != 0;
  }

  /// The cursors alternate, so neither side starves. Skipping is cheap, so one that only skipped may go again; and
  /// the rear gets two turns for each look that the front takes at an empty inbox.
  TROUPE_INLINE void choose_cursor(bool at_rear, bool ran, bool moved) {
    if (!at_rear) front_is_idle_ = !moved;
    const u32 longest = !moved ? 1 : !ran ? 8 : at_rear && front_is_idle_ ? 2 : 1;
    if (++streak_ < longest) return;
    streak_ = 0;
    rear_is_next_ = !at_rear;
  }

  

  Site site_;
  Inbox& inbox_;
  Door& door_;
  Part* room_;
  Part* hot_room_;  // Larger, and shared by the block's homes.
  Cursor front_;
  Cursor rear_;
  u64 hot_;
  
  u32 batches_;
  
  u32 span_ = kWindowSlots;
  u32 streak_ = 0;
  bool rear_is_next_ = false;
  bool front_is_idle_ = false;
};

}  // namespace troupe::detail
