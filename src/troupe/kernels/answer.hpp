// Sending replies: to a host's reply cell, to a host's numbered call, or to an actor by its ticket.
#pragma once

#include <troupe/kernels/heap.hpp>
#include <troupe/kernels/result.hpp>
#include <troupe/kernels/site.hpp>

namespace troupe::detail {

/// The words of a `Reply` before its value: the tag, the error and padding.
inline constexpr u32 kReplyHeadWords = 4;

/// The rest of a `Reply`, with its padding: its message must be as long as any other of its type.
template <class R>
inline constexpr u32 kReplyValueWords = kWordsOf<Reply<R>> - kReplyHeadWords;

/// An actor's open ask. The reply is built in the room that follows it, so answering never needs memory.
struct Ticket {
  u64 seal;  ///< Cleared by the one answer that counts.
  u64 asker;
  u32 id;  ///< The position of the `Reply` in the asker's `Accepts`.
  u32 words;
  u32 next;
  u32 unused;

  TROUPE_INLINE u32* reply() { return reinterpret_cast<u32*>(this + 1); }
  TROUPE_INLINE static u64 bytes(u32 reply_words) { return sizeof(Ticket) + u64{4} * reply_words; }
  TROUPE_INLINE static u32 granule_of(Token token) { return static_cast<u32>(token.bits >> 32); }
};

/// Returns a token of kind `none` if there is no memory.
TROUPE_COLD Token open_ticket(Site site, Address asker, u32 id, u64 tag, u32 value_words) {
  const World& world = site.world();
  const u32 words = kReplyHeadWords + value_words;
  const u32 granule = allocate_block(world, Ticket::bytes(words), site.home);
  if (granule == 0) return {};
  const Token token = Token::of(Token::Kind::ticket, u64{granule} << 30 | (next_serial(world) & low_bits(30)));
  auto* ticket = world.granule<Ticket>(granule);
  ticket->asker = asker.bits;
  ticket->id = id;
  ticket->words = words;
  ticket->reply()[0] = static_cast<u32>(tag);
  ticket->reply()[1] = static_cast<u32>(tag >> 32);
  store(&ticket->seal, token.bits ^ world.salt);
  release_fence();  // Pairs with the fence in `answer_ticket`.
  return token;
}

/// Withdraws a ticket that nobody else has seen.
TROUPE_COLD void discard_ticket(const World& world, Token token) {
  auto* ticket = world.granule<Ticket>(Ticket::granule_of(token));
  store(&ticket->seal, 0);
  free_block(world, Ticket::granule_of(token), Ticket::bytes(ticket->words));
}

TROUPE_INLINE bool post_reply(const World& world, Inbox& inbox, Header header, u64 target, const u32* words,
                              u32 count) {
  const Fund fund = header.kind() == Kind::answer ? Fund::host_reply : Fund::actor_reply;
  const u32 position = claim(world, inbox, header.slots(), fund).position;
  if (position == 0) return false;
  TROUPE_ROLLED
  for (u32 i = 0; i < 2 * header.slots(); ++i) {
    store_part(world.slot(position) + i, with_stamp(pack_part(i, header, target, words, count), kStampBit));
  }
  return true;
}

/// Sends a filled ticket's reply and frees the ticket. With no memory for the message, it waits in the deferred list.
TROUPE_COLD void deliver_ticket(Site site, u32 granule) {
  const World& world = site.world();
  auto* ticket = world.granule<Ticket>(granule);
  const Header header = Header::of(Kind::tell, slots_for(ticket->words, false), ticket->id);
  if (post_reply(world, *inbox_of(site, {ticket->asker}), header, ticket->asker, ticket->reply(), ticket->words)) {
    free_block(world, granule, Ticket::bytes(ticket->words));
    return;
  }
  Ledger& ledger = world.ledger();
  fetch_add(&ledger.deferred, 1);
  for (u32 first = load(&ledger.deferred_first);;) {
    ticket->next = first;
    release_fence();  // Pairs with the fence in `retry_deferred`.
    const u32 seen = compare_swap(&ledger.deferred_first, first, granule);
    if (seen == first) return;
    first = seen;
  }
}

TROUPE_COLD void retry_deferred(Site site) {
  Ledger& ledger = site.world().ledger();
  if (free_pages(load(&ledger.budget)) <= must_leave(Fund::actor_reply)) return;
  u32 granule = exchange(&ledger.deferred_first, 0);
  acquire_fence();
  while (granule != 0) {
    const u32 next = site.world().granule<Ticket>(granule)->next;
    deliver_ticket(site, granule);
    fetch_sub(&ledger.deferred, 1);
    granule = next;
  }
}

TROUPE_INLINE Error answer_ticket(const Site& site, Token token, Error error, const u32* words, u32 count) {
  const World& world = site.world();
  const u32 granule = Ticket::granule_of(token);
  const u64 seal = token.bits ^ world.salt;
  if (granule >= world.pages * kPageGranules) return count_dead_letter(world, Error::late_reply);
  auto* ticket = world.granule<Ticket>(granule);
  if (peek(&ticket->seal) != seal || compare_swap(&ticket->seal, seal, 0) != seal) {
    return count_dead_letter(world, Error::late_reply);
  }
  acquire_fence();
  u32* reply = ticket->reply();
  reply[2] = static_cast<u32>(error);
  reply[3] = 0;
  TROUPE_ROLLED
  for (u32 i = 0; kReplyHeadWords + i < ticket->words; ++i) reply[kReplyHeadWords + i] = i < count ? words[i] : 0;
  deliver_ticket(site, granule);
  return Error::none;
}

TROUPE_INLINE void fill_cell(const World& world, Token token, Error error, const u32* words, u32 count) {
  Part* to = world.commons->cells[token.number() % kReplyCells].parts;
  const u32 parts = count == 0 ? 1 : divide_up(count, 3);
  const auto word = [&](u32 at) { return at < count ? words[at] : 0; };
  // The host polls the first part, so that goes last.
  for (u32 i = parts; i-- != 0;) {
    const u32 header = i == 0 ? Header::of(Kind::answer, 0, parts, error).bits : 0;
    store_part(to + i, make_part(word(3 * i), word(3 * i + 1), word(3 * i + 2), header | kStampBit));
  }
}

TROUPE_COLD Error answer_words(Site site, Token token, Error error, const u32* words, u32 count) {
  switch (token.kind()) {
    case Token::Kind::none: break;
    case Token::Kind::cell:  // Only `answer_with` is given cells: a handler that can keep a request is asked by mail.
      return count_dead_letter(site.world(), Error::late_reply);
    case Token::Kind::ticket: return answer_ticket(site, token, error, words, count);
    case Token::Kind::mail: {
      const Header header = Header::of(Kind::answer, slots_for(count, false), 0, error);
      if (post_reply(site.world(), site.outbox(kAnswerOutbox), header, token.bits, words, count)) break;
      return count_dead_letter(site.world(), Error::out_of_memory);
    }
  }
  return Error::none;
}

TROUPE_INLINE Error answer_with(const Site& site, Token token, Error error) {
  if (token.kind() == Token::Kind::none) return Error::none;
  if (token.kind() != Token::Kind::cell) return answer_words(site, token, error, nullptr, 0);
  fill_cell(site.world(), token, error, nullptr, 0);
  return Error::none;
}

template <class R>
TROUPE_INLINE Error answer_with(const Site& site, Token token, const R& value) {
  // Each branch has its own copy: the one whose address is passed on lives in memory, and the other in registers.
  if (token.kind() == Token::Kind::cell) {
    fill_cell(site.world(), token, Error::none, to_words(value).words, kWordsOf<R>);
    return Error::none;
  }
  if (token.kind() == Token::Kind::none) return Error::none;
  return answer_words(site, token, Error::none, to_words(value).words, kWordsOf<R>);
}

template <class R>
TROUPE_INLINE Error answer_with(const Site& site, Token token, const Result<R>& result) {
  return result ? answer_with(site, token, *result) : answer_with(site, token, result.error());
}

}  // namespace troupe::detail
