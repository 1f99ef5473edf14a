// What the CUDA back end looks for in a pool's module.
#pragma once

#include <troupe/kernels/serve.hpp>

/// Goes once in the module's source, at namespace scope, with the pool's type.
#define TROUPE_POOL_ENTRY(...)                                                   \
  extern "C" __device__ const troupe::detail::TeamNeeds troupe_team_needs =      \
      troupe::detail::shape_of(__VA_ARGS__{}).needs;                             \
  extern "C" __global__ void __launch_bounds__(troupe::detail::kBlockThreads, 1) \
      troupe_pool(const __grid_constant__ troupe::detail::Lease lease) {         \
    troupe::detail::serve<__VA_ARGS__>(lease, blockIdx.x);                       \
  }
