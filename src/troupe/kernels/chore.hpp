// Work that the host has done on the device, because it cannot use atomics on the arena itself.
#pragma once

#include <troupe/kernels/judge.hpp>

namespace troupe::detail {

struct Tally {
  u64 handled;
  u64 free_bytes;
  u64 dead[kErrorRoom];
};

/// What the chores that concern supervisors take and give.
struct Matter {
  Supervision policy;
  Lineage lineage;  ///< The supervisor in, and for `enrol` the ordinal out.
  Verdict verdict;
  u32 pools;               ///< Out: those that must be stirred.
  HostOrders host_orders;  ///< Out. If it is full, `pass_on` may bring more.
};

struct ChoreHead {
  enum class Op : u8 {
    reserve_pool,
    open_pool,
    spawn,
    sweep,
    allocate,
    free,
    pin,
    unpin,
    tally,
    clock,
    cancel,
    check_watcher,
    give_run,
    // The rest use `matter`.
    supervise,
    enrol,
    judge,
    stop_supervisor,
    kill,
    pass_on
  };

  Op op;
  Error error;    ///< Out. For `judge`, the cause in.
  Brood brood;    ///< For `spawn`; the pool also for `open_pool` and `sweep`.
  Route route;    ///< For `reserve_pool` and `open_pool`.
  Address first;  ///< Out for `spawn`, and otherwise in.
  Sweep sweep;
  Extent extent;  ///< The buffer or block that is made or used.
  /// The offset of the state that `spawn` copies, the name for `cancel` and `check_watcher`, or the reading of the
  /// `clock`.
  u64 number;
  BufferId supervisor;  ///< For `spawn`.
};

/// A back end need copy only the head, and the part that the op uses.
struct Chore : ChoreHead {
  Tally tally;
  Matter matter;
};

}  // namespace troupe::detail
