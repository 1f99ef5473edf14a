// The least that an engine can run: each block writes the lease's number into its own mapped word.
#pragma once

#include <troupe/kernels/world.hpp>

/// Travels in the first bytes of a `Lease`, which an engine only copies.
struct RollCall {
  troupe::detail::u32* answers;
  troupe::detail::u32 number;
};
static_assert(sizeof(RollCall) <= sizeof(troupe::detail::Lease));

TROUPE_FN inline RollCall roll_call_in(const troupe::detail::Lease& lease) {
  RollCall call{};
  memcpy(&call, static_cast<const void*>(&lease), sizeof call);
  return call;
}
