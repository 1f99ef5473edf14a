// Keeping a backlog to itself.
//
// When one actor's messages crowd an inbox, that actor is hot, and the inbox is read by two cursors. The front one
// runs everyone else's messages and skips the hot actor's; the rear one follows with just those, and frees the pages.
// So a backlog delays its own actor alone, and nothing is copied. The actor is hot until the rear catches up.
#pragma once

#include <troupe/kernels/dispatch.hpp>

namespace troupe::detail {

/// A home's work for its hot actor, a haul at a time. The porter never runs that actor, so the door can stay open.
template <class P>
class HotActor {
 public:
  /// `large_room` belongs to the block; while another home has it, `room` must do.
  TROUPE_INLINE HotActor(const Site& site, u64 address, Part* room, Part* large_room)
      : site_(site),
        address_(address),
        has_large_room_(crew::take(&site.block->hot_room_taken)),
        room_(has_large_room_ ? large_room : room) {}
  HotActor(const HotActor&) = delete;
  HotActor(HotActor&&) = delete;
  HotActor& operator=(const HotActor&) = delete;
  HotActor& operator=(HotActor&&) = delete;
  TROUPE_INLINE ~HotActor() {
    crew::sync();
    if (has_large_room_ && crew::rank() == 0) give_flag(&site_.block->hot_room_taken);
  }

  /// Returns the front's position after a few pages that hold nothing for anyone else.
  TROUPE_INLINE u32 skip(u32 position) {
    constexpr u32 kMostHauls = 8;
    TROUPE_ROLLED
    for (u32 hauls = 0; hauls < kMostHauls; ++hauls) {
      const u32 ready = read(position, kHaulSlots);
      const u32 own = own_slots(room_, ready, [](Header header) { return header.kind() < Kind::sweep; });
      position += own;
      if (own == ready && ready >= kWindowSlots) continue;
      if (own == ready || Header::in(load_staged(room_ + 2 * own)).kind() != Kind::jump) break;
      position = jump_target(room_ + 2 * own);
    }
    return position;
  }

  /// Moves the rear towards `front` by up to a haul, and returns it.
  TROUPE_INLINE Cursor follow(Cursor rear, u32 front) {
    const u32 start = rear.position;
    const u32 ready = read(start, start / kPageSlots == front / kPageSlots ? front - start : kHaulSlots);
    for (u32 passed = 0; passed < ready; passed = rear.position - start) {
      const Part* parts = room_ + 2 * passed;
      const Header first = Header::in(load_staged(parts));
      if (first.kind() == Kind::jump) {
        const u32 next = jump_target(parts);
        leave_page(site_.world(), inbox(), start / kPageSlots, site_.lease->pool, site_.lease->meters.pool,
                   Charge::in(parts));
        return {next, 0};
      }
      if (first.kind() >= Kind::sweep) {
        rear.position += first.slots();  // The front has done it.
      } else if (!run_alike(parts, ready - passed, first, rear)) {
        run_mixed(parse(parts, least(ready - passed, kWindowSlots)), rear);
      }
      if (rear.position == start + passed || crew::share(site_.lease_is_over()) != 0) break;
    }
    return rear;
  }

 private:
  [[nodiscard]] TROUPE_INLINE Inbox& inbox() const { return site_.inbox(); }

  TROUPE_INLINE u32 read(u32 position, u32 span) {
    crew::sync();
    return read_inbox<kHaulSlots>(site_.world(), room_, position, has_large_room_ ? span : least(span, kWindowSlots));
  }

  /// How many slots at the front hold whole messages for the hot actor whose headers pass a test.
  template <class Test>
  TROUPE_INLINE u32 own_slots(const Part* parts, u32 ready, Test test) const {
    for (u32 row = 0; row < ready; row += kWindowSlots) {
      const u32 others = crew::select(low_bits(ready - row), [&](u32 slot) {
        const Part part = load_staged(parts + 2 * (row + slot));
        const Header header = Header::in(part);
        return header.kind() != Kind::none &&
               (part.low != address_ || row + slot + header.slots() > ready || !test(header));
      });
      if (others != 0) return row + first_bit(others);
    }
    return ready;
  }

  /// Runs a row of tells of one type, if the haul goes on with several.
  TROUPE_INLINE bool run_alike(const Part* parts, u32 ready, Header first, Cursor& rear) {
    if (first.kind() != Kind::tell || rear.finished != 0) return false;
    const u32 slots = own_slots(parts, ready, [&](Header header) { return header.content() == first.content(); });
    if (slots < 4 * first.slots()) return false;
    const u32 done = crew::once([&] {
      const u32 handled = run_streak<P>(site_, {address_}, parts, slots);
      add_own(&inbox().handled, handled);
      return handled;
    });
    rear.position += done * first.slots();
    return done != 0;
  }

  TROUPE_INLINE void run_mixed(const Window& window, Cursor& rear) {
    const u32 messages =
        crew::select(window.messages & ~rear.finished, [&](u32 slot) { return window.target(slot) == address_; });
    const auto run = [&] {
      const Progress progress = call_apart<run_aside<P>>(site_, Mail{window.parts, {address_}, messages});
      add_own(&inbox().handled, progress.handled);
      return progress.left;
    };
    rear = pass(rear, window, messages, messages != 0 ? crew::once(run) : 0);
  }

  const Site& site_;
  u64 address_;
  bool has_large_room_;
  Part* room_;
};

}  // namespace troupe::detail
