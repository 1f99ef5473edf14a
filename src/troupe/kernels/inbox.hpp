// Writing to an inbox.
//
// One atomic addition claims slots and names their page. The sender whose claim crosses the end of the page takes a
// new one and leaves a jump to it; claims beyond that one are void, and are made again. Pages are zero when they are
// linked, so an old stamp never matches.
#pragma once

#include <troupe/kernels/pages.hpp>
#include <troupe/kernels/pileup.hpp>
#include <troupe/kernels/sampling.hpp>

namespace troupe::detail {

/// The last slot of a page is kept for the jump.
inline constexpr u32 kUsableSlots = kPageSlots - 1;
inline constexpr u64 kLinkPatienceNs = 5'000'000'000;

/// Who pays if a claim needs a page.
enum class Fund : u8 { ordinary, actor_reply, order, host_reply, prepaid };

struct Claim {
  u32 position;  ///< The first slot, or 0 if there was no memory.
  u32 pages;     ///< 1 if it took a page from the store.
  u32 sent = 0;  ///< What `post` has dated the message with.
};

TROUPE_INLINE u32 position_of(u64 tail) { return static_cast<u32>(tail >> 32) * kPageSlots + static_cast<u32>(tail); }
TROUPE_INLINE u64 tail_at(u32 position) { return u64{position / kPageSlots} << 32 | position % kPageSlots; }

/// A reply to an actor can wait in its ticket, so later pages are for orders, and the very last for replies to the
/// host.
TROUPE_INLINE u32 must_leave(Fund fund) {
  return fund > Fund::order ? 0 : kReplyPages - static_cast<u32>(fund) * kReplyPages / 4;
}

TROUPE_INLINE Claim link_page(const World& world, Inbox& inbox, u64 tail, u32 slots, Fund fund, Label label) {
  PoolGauges& gauges = world.gauges[inbox.pool];
  const u64 done = kCounts ? load(&inbox.done) : 0;
  const u32 spare = exchange(&inbox.spare, 0);  // Pairs with `leave_page`.
  if (spare == 0 && fund != Fund::prepaid && !draw_mail(world, 1, must_leave(fund))) {
    exchange(&inbox.tail, tail);
    return {};
  }
  const u32 page = spare != 0 ? spare : take_page(world, static_cast<u32>(tail >> 32), true);
  // Pairs with the `fetch_add` of later claims.
  exchange(in_device_memory(&inbox.tail), u64{page} << 32 | slots);
  Part* jump = world.slot(position_of(tail));
  const bool overflows = kCounts && static_cast<u32>(done) / kPageSlots != tail >> 32;
  const Charge charge = overflows ? charge_page(world.gauges, label) : Charge{};
  store_part(jump, make_part(page, charge.bits, 0, Header::of(Kind::jump, 1).bits | kStampBit));
  store_part(jump + 1, make_part(0, 0, 0, kStampBit));
  if (kCounts) fetch_add(in_device_memory(&gauges.chained), 1);
  if (overflows) bump(&gauges.overflows, 1);
  return {page * kPageSlots, spare != 0 ? 0U : 1U};
}

/// Among a million actors, one warp's send in four comes here. Each register that this must save costs them 0.2%, so it
/// calls nothing, and reads little ahead of its use.
TROUPE_COLD Claim claim_past_page(const World& world, Inbox& inbox, u64 tail, u32 slots, Fund fund, Label label) {
  u64 give_up = 0;
  for (;;) {
    const auto claimed = static_cast<u32>(tail);
    if (claimed + slots <= kUsableSlots) return {position_of(tail), 0};
    if (claimed <= kUsableSlots) return link_page(world, inbox, tail, slots, fund, label);
    // Those furthest past the end wait longest, so that a crowd comes back about a page at a time.
    pause(least(claimed - kUsableSlots, 1U << 15) * 16 + 128);
    if (fund != Fund::prepaid) {
      const u64 now = now_ns();
      if (give_up == 0) give_up = now + kLinkPatienceNs;
      if (now > give_up || free_pages(load(&world.ledger().budget)) <= must_leave(fund)) return {};
    }
    tail = load(&inbox.tail);
    if (static_cast<u32>(tail) <= kUsableSlots) tail = fetch_add(&inbox.tail, slots);
  }
}

/// Claims slots in a row, which the caller must then stamp. A prepaid claim cannot fail.
/// With `release`, the reader will see the caller's earlier writes. That fence and the claim share a trip to memory.
TROUPE_INLINE Claim claim(const World& world, Inbox& inbox, u32 slots, Fund fund, Label label = {},
                          bool release = false) {
  const u64 tail = fetch_add(&inbox.tail, slots);
  if (release) release_fence();  // Pairs with the acquire in `pin`, or in the taking of a ticket.
  if (static_cast<u32>(tail) + slots <= kUsableSlots) return {position_of(tail), 0};
  return claim_past_page(world, inbox, tail, slots, fund, label);
}

/// When the message that goes to that slot is sent, for its second part. See `kSentMask`.
TROUPE_INLINE u32 date_for(const World& world, u32 position) {
  if (!kCounts || (!kOnGpu && !world.traces && pick(scatter(position), kDatedOneIn) != 0)) return 0;
  return (short_now() - static_cast<u32>(world.epoch)) & kSentMask;
}

TROUPE_INLINE Part dated(Part second, u32 sent) {
  return {second.low, (second.high & ~(u64{kSentMask} << 32)) | u64{sent} << 32};
}

template <u32 kSlots>
TROUPE_INLINE Claim post(const World& world, Inbox& inbox, const Letter<kSlots>& letter, Fund fund,
                         bool release = false) {
  // On a GPU, reading the clock while the claim is under way makes a hop 0.1 µs longer.
  const u32 early = kOnGpu ? date_for(world, 0) : 0;
  Claim room = claim(world, inbox, kSlots, fund, Label::in(letter.parts[0]), release);
  if (room.position == 0) return room;
  room.sent = kOnGpu ? early : date_for(world, room.position);
  Part* to = world.slot(room.position);
  for (u32 i = 0; i < 2 * kSlots; ++i)
    store_part(to + i, with_stamp(i == 1 ? dated(letter.parts[i], room.sent) : letter.parts[i], kStampBit));
  return room;
}

}  // namespace troupe::detail
