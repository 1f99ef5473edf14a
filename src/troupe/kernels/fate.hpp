// Failing, restarting and stopping an actor whose state is in its cell.
#pragma once

#include <troupe/kernels/endings.hpp>
#include <troupe/kernels/judge.hpp>
#include <troupe/kernels/turn.hpp>

namespace troupe::detail {

/// Has a failure judged, and turns `fate` into what follows. False if the actor is to go on as it is.
TROUPE_COLD bool face_supervisor(Site site, Cell cell, Fate& fate) {
  PoolHerald herald(site);
  const Verdict verdict = judge(herald, cell.address, cell.header(site.world()).lineage, fate.cause);
  // Only now, so that what the asker does next finds the siblings restarted too.
  answer_quietly(site, fate.token, fate.cause);
  fate = {verdict.then == Verdict::Then::stop ? Fate::Is::stop : Fate::Is::restart, fate.cause, verdict.delay};
  return verdict.then != Verdict::Then::resume;
}

/// Does what needs no hook, and returns false if that was all. `again` says that the last restart has failed.
TROUPE_COLD bool prepare_fate(Site site, Cell cell, Fate& fate, bool again) {
  if (fate.is == Fate::Is::failure && !face_supervisor(site, cell, fate)) return false;
  if (fate.is == Fate::Is::stop || (fate.delay == 0 && !again)) return true;
  // An actor that fails at every start goes through its timer even with no delay, so that others get their turn.
  if (suspend(site, cell, fate.cause, fate.delay)) return false;
  if (again) fate.is = Fate::Is::stop;
  return true;
}

/// Works out what an order means for one actor. False if nothing is left to do.
TROUPE_COLD bool obeys(Site site, Cell cell, Sweep order, Fate& fate) {
  const World& world = site.world();
  const bool restarts = order.op == Sweep::Op::restart;
  fate = {restarts ? Fate::Is::restart : Fate::Is::stop, order.cause, order.data};
  if (cell.running(world)) return order.op != Sweep::Op::resume && (!restarts || cell.address.bits != order.other);
  if (!cell.suspended(world) || restarts) return false;
  Dossier& dossier = cell.dossier(world);
  if (order.op == Sweep::Op::resume) {
    if (dossier.suspensions != order.data || dossier.restart_cause == Error::none) return false;
    fate = {Fate::Is::restart, dossier.restart_cause};
    dossier.restart_cause = Error::none;
    cell.flip(world, kSuspended);
    return true;
  }
  return order.op == Sweep::Op::kill || !stash(world, dossier, stop_letter(cell.address.bits).parts, site.home);
}

template <class A>
TROUPE_COLD void undergo(Site site, Cell cell, Fate fate) {
  A& actor = *site.world().at<A>(cell.offset());
  for (bool again = false; prepare_fate(site, cell, fate, again); again = true) {
    if (fate.is == Fate::Is::stop) {
      if constexpr (HasStopHook<A, Context>) Turn<A>(site, cell).stop(actor, fate.cause);
      retire(site, cell, fate.cause);
      return;
    }
    Turn<A> turn(site, cell);
    if (kCounts) bump(&site.world().gauges[cell.address.pool()].restarts[cell.address.type()], 1);
    turn.restart(actor, fate.cause);
    if (!turn.stopping()) return;
    fate = turn.fate();
  }
}

}  // namespace troupe::detail
