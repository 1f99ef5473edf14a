// A courier: the crew that moves messages from outboxes to the lanes that the host reads.
#pragma once

#include <troupe/kernels/site.hpp>

namespace troupe::detail {

/// A courier's place in one outbox and its lane.
struct OutboxPlace {
  u64 written;
  u64 consumed;  ///< The host's position when it was last read; reading it crosses the link.
  u32 position;
  u32 span;
};

TROUPE_INLINE OutboxPlace enter_outbox(const Site& site, u32 number) {
  const u64 written = site.lease->state->outward[number];
  // Slow handlers may leave a lease time for one look only, which must take in the longest message.
  return {written, written - kLaneSlots, site.outbox(number).front.position, kWindowSlots};
}

/// Moves one window if the lane has room. False if nothing moved.
TROUPE_INLINE bool serve_outbox(const Site& site, u32 number, OutboxPlace& place, Part* room) {
  Inbox& outbox = site.outbox(number);
  Lane& lane = site.lease->link->outward[number];
  const u32 ready = read_inbox<kWindowSlots>(site.world(), room, place.position, place.span);
  place.span = ready >= kIdleSlots ? kWindowSlots : kIdleSlots;
  if (ready == 0) return false;
  const Window window = parse(room, ready);
  if (window.slots != 0) {
    const auto fits = [&] { return place.written - place.consumed + window.slots <= kLaneSlots; };
    if (!fits()) {
      // Pairs with the host's store after it has copied the slots out.
      place.consumed =
          place.written - crew::once([&] { return static_cast<u32>(place.written - load(&lane.consumed)); });
      if (!fits()) return false;
    }
    TROUPE_ROLLED
    for (u32 i = crew::rank(); i < 2 * window.slots; i += crew::kWidth) lane.put(2 * place.written + i, room[i]);
    crew::sync();
    place.written += window.slots;
    place.position += window.slots;
  } else if (window.opens_with(Kind::jump)) {
    const u32 next = jump_target(window.parts);
    leave_page(site.world(), outbox, place.position / kPageSlots, site.lease->pool);
    place.position = next;
    place.span = kWindowSlots;
  } else {
    return false;
  }
  mark_done(outbox, static_cast<u32>(place.written), place.position);
  return true;
}

/// Saves the place for the next lease. True if messages remain.
TROUPE_INLINE bool leave_outbox(const Site& site, u32 number, const OutboxPlace& place) {
  Inbox& outbox = site.outbox(number);
  const u32 position = return_pages(site.world(), outbox, place.position);
  mark_done(outbox, static_cast<u32>(place.written), position);
  if (crew::rank() != 0) return false;
  outbox.front.position = position;
  site.lease->state->outward[number] = place.written;
  return load(&outbox.tail) != tail_at(position);
}

}  // namespace troupe::detail
