#include <troupe/core/supervising.hpp>

#include <troupe/core/bulk.hpp>
#include <troupe/core/error.hpp>
#include <troupe/core/hub.hpp>
#include <troupe/core/in_handler.hpp>
#include <troupe/core/patience.hpp>

namespace troupe::detail {
namespace {

Chore matter_for(Chore::Op op, Lineage lineage, Address actor = {}) {
  Chore chore{};
  chore.op = op;
  chore.first = actor;
  chore.matter.lineage = lineage;
  return chore;
}

/// Performs a chore, wakes the pools that it posted to, and hands host actors their orders.
Chore settle(Hub& hub, const Chore& chore) {
  check(hub.failure(), "supervision");
  const Chore result = hub.arena.perform(chore);
  for (Matter matter = result.matter;; matter = hub.arena.perform(matter_for(Chore::Op::pass_on, {})).matter) {
    for (const auto& [actor, order] : std::span(matter.host_orders.at, matter.host_orders.count)) {
      hub.host_actors.order(actor, order);
    }
    for (u32 pools = matter.pools; pools != 0; pools &= pools - 1) hub.pool(first_bit(pools))->stir();
    if (matter.host_orders.count < HostOrders::kRoom) return result;
  }
}

}  // namespace

Result<Supervisor> supervise(Hub& hub, Under under, const Supervision& policy) {
  Chore chore = matter_for(Chore::Op::supervise, {id_of(under.supervisor)});
  chore.matter.policy = policy;
  chore = settle(hub, chore);
  if (chore.error != Error::none) return chore.error;
  return Access::make<Supervisor>(chore.extent.buffer.name());
}

void stop_supervisor(Hub& hub, Supervisor supervisor) {
  for (LivePool* pool : hub.pools()) {
    if (!in_handler) flush_lanes(hub, *pool, "stop");
  }
  settle(hub, matter_for(Chore::Op::stop_supervisor, {id_of(supervisor)}));
}

Error kill(Hub& hub, Address actor) {
  if (const Error failure = hub.failure(); failure != Error::none) return failure;
  if (hub.gate_for(actor) == nullptr) return hub.dead_letters.count(Error::no_such_actor, actor);
  for (Patience patience(hub.options.timeout);;) {
    const Error error = settle(hub, matter_for(Chore::Op::kill, {}, actor)).error;
    if (error == Error::none || in_handler || !patience.wait()) return error;
  }
}

Result<Membership> enrol(Hub& hub, Supervisor supervisor, Address actor) {
  const Chore chore = settle(hub, matter_for(Chore::Op::enrol, {id_of(supervisor)}, actor));
  if (chore.error != Error::none) return chore.error;
  return Membership{chore.matter.lineage, chore.extent.buffer};
}

void resign(Hub& hub, const Membership& membership) {
  if (membership.stand_in.granule != 0 && hub.failure() == Error::none) hub.arena.free({membership.stand_in});
}

Verdict report_failure(Hub& hub, Address actor, const Membership& membership, Error cause) {
  if (membership.stand_in.granule == 0 || hub.failure() != Error::none) return {Verdict::Then::stop, 0};
  Chore chore = matter_for(Chore::Op::judge, membership.lineage, actor);
  chore.error = cause;
  return settle(hub, chore).matter.verdict;
}

}  // namespace troupe::detail
