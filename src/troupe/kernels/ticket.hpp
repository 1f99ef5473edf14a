// A ticket is a message that has its memory before it is sent: a reply, a "down" or a delayed message. Whoever clears
// its seal first sends or withdraws it, so that happens once, and sending it cannot fail.
#pragma once

#include <troupe/kernels/heap.hpp>
#include <troupe/kernels/site.hpp>

namespace troupe::detail {

/// The payload follows it.
struct Ticket {
  u64 seal;
  Address target;
  Header header;
  u32 next;  ///< In the deferred list.
  std::uint16_t words;
  std::uint16_t stride;  ///< The target's, if the ticket is for a reply; otherwise 0.

  TROUPE_INLINE u32* payload() { return reinterpret_cast<u32*>(this + 1); }
  TROUPE_INLINE static u64 bytes(u32 payload_words) { return sizeof(Ticket) + u64{4} * payload_words; }
  TROUPE_INLINE static u32 granule_of(Token token) { return static_cast<u32>(token.bits >> 32); }
};

/// A message whose size is known only at run time.
struct Parcel {
  Address target;
  Header header;
  const u32* payload;
  u32 words;

  TROUPE_INLINE static Parcel of(Kind kind, Address target, u32 id, const u32* payload, u32 words) {
    return {target, Header::of(kind, slots_for(words, false), id), payload, words};
  }
};

TROUPE_INLINE bool post_parcel(const World& world, Inbox& inbox, const Parcel& parcel, Fund fund,
                               bool release = false) {
  const Label label = Label::of(parcel.target.bits, parcel.header);
  const u32 position = claim(world, inbox, parcel.header.slots(), fund, label, release).position;
  if (position == 0) return false;
  TROUPE_ROLLED
  for (u32 i = 0; i < 2 * parcel.header.slots(); ++i) {
    const Part part = pack_part(i, parcel.header, parcel.target.bits, parcel.payload, parcel.words);
    store_part(world.slot(position) + i, with_stamp(part, kStampBit));
  }
  return true;
}

/// Takes the memory for a ticket, as `allocate_block` does. Returns a token of kind `none` if there is none.
TROUPE_INLINE Token make_ticket(const Site& site, u32 payload_words, bool for_mail = false) {
  const u32 granule = allocate_block(site.world(), Ticket::bytes(payload_words), site.home, for_mail);
  if (granule == 0) return {};
  return Token::of(Token::Kind::ticket, u64{granule} << 30 | (next_serial(site.world()) & low_bits(30)));
}

/// Copies the first `known` words of the payload. The caller must release before anyone else has the token.
TROUPE_INLINE void write_ticket(const World& world, Token token, const Parcel& parcel, u32 known, u32 stride) {
  auto* ticket = world.granule<Ticket>(Ticket::granule_of(token));
  ticket->target = parcel.target;
  ticket->header = parcel.header;
  ticket->words = static_cast<std::uint16_t>(parcel.words);
  ticket->stride = static_cast<std::uint16_t>(stride);
  for (u32 i = 0; i < known; ++i) ticket->payload()[i] = parcel.payload[i];
  store(&ticket->seal, token.bits ^ world.salt);
}

/// Both of those.
TROUPE_COLD Token open_ticket(Site site, Parcel parcel) {
  const Token token = make_ticket(site, parcel.words);
  if (token.bits == 0) return {};
  write_ticket(site.world(), token, parcel, parcel.words, 0);
  release_fence();  // Pairs with the acquire in `take_ticket`.
  return token;
}

TROUPE_INLINE bool is_open(const World& world, Token token) {
  return is_sealed(world, Ticket::granule_of(token), token.bits ^ world.salt);
}

/// Makes the ticket the caller's, or returns null if someone else has had it.
TROUPE_INLINE Ticket* take_ticket(const World& world, Token token) {
  const u32 granule = Ticket::granule_of(token);
  // A swap that fails harms no one whose memory this may now be, but ThreadSanitizer would report it.
  if (kOnGpu ? granule == 0 || granule >= world.pages * kPageGranules : !is_open(world, token)) return nullptr;
  auto* ticket = world.granule<Ticket>(granule);
  const u64 seal = token.bits ^ world.salt;
  return compare_swap_acquire(&ticket->seal, seal, 0) == seal ? ticket : nullptr;
}

/// False if it is too late.
TROUPE_COLD bool withdraw_ticket(const World& world, Token token) {
  const Ticket* ticket = take_ticket(world, token);
  if (ticket != nullptr) free_block(world, Ticket::granule_of(token), Ticket::bytes(ticket->words));
  return ticket != nullptr;
}

/// Sends a taken ticket's message, with that payload, and frees the ticket. With no memory for the message, it waits in
/// the deferred list.
TROUPE_INLINE void deliver_ticket_with(const Site& site, u32 granule, const u32* payload, bool release) {
  const World& world = site.world();
  auto* ticket = world.granule<Ticket>(granule);
  const Parcel parcel{ticket->target, ticket->header, payload, ticket->words};
  Inbox& inbox = parcel.header.kind() == Kind::answer ? site.outbox(kAnswerOutbox) : *inbox_of(site, parcel.target);
  if (post_parcel(world, inbox, parcel, Fund::actor_reply, release)) {
    free_block(world, granule, Ticket::bytes(parcel.words));
    return;
  }
  TROUPE_ROLLED
  for (u32 i = 0; i < parcel.words; ++i) ticket->payload()[i] = payload[i];
  fetch_add(&world.ledger().deferred, 1);
  push_front(&world.ledger().deferred_first, granule, ticket->next);
}

/// The same with the payload that the ticket holds. It passes on what was released when the ticket was opened.
TROUPE_COLD void deliver_ticket(Site site, u32 granule) {
  deliver_ticket_with(site, granule, site.world().granule<Ticket>(granule)->payload(), true);
}

/// Tries a few, so that a long list neither outlasts the lease nor is walked for each page that comes free.
TROUPE_COLD void retry_deferred(Site site) {
  Ledger& ledger = site.world().ledger();
  if (exchange(&ledger.retry_taken, 1) != 0) return;
  acquire_fence();  // Pairs with the fence below.
  u32 granule = load(&ledger.retrying);
  if (granule == 0) granule = exchange(&ledger.deferred_first, 0);
  acquire_fence();  // Pairs with the fence in `push_front`.
  for (u32 left = 64; granule != 0 && left != 0; --left) {
    const u32 next = site.world().granule<Ticket>(granule)->next;
    deliver_ticket(site, granule);
    fetch_sub(&ledger.deferred, 1);
    granule = next;
  }
  store(&ledger.retrying, granule);
  release_fence();  // Pairs with the first fence of the next caller.
  store(&ledger.retry_taken, 0);
}

}  // namespace troupe::detail
