// Reading from rings: a crew copies up to 32 slots into a window of its own, and finds the whole messages there.
#pragma once

#include <troupe/kernels/crew.hpp>
#include <troupe/kernels/inbox.hpp>

namespace troupe::detail {

inline constexpr u32 kWindowSlots = 32;
/// An idle reader polls only this many slots.
inline constexpr u32 kIdleSlots = 4;

/// A busy reader may fetch several windows in one trip to memory.
inline constexpr u32 kHaulSlots = 4 * kWindowSlots;

struct Window {
  const Part* parts;
  u32 ready;     ///< Slots that are stamped.
  u32 slots;     ///< Slots that hold whole messages, up to the first that must be handled alone.
  u32 messages;  ///< The first slot of each of those, as a mask.

  [[nodiscard]] TROUPE_INLINE const Part* at(u32 slot) const { return parts + 2 * slot; }
  [[nodiscard]] TROUPE_INLINE Header header(u32 slot) const { return Header::in(load_staged(at(slot))); }
  [[nodiscard]] TROUPE_INLINE u64 target(u32 slot) const { return load_staged(at(slot)).low; }

  /// True if the window opens with a whole message that must be handled alone.
  [[nodiscard]] TROUPE_INLINE bool opens_with(Kind kind) const {
    return slots == 0 && ready != 0 && header(0).kind() == kind && header(0).slots() <= ready;
  }
};

/// Looks at the first `ready` slots at `parts`, from 1 to 32.
TROUPE_INLINE Window parse(const Part* parts, u32 ready) {
  // A lone message is the case in which latency counts.
  const Header first = Header::in(load_staged(parts));
  if (first.slots() == ready && first.kind() < Kind::sweep) return {parts, ready, ready, 1};
  Window window{parts, ready, 0, 0};
  const auto [firsts, cut] = crew::select_twice(low_bits(ready), [&](u32 slot) {
    const Header header = window.header(slot);
    return crew::Verdicts{header.kind() != Kind::none, slot + header.slots() > ready || header.kind() >= Kind::sweep};
  });
  window.slots = cut != 0 ? first_bit(cut) : ready;
  window.messages = firsts & low_bits(window.slots);
  return window;
}

/// The cursor after a window in which `offered` were to be run, and `left` of them were not.
TROUPE_INLINE Cursor pass(Cursor cursor, const Window& window, u32 offered, u32 left) {
  const u32 slots = left != 0 ? first_bit(left) : window.slots;
  return {cursor.position + slots, static_cast<u32>(u64{cursor.finished | (offered & ~left)} >> slots)};
}

TROUPE_INLINE u32 jump_target(const Part* jump) { return static_cast<u32>(load_staged(jump).low) * kPageSlots; }

struct InboxSlots {
  const Part* first;
  u32 parts;

  TROUPE_INLINE InboxSlots(const World& world, u32 position, u32 span)
      : first(world.slot(position)), parts(2 * least(span, kPageSlots - position % kPageSlots)) {}
  TROUPE_INLINE const Part* operator()(u32 part) const { return first + part; }
};

struct InboxStamp {
  TROUPE_INLINE bool operator()(u32 /*part*/, u64 high) const { return (stamp_in(high) & kStampBit) != 0; }
};

/// Reads up to `span` slots of an inbox into a room of `kRoomSlots`, and returns how many are stamped.
template <u32 kRoomSlots>
TROUPE_INLINE u32 read_inbox(const World& world, Part* room, u32 position, u32 span) {
  const InboxSlots slots(world, position, least(span, kRoomSlots));
  return crew::gather<2 * kRoomSlots / 32>(room, slots.parts, slots, InboxStamp{}) / 2;
}

/// The same for an idle reader with nothing else to do.
template <class GiveUp, class Wanted>
TROUPE_INLINE u32 await_inbox(const World& world, Part* room, u32 position, GiveUp give_up, Wanted wanted) {
  const InboxSlots slots(world, position, kIdleSlots);
  return crew::await(room, slots.parts, slots, InboxStamp{}, give_up, wanted) / 2;
}

/// Zeroes a page that its reader has left, and makes it the spare or gives it back. The inbox's own page is always
/// either in the chain or the spare.
TROUPE_COLD void leave_page(const World& world, Inbox& inbox, u32 page, u32 pool, PoolMeters* meters = nullptr,
                            Charge charge = {}) {
  const u32 own_page = inbox.own_page;
  // These are asked for early, which spares a backlog the waits for them below.
  const u32 spare = load(&inbox.spare);
  PoolGauges& gauges = world.gauges[pool];
  const bool counts = kCounts && crew::rank() == 0;
  const u32 most = counts ? load(&gauges.most_chained) : 0;
  const u32 chained = counts ? fetch_sub(in_device_memory(&gauges.chained), 1) : 0;
  const bool charged = counts && charge.bits != 0;
  const Removal of_type(charged ? &charge.of_type(*meters) : nullptr, 1);
  const Removal of_kind(charged ? &charge.of_kind(*meters) : nullptr, 1);
  Part* parts = world.slot(page * kPageSlots);
  for (u32 i = crew::rank(); i < 2 * kPageSlots; i += crew::kWidth) parts[i] = {};
  release_fence();  // The zeros must land before the stamps of whoever gets the page next.
  crew::sync();
  if (crew::rank() != 0) return;
  if (static_cast<int>(chained) > static_cast<int>(most)) compare_swap(&gauges.most_chained, most, chained);
  of_type.note_peak();
  of_kind.note_peak();
  if (page == own_page) {
    if (const u32 displaced = exchange(&inbox.spare, page)) give_mail_page(world, displaced);
  } else if (spare != 0 || compare_swap(&inbox.spare, 0, page) != 0) {
    give_mail_page(world, page);
  }
}

/// Tells the census that everything before `position` is finished, and all that it sent is claimed.
TROUPE_INLINE void mark_done(Inbox& inbox, u32 count, u32 position) {
  if (crew::rank() == 0) store(&inbox.done, u64{count} << 32 | position);
}

/// Moves an empty inbox back to its own page, so that an idle pool holds none of the store. Returns the position.
TROUPE_COLD u32 return_pages(const World& world, Inbox& inbox, u32 position) {
  const u32 own_page = inbox.own_page;
  const u32 page = position / kPageSlots;
  const u32 moved = crew::once([&] {
    // With no spare, the own page is in the chain.
    if (load(&inbox.spare) == 0) return false;
    const u32 spare = exchange(&inbox.spare, 0);
    if (spare != own_page) {
      if (spare != 0) give_mail_page(world, spare);
      return false;
    }
    if (compare_swap(&inbox.tail, tail_at(position), u64{own_page} << 32) == tail_at(position)) return true;
    store(&inbox.spare, own_page);  // Only the reader ever sets the spare.
    return false;
  });
  if (moved == 0) return position;
  if (kCounts && crew::rank() == 0) fetch_add(&world.gauges[inbox.pool].chained, 1);
  leave_page(world, inbox, page, inbox.pool);
  if (crew::rank() == 0) {
    if (const u32 spare = exchange(&inbox.spare, 0)) give_mail_page(world, spare);
  }
  return own_page * kPageSlots;
}

}  // namespace troupe::detail
