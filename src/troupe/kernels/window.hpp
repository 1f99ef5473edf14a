// Reading from rings: a crew copies up to 32 slots into a window of its own, and finds the whole messages there.
#pragma once

#include <troupe/kernels/crew.hpp>
#include <troupe/kernels/inbox.hpp>

namespace troupe::detail {

inline constexpr u32 kWindowSlots = 32;
/// An idle reader polls only this many slots.
inline constexpr u32 kIdleSlots = 4;

struct Window {
  const Part* parts;
  u32 ready;     ///< Slots that are stamped.
  u32 slots;     ///< Slots that hold whole messages, up to the first that must be handled alone.
  u32 messages;  ///< The first slot of each of those, as a mask.

  [[nodiscard]] TROUPE_INLINE const Part* at(u32 slot) const { return parts + 2 * slot; }
  [[nodiscard]] TROUPE_INLINE Header header(u32 slot) const { return Header::in(*at(slot)); }
  [[nodiscard]] TROUPE_INLINE u64 target(u32 slot) const { return at(slot)->low; }

  /// True if the window opens with a whole message that must be handled alone.
  [[nodiscard]] TROUPE_INLINE bool opens_with(Kind kind) const {
    return slots == 0 && ready != 0 && header(0).kind() == kind && header(0).slots() <= ready;
  }
};

TROUPE_INLINE Window parse(const Part* parts, u32 ready) {
  Window window{parts, ready, 0, 0};
  if (ready == 0) return window;
  const u32 firsts = crew::select(low_bits(ready), [&](u32 slot) { return window.header(slot).kind() != Kind::none; });
  const u32 cut = crew::select(firsts, [&](u32 slot) {
    const Header header = window.header(slot);
    return slot + header.slots() > ready || header.kind() >= Kind::sweep;
  });
  window.slots = cut != 0 ? first_bit(cut) : ready;
  window.messages = firsts & low_bits(window.slots);
  return window;
}

/// Reads up to `span` slots of an inbox into `room`.
TROUPE_INLINE Window read_inbox(const World& world, Part* room, u32 position, u32 span) {
  const Part* from = world.slot(position);
  const u32 parts = 2 * least(span, kPageSlots - position % kPageSlots);
  const u32 ready = crew::gather<2>(
      room, parts, [&](u32 i) { return from + i; }, [](u32, u64 high) { return (stamp_in(high) & kStampBit) != 0; });
  return parse(room, ready / 2);
}

/// How many slots to read after this window: all of them while there is a backlog.
TROUPE_INLINE u32 next_span(const Window& window) { return window.ready >= kIdleSlots ? kWindowSlots : kIdleSlots; }

/// Zeroes a page that its reader has left, and gives it back unless it is the inbox's own.
TROUPE_INLINE void leave_page(const World& world, u32 page, u32 own_page) {
  Part* parts = world.slot(page * kPageSlots);
  for (u32 i = crew::rank(); i < 2 * kPageSlots; i += crew::kWidth) parts[i] = {};
  release_fence();  // The zeros must land before the stamps of whoever gets the page next.
  crew::sync();
  if (page != own_page && crew::rank() == 0) give_mail_page(world, page);
}

/// Tells the census that everything before `position` is finished, and all that it sent is claimed.
TROUPE_INLINE void publish(Inbox& inbox, u32 count, u32 position) {
  if (crew::rank() == 0) store(&inbox.done, u64{count} << 32 | position);
}

/// Moves an empty inbox back to its own page, so that an idle pool holds none of the store. Returns the position.
TROUPE_INLINE u32 return_to_own_page(const World& world, Inbox& inbox, u32 position) {
  const u32 own_page = inbox.own_page;
  if (position / kPageSlots == own_page) return position;
  const u64 empty = tail_at(position);
  if (crew::once([&] { return compare_swap(&inbox.tail, empty, u64{own_page} << 32) == empty; }) == 0) return position;
  leave_page(world, position / kPageSlots, own_page);
  return own_page * kPageSlots;
}

}  // namespace troupe::detail
