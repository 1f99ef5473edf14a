// A monitor is an ask that the runtime keeps, and answers with the reason when the actor ends.
#pragma once

#include <troupe/kernels/answer.hpp>
#include <troupe/kernels/cells.hpp>
#include <troupe/kernels/row.hpp>

namespace troupe::detail {

/// Withdraws the ticket of a watcher that has stopped. The host's monitors cannot be checked from here.
TROUPE_INLINE bool still_watching(const World& world, Token token) {
  if (token.kind() != Token::Kind::ticket) return true;
  if (!is_open(world, token)) return false;
  // If the ticket goes meanwhile these are anything, and either answer will do.
  const auto* ticket = world.granule<Ticket>(Ticket::granule_of(token));
  const Address watcher{peek(&ticket->target.bits)};
  const auto stride = static_cast<u32>(peek(reinterpret_cast<const u64*>(&ticket->words)) >> 16 & 0xFFF8);
  if (stride != 0 && locate(world, watcher, stride).alive(world)) return true;
  withdraw_ticket(world, token);
  return false;
}

/// Tells a watcher, unless it has cancelled.
TROUPE_INLINE void send_down(const Site& site, Token token, Error reason) {
  if (still_watching(site.world(), token)) answer_quietly(site, token, reason);
}

TROUPE_COLD void add_watcher(Site site, Cell cell, Token token) {
  const World& world = site.world();
  const auto keep = [&](Token old) { return still_watching(world, old); };
  acquire_fence();  // Pairs with the fences in `open_ticket`.
  Annex* annex = need_annex(world, cell, site.home);
  if (annex == nullptr ||
      !(has_room<Token>(world, annex->watchers) || make_room<Token>(world, annex->watchers, site.home, keep))) {
    send_down(site, token, Error::out_of_memory);
    return;
  }
  Row<Token>& watchers = row_at<Token>(world, annex->watchers);
  watchers[watchers.size++] = token;
}

TROUPE_INLINE void tell_watchers(const Site& site, u32 granule, Error reason) {
  if (granule == 0) return;
  Row<Token>& watchers = row_at<Token>(site.world(), granule);
  TROUPE_ROLLED
  for (u32 i = 0; i < watchers.size; ++i) send_down(site, watchers[i], reason);
  free_row<Token>(site.world(), granule);
}

}  // namespace troupe::detail
