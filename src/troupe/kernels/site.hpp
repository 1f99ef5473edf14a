// Where code is running, and how it finds the inbox of any actor from there.
#pragma once

#include <troupe/kernels/window.hpp>

namespace troupe::detail {

inline constexpr u32 kHomeShift = kOnGpu ? kGpuHomeShift : 0;
inline constexpr u32 kHomes = 1U << kHomeShift;

/// Lets a block's porter run a handler in the place of an idle home.
struct Door {
  u32 taken;  ///< Whoever holds this flag may run the home's actors, and use the fields below.
  u32 position;
  u64 hot;      ///< The address of the hot actor, or 0.
  Cursor rear;  ///< Where its messages go on. Only the home uses this.
};

/// What the crews of a block share during a lease.
struct Block {
  Door doors[kHomes];
  u64 type_keys[kMaxTypes];
  u32 hot_room_taken;
  u32 mailed;  ///< The other pools that this block has posted to.
};

struct Site {
  const Lease* lease;
  Block* block;
  u32 home;   ///< A home of this block: the actor's own, inside a handler.
  u32 began;  ///< The ticks at which the lease began.

  [[nodiscard]] TROUPE_INLINE const World& world() const { return lease->world; }
  [[nodiscard]] TROUPE_INLINE bool lease_is_over() const { return ticks() - began > lease->ticks; }
  [[nodiscard]] TROUPE_INLINE Inbox& outbox(u32 number) const { return lease->inboxes[lease->route.homes + number]; }
};

TROUPE_INLINE Error count_dead_letter(const World& world, Error reason) {
  fetch_add(&world.ledger().dead[static_cast<u32>(reason)], 1);
  return reason;
}

TROUPE_COLD Inbox* inbox_elsewhere(Site site, Address actor) {
  // One sender always uses one outbox, which keeps its order.
  if (actor.pool() == kHostPool) return &site.outbox((site.home >> kHomeShift) % kMailOutboxes);
  const Route route = site.world().route(actor.pool());
  if (route.homes == 0) return nullptr;
  // The bell rings for the first message of a lease, and again as the block leaves, which covers all the others.
  const u32 bit = 1U << actor.pool();
  if ((load(&site.block->mailed) & bit) == 0 && (fetch_or(&site.block->mailed, bit) & bit) == 0) {
    store(&site.world().commons->bells[actor.pool()], 1);
  }
  return site.world().granule<Inbox>(route.inboxes) + route.home_of(actor);
}

/// The inbox that leads to an actor, or null if its pool does not exist.
TROUPE_INLINE Inbox* inbox_of(const Site& site, Address actor) {
  if (actor.pool() != site.lease->pool) return inbox_elsewhere(site, actor);
  return site.lease->inboxes + site.lease->route.home_of(actor);
}

}  // namespace troupe::detail
