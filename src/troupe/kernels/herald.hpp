// Passing orders down a tree of supervisors to the homes of their actors.
//
// Orders use the pages that ordinary messages cannot take. If even those are gone, a supervisor remembers how far it
// came and waits in the ledger's list, which a porter tries again.
#pragma once

#include <troupe/kernels/site.hpp>
#include <troupe/kernels/supervisor.hpp>

namespace troupe::detail {

/// What a chore's herald has for host actors. A pool's herald uses its outbox for answers instead.
struct HostOrders {
  static constexpr u32 kRoom = 4;
  struct {
    Address actor;
    Sweep order;
  } at[kRoom];
  u32 count;
};

/// A herald that has posted this many leaves further children to a porter, so that its lease can end.
inline constexpr u32 kMostPosts = 4096;

struct Herald {
  const World* world;
  Inbox* outbox;
  HostOrders* host_orders;
  u32 pools = 0;  ///< Those that it has posted to.
  u32 posts = 0;
  u32 first = 0;  ///< Its list of supervisors with a command to pass on.
};

/// Posts to the homes from `homes_done` on. False if memory ran out first.
TROUPE_COLD bool post_order(Herald& herald, Address first, Sweep order, u32& homes_done) {
  const World& world = *herald.world;
  if (first.pool() == kHostPool) {
    if (herald.outbox != nullptr) {
      return post(world, *herald.outbox, pack<Kind::order>(first.bits, 0, order), Fund::order).position != 0;
    }
    if (herald.host_orders->count == HostOrders::kRoom) return false;
    herald.host_orders->at[herald.host_orders->count++] = {first, order};
    return true;
  }
  const Route route = world.route(first.pool());
  const auto letter = pack<Kind::sweep>(first.bits, 0, order);
  if (route.homes != 0) herald.pools |= 1U << first.pool();
  TROUPE_ROLLED
  for (; homes_done < homes_swept(route, order.count); ++homes_done, ++herald.posts) {
    Inbox& inbox = world.granule<Inbox>(route.inboxes)[route.home_of(first.plus(homes_done))];
    if (post(world, inbox, letter, Fund::order).position == 0) return false;
  }
  return true;
}

/// Whether `a` reaches everyone that `b` does.
TROUPE_INLINE bool covers(const Command& a, const Command& b) {
  if (a.order.op != b.order.op) return a.order.op > b.order.op;
  if (a.from != b.from) return a.from < b.from;
  return !a.after_failed || (b.after_failed && Address{a.order.other}.cell() <= Address{b.order.other}.cell());
}

/// Gives a supervisor a command for its children. With `anew`, the supervisor itself restarts and forgets its past.
TROUPE_COLD void give_command(Herald& herald, BufferId supervisor, Command command, bool anew) {
  const World& world = *herald.world;
  if (pin(world, {supervisor}) != Error::none) return;
  SupervisorRecord& record = record_of(world, supervisor.granule);
  if (const SupervisorLock lock(record); !record.ended || record.listed) {
    if (anew) store(&record.since, runtime_now(world));
    if (!record.listed || covers(command, record.command)) record.command = command;
    record.command.homes_done = 0;
    record.command.merged = command.merged || record.listed;
    record.ended = record.command.order.op != Sweep::Op::restart;
    if (!record.listed) {
      record.listed = true;
      record.next = herald.first;
      herald.first = supervisor.granule;
    }
  }
  unpin(world, supervisor.granule);
}

TROUPE_INLINE bool pass_to_child(Herald& herald, const Child& child, Command& command) {
  if (child.count == 0) {
    give_command(herald, BufferId::named(child.name), {command.order, 0, 0, false, command.merged}, true);
    return true;
  }
  const Address failed{command.order.other};
  const u32 index = failed.cell() - Address{child.name}.cell();
  const bool has_failed = index < child.count && Address{child.name}.plus(index).bits == failed.bits;
  const u32 skipped = has_failed && (command.after_failed || child.count == 1) ? index + (command.merged ? 0 : 1) : 0;
  Sweep order = command.order;
  if (command.merged) order.other = 0;
  order.count = child.count - skipped;
  return order.count == 0 || post_order(herald, Address{child.name}.plus(skipped), order, command.homes_done);
}

/// Passes a listed supervisor's command to its children. False if it must go on later.
TROUPE_INLINE bool pass_to_children(Herald& herald, SupervisorRecord& record) {
  if (record.children == 0) return true;
  Row<Child>& children = row_at<Child>(*herald.world, record.children);
  Command& command = record.command;
  u32 at = 0;
  for (u32 end = children.size; at != end;) {
    const u32 middle = at + (end - at) / 2;
    children[middle].ordinal < command.from ? at = middle + 1 : end = middle;
  }
  for (; at < children.size; ++at) {
    const Child child = children[at];
    if (child.ordinal != command.from) command = {command.order, child.ordinal, 0, false, command.merged};
    if (herald.posts > kMostPosts) return false;
    if (child.alive(*herald.world) && !pass_to_child(herald, child, command)) return false;
  }
  return true;
}

/// Passes on every command in the herald's list, or leaves it in the ledger's.
TROUPE_COLD void pass_commands(Herald& herald) {
  if (herald.first == 0) return;
  const World& world = *herald.world;
  Ledger& ledger = world.ledger();
  // Restarts wait while this is set, so that no restarted actor can message a sibling that has yet to get its order.
  fetch_add(&ledger.heralds, 1);
  release_fence();  // Pairs with the fence in `may_begin`.
  while (const u32 granule = herald.first) {
    SupervisorRecord& record = record_of(world, granule);
    BufferId ended;
    {
      const SupervisorLock lock(record);
      herald.first = record.next;
      record.listed = !pass_to_children(herald, record);
      if (record.listed) {
        fetch_add(&ledger.deferred, 1);
        push_front(&ledger.deferred_commands, granule, record.next);
      } else if (record.ended) {
        free_row<Child>(world, record.children);
        ended = record.self;
      }
    }
    if (ended.granule != 0) hand_over(world, ended, {}, kFreedOwner);
  }
  fetch_sub(&ledger.heralds, 1);
}

TROUPE_COLD void retry_commands(Herald& herald) {
  const World& world = *herald.world;
  herald.first = exchange(&world.ledger().deferred_commands, 0);
  acquire_fence();  // Pairs with the fence in `push_front`.
  u32 count = 0;
  for (u32 granule = herald.first; granule != 0; granule = record_of(world, granule).next) ++count;
  pass_commands(herald);
  fetch_sub(&world.ledger().deferred, count);
}

/// Stops all that is under a supervisor, and ends it.
TROUPE_INLINE void stop_supervisor(Herald& herald, BufferId supervisor) {
  give_command(herald, supervisor, {{0, 0, 0, Sweep::Op::stop}, 0, 0, false}, false);
  pass_commands(herald);
}

/// A herald inside a pool, which wakes the pools that it has posted to.
struct PoolHerald : Herald {
  TROUPE_INLINE explicit PoolHerald(const Site& its_site)
      : Herald{&its_site.world(), &its_site.outbox(kAnswerOutbox), nullptr}, site(its_site) {}
  PoolHerald(const PoolHerald&) = delete;
  PoolHerald& operator=(const PoolHerald&) = delete;
  TROUPE_INLINE ~PoolHerald() {
    for (pools &= ~(1U << site.lease->pool); pools != 0; pools &= pools - 1) ring_bell(site, first_bit(pools));
  }

  Site site;
};

/// False if there is no memory.
TROUPE_INLINE bool post_kill(Herald& herald, Address actor) {
  u32 homes_done = 0;
  return post_order(herald, actor, {0, 0, 1, Sweep::Op::kill, Error::killed}, homes_done);
}

TROUPE_COLD Error kill_from_pool(Site site, Address actor) {
  if (!can_reach(site.world(), actor)) return count_dead_letter(site.world(), Error::no_such_actor, actor);
  PoolHerald herald(site);
  return post_kill(herald, actor) ? Error::none : count_dead_letter(site.world(), Error::out_of_memory, actor);
}

}  // namespace troupe::detail
