// A home's part in a publication: it runs its subscribers, 32 at a time, on the one copy of the message.
#pragma once

#include <troupe/kernels/muster.hpp>

namespace troupe::detail {

/// Makes the publication look like a message to a subscriber.
TROUPE_INLINE void address_to(Part* message, Address actor, u32 id) {
  crew::sync();
  if (crew::rank() == 0)
    *message = readdressed(*message, actor, Header::of(Kind::ask, Header::in(*message).slots(), id));
  crew::sync();
}

/// Runs those of up to 32 entries that listen, and drops those that have stopped. Returns how many it has passed.
template <class P>
TROUPE_INLINE u32 run_subscribers(const Site& site, Part* message, Address target, Row<Subscriber>& row, u32 first,
                                  u32& handled) {
  u32 left = crew::select(low_bits(row.capacity - first), [&](u32 item) {
    return is_meant_for(target, row[first + item].actor) && !drop_if_stopped(site.world(), row, first + item);
  });
  u32 cut = 32;
  if constexpr (kHasTeams<P>) {
    const u32 for_teams = crew::select(
        left, [&](u32 item) { return line_bit_for<P>(row[first + item].actor, row[first + item].id) != 0; });
    if (for_teams != 0) cut = first_bit(for_teams);
    left &= low_bits(cut);
  }
  while (left != 0) {
    // Each type of actor has its own id for the message.
    const u32 id = row[first + first_bit(left)].id;
    const u32 alike = crew::select(left, [&](u32 item) { return row[first + item].id == id; });
    address_to(message, {}, id);
    crew::each(alike, [&](u32 item) { handled += run_aside<P>(site, {message, row[first + item].actor, 1}).handled; });
    left &= ~alike;
  }
  if constexpr (kHasTeams<P>) {
    if (cut == 32) return cut;
    address_to(message, row[first + cut].actor, row[first + cut].id);
    if (call_team<P>(site, message)) ++cut;
  }
  return cut;
}

/// Works until it is finished, which returns true, or the lease ends, or a subscriber wants its team.
/// Only these subscribers run meanwhile, and nothing that they can do moves an entry of this row.
template <class P>
TROUPE_COLD bool fan_out(Site site, Part* message) {
  u32& progress = site.inbox().swept;
  const World& world = site.world();
  const TopicRecord* topic = find_topic(world, token_in_last(message[2 * Header::in(*message).slots() - 1]).bits);
  u32* word = topic != nullptr ? row_word(world, *topic, site.lease->pool, site.home) : nullptr;
  const u32 granule = crew::share(word != nullptr ? load(word) : 0);
  if (granule == 0) return true;
  Row<Subscriber>& row = row_at<Subscriber>(world, granule);
  // It must come after the hot actor's earlier messages, if it is for that actor too.
  if (const Address hot{site.door().hot}; hot.bits != 0 && entry_for(row, hot).active != 0) return false;
  u32 done = progress;
  const Address target{message->low};
  crew::sync();
  if (crew::rank() == 0) set_token(message, {});
  u32 handled = 0;
  do {
    const u32 passed = run_subscribers<P>(site, message, target, row, done, handled);
    done += passed;
    if (passed != 32 || awaits_turn<P>(site)) break;
  } while (done < row.capacity && crew::share(site.lease_is_over()) == 0);
  const bool finished = done >= row.capacity;
  handled = crew::sum(handled);
  crew::sync();
  if (crew::rank() == 0) {
    add_own(&site.inbox().handled, handled);
    progress = finished ? 0 : done;
    if (finished && load(&row.active) == 0) free_row<Subscriber>(world, exchange(word, 0));
  }
  crew::sync();
  return finished;
}

}  // namespace troupe::detail
