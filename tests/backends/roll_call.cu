#include <troupe/kernels/muster_state.hpp>

#include "roll_call.hpp"

extern "C" __device__ const troupe::detail::TeamNeeds troupe_team_needs{};

extern "C" __global__ void __launch_bounds__(troupe::detail::kBlockThreads, 1)
    troupe_pool(const __grid_constant__ troupe::detail::Lease lease) {
  const RollCall call = roll_call_in(lease);
  if (threadIdx.x == troupe::detail::kBlockThreads - 1) call.answers[blockIdx.x] = call.number;
}
