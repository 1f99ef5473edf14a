// The host's dealings with supervisors, whose records are in the arena. These throw only if the runtime has failed.
#pragma once

#include <troupe/kernels/judge.hpp>

namespace troupe::detail {

class Hub;

Result<Supervisor> supervise(Hub& hub, Under under, const Supervision& policy);
void stop_supervisor(Hub& hub, Supervisor supervisor);
Error kill(Hub& hub, Address actor);

/// A host actor's place under a supervisor.
struct Membership {
  Lineage lineage;
  BufferId stand_in;
};

Result<Membership> enrol(Hub& hub, Supervisor supervisor, Address actor);
void resign(Hub& hub, const Membership& membership);
Verdict report_failure(Hub& hub, Address actor, const Membership& membership, Error cause);

}  // namespace troupe::detail
