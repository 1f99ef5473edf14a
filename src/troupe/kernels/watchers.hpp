// A monitor is an ask that the runtime keeps, and answers with the reason when the actor ends.
#pragma once

#include <troupe/kernels/answer.hpp>
#include <troupe/kernels/cells.hpp>
#include <troupe/kernels/row.hpp>

namespace troupe::detail {

/// Withdraws the ticket of a watcher that has stopped. The host says itself when one of its monitors ends.
TROUPE_INLINE bool still_watching(const World& world, Token token) {
  if (!is_open(world, token)) return false;
  // If the ticket goes meanwhile these are anything, and either answer will do.
  const auto* ticket = world.granule<Ticket>(Ticket::granule_of(token));
  const Address watcher{peek(&ticket->target.bits)};
  const auto stride = static_cast<u32>(peek(reinterpret_cast<const u64*>(&ticket->words)) >> 16 & 0xFFF8);
  if (stride == 0 || locate(world, watcher, stride).alive(world)) return true;
  withdraw_ticket(world, token);
  return false;
}

/// Tells a watcher, unless it has cancelled.
TROUPE_COLD void send_down(Site site, Token token, Error reason) {
  Ticket* ticket = still_watching(site.world(), token) ? take_ticket(site.world(), token) : nullptr;
  if (ticket == nullptr) return;
  if (ticket->stride != 0) {
    fill_reply(ticket->payload(), ticket->words, reason, nullptr, 0);
  } else {
    ticket->header = Header::of(Kind::answer, 1, 0, reason);
  }
  deliver_ticket(site, Ticket::granule_of(token));
}

TROUPE_INLINE void remove_watcher(const World& world, Cell cell, Token call) {
  if (!cell.has(world, kHasDossier) || cell.dossier(world).watchers == 0) return;
  Row<Token>& watchers = row_at<Token>(world, cell.dossier(world).watchers);
  TROUPE_ROLLED
  for (u32 i = watchers.size; i-- != 0;) {
    if (peek(&world.granule<Ticket>(Ticket::granule_of(watchers[i]))->target.bits) != call.bits) continue;
    if (withdraw_ticket(world, watchers[i])) return;
  }
}

/// A host actor's monitor gets its ticket here, so that its `Down` too has memory.
TROUPE_INLINE void add_watcher(const Site& site, Cell cell, Token asker) {
  const World& world = site.world();
  const auto keep = [&](Token old) { return still_watching(world, old); };
  acquire_fence();  // Pairs with the release of the message that brought the ticket.
  Dossier* dossier = need_dossier(world, cell, site.home);
  Token token;
  if (dossier != nullptr &&
      (has_room<Token>(world, dossier->watchers) || make_room<Token>(world, dossier->watchers, site.home, keep))) {
    const Parcel answer = Parcel::of(Kind::answer, {asker.bits}, 0, nullptr, 0);
    token = asker.kind() == Token::Kind::ticket ? asker : open_ticket(site, answer);
  }
  if (token.bits == 0) {
    answer_quietly(site, asker, Error::out_of_memory);
    return;
  }
  Row<Token>& watchers = row_at<Token>(world, dossier->watchers);
  watchers[watchers.size++] = token;
}

/// The ask that sets up a monitor has its token. One that ends a monitor has none, and names it in its payload.
TROUPE_INLINE auto watch_letter(Address actor, Token watcher, Token ended = {}) {
  return pack<Kind::ask>(actor.bits, kWatchId, ended, watcher);
}

TROUPE_COLD void take_watch(Site site, Cell cell, const Part* message) {
  if (const Token token = token_in_last(message[1]); token.bits != 0) {
    add_watcher(site, cell, token);
  } else {
    remove_watcher(site.world(), cell, {message[1].low << 32 | static_cast<u32>(message[0].high)});
  }
}

TROUPE_INLINE void tell_watchers(const Site& site, u32 granule, Error reason) {
  if (granule == 0) return;
  Row<Token>& watchers = row_at<Token>(site.world(), granule);
  TROUPE_ROLLED
  for (u32 i = 0; i < watchers.size; ++i) send_down(site, watchers[i], reason);
  free_row<Token>(site.world(), granule);
}

}  // namespace troupe::detail
