// What follows a failure: the policies of the supervisors above the actor, from the nearest up.
#pragma once

#include <troupe/kernels/herald.hpp>

namespace troupe::detail {

/// What the failed actor must do itself. The orders for any others have been posted.
struct Verdict {
  enum class Then : u8 { resume, restart, stop };

  Then then;
  u64 delay;
};

/// Records a restart, and returns whether it is within the limit.
TROUPE_INLINE bool may_restart(SupervisorRecord& record, u64 now, u64 since) {
  const Supervision& policy = record.policy;
  if (policy.max_restarts == 0 || policy.window.count() == 0) return policy.max_restarts != 0;
  const u64 oldest = exchange(&record.times()[fetch_add(&record.restarts, 1) % policy.max_restarts], now);
  return oldest <= since || oldest + nanoseconds_of(policy.window) <= now;
}

/// Failures that race here may share a step.
TROUPE_INLINE u64 next_backoff(SupervisorRecord& record, u64 now) {
  const u64 shortest = nanoseconds_of(record.policy.backoff);
  const u64 longest = nanoseconds_of(record.policy.max_backoff);
  if (shortest == 0) return 0;
  const u64 last = load(&record.backoff);
  const u64 delay = last == 0 || now > load(&record.backoff_end) + longest ? shortest : least(2 * last, longest);
  store(&record.backoff, delay);
  store(&record.backoff_end, now + delay);
  return delay;
}

struct Failure {
  Address actor;
  Error cause;
  Lineage lineage;  ///< Of the child that has failed: the actor, or a supervisor above it.
  BufferId child;   ///< That supervisor, if it is one.
};

TROUPE_INLINE Verdict give_up_on(Herald& herald, const Failure& failure) {
  give_command(herald, failure.child, {{0, failure.actor.bits, 0, Sweep::Op::kill, Error::restart_limit}, 0, 0, false},
               false);
  return {Verdict::Then::stop, 0};
}

/// Applies one supervisor's policy. If that supervisor fails in turn, it updates `failure` and returns false.
TROUPE_INLINE bool apply_policy(Herald& herald, SupervisorRecord& record, Failure& failure, Verdict& verdict) {
  const Strategy strategy = record.policy.strategy;
  if (strategy == Strategy::resume || strategy == Strategy::stop) {
    verdict = strategy == Strategy::stop ? give_up_on(herald, failure) : Verdict{Verdict::Then::resume, 0};
    return true;
  }
  const u64 now = runtime_now(*herald.world);
  // Of children that fail together, one takes the matter up. The order that comes back down is for all of them.
  if (const u64 since = load(&record.since);
      !may_restart(record, now, since) && compare_swap(&record.since, since, now) == since) {
    failure.child = record.self;
    failure.lineage = record.lineage;
    return false;
  }
  verdict = {Verdict::Then::restart, next_backoff(record, now)};
  Command command{{verdict.delay, failure.actor.bits, 0, Sweep::Op::restart, failure.cause}, 0, 0, false};
  if (strategy == Strategy::rest_for_one) {
    command.from = failure.lineage.ordinal;
    command.after_failed = failure.child.granule == 0;
  }
  const bool alone = strategy == Strategy::one_for_one;
  if (!alone || failure.child.granule != 0) give_command(herald, alone ? failure.child : record.self, command, alone);
  return true;
}

TROUPE_COLD Verdict judge(Herald& herald, Address actor, Lineage lineage, Error cause) {
  const World& world = *herald.world;
  Failure failure{actor, cause, lineage, {}};
  Verdict verdict{};
  for (bool settled = false; !settled;) {
    const BufferId supervisor = failure.lineage.supervisor;
    if (pin(world, {supervisor}) != Error::none) {
      verdict = give_up_on(herald, failure);
      break;
    }
    settled = apply_policy(herald, record_of(world, supervisor.granule), failure, verdict);
    unpin(world, supervisor.granule);
  }
  pass_commands(herald);
  return verdict;
}

}  // namespace troupe::detail
