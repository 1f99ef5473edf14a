// Suspending and ending an actor, and what becomes of messages that find it so. None of this depends on its type.
#pragma once

#include <troupe/kernels/ranges.hpp>
#include <troupe/kernels/stash.hpp>
#include <troupe/kernels/timers.hpp>
#include <troupe/kernels/watchers.hpp>

namespace troupe::detail {

/// Counts a message that no handler will see, and fails it if it is an ask. It may lie in any memory.
TROUPE_COLD void bury(Site site, Address target, const Part* message, Error reason) {
  const Header header = Header::in(*message);
  const Token token = header.kind() == Kind::ask ? token_in_last(message[2 * header.slots() - 1]) : Token{};
  if (!header.is_watch()) count_dead_letter(site.world(), reason, target);
  answer_quietly(site, token, reason);
}

/// Deals with a message for an actor that is not running.
TROUPE_COLD void set_aside(Site site, Cell cell, const Part* message) {
  const World& world = site.world();
  if (cell.stride == 0 || !cell.suspended(world)) {
    bury(site, cell.address, message, Error::no_such_actor);
  } else if (Header::in(*message).is_watch()) {
    take_watch(site, cell, message);
  } else if (!stash(world, cell.dossier(world), message, site.home)) {
    bury(site, cell.address, message, Error::out_of_memory);
  }
}

/// Puts off a restart. False if there is no memory for that.
TROUPE_COLD bool suspend(Site site, Cell cell, Error cause, u64 delay) {
  Dossier* dossier = need_dossier(site.world(), cell, site.home);
  if (dossier == nullptr) return false;
  const auto order = to_words(Sweep{dossier->suspensions + 1, 0, 1, Sweep::Op::resume});
  if (send_later(site, Parcel::of(Kind::sweep, cell.address, 0, order.words, kWordsOf<Sweep>), delay) == 0)
    return false;
  ++dossier->suspensions;
  dossier->restart_cause = cause;
  cell.flip(site.world(), kSuspended);
  return true;
}

TROUPE_COLD void close_dossier(Site site, Cell cell, Error reason) {
  const World& world = site.world();
  Dossier& dossier = cell.dossier(world);
  for (; const Part* message = stash_front(world, dossier); pop_stash(world, dossier)) {
    bury(site, cell.address, message, Error::no_such_actor);
  }
  tell_watchers(site, dossier.watchers, reason);
  free_block(world, cell.list_head(world), sizeof(Dossier));
}

/// Ends an actor, frees its buffers and tells its watchers. The last of a range frees the range.
TROUPE_COLD void retire(Site site, Cell cell, Error reason) {
  const World& world = site.world();
  if (cell.has(world, kOwnsBuffers)) free_owned(world, *cell.as_owner(world).first);
  if (cell.has(world, kHasDossier)) close_dossier(site, cell, reason);
  const u32 granule = cell.header_granule(world);
  store_own(cell.seal(world), 0);
  release_fence();  // This actor's last writes must land before the memory is reused.
  if (fetch_sub(&world.granule<RangeHeader>(granule)->alive, 1) == 1) free_range(world, granule);
}

}  // namespace troupe::detail
