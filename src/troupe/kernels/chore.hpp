// Work that the host has done on the device, because it cannot use atomics on the arena itself.
#pragma once

#include <troupe/kernels/cells.hpp>

namespace troupe::detail {

struct Tally {
  u64 handled;
  u64 free_bytes;
  u64 dead[kErrorRoom];
};

struct Chore {
  enum class Op : u8 { reserve_pool, open_pool, spawn, sweep, allocate, free, pin, unpin, tally };

  Op op;
  Error error;    ///< Out.
  Brood brood;    ///< For `spawn`; the pool also for `open_pool` and `sweep`.
  Route route;    ///< For `reserve_pool` and `open_pool`.
  Address first;  ///< In for `sweep`, out for `spawn`.
  Sweep sweep;
  Extent extent;  ///< The buffer of `allocate`, `free`, `pin` and `unpin`; the block of `reserve_pool`.
  u64 prototype;  ///< The offset of the state that `spawn` copies.
  Tally tally;    ///< Out.
};

}  // namespace troupe::detail
