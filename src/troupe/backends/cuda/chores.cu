// The one-thread kernels that the library ships.
#include <troupe/kernels/perform.hpp>

// So few registers fit on an SM beside a pool's block, so a chore need not wait for the lease to end.
extern "C" __global__ void __maxnreg__(32)
    troupe_perform(const __grid_constant__ troupe::detail::World world, troupe::detail::Chore* mapped) {
  // Each access to the mapped chore is a trip across PCIe, so the work is done on a copy.
  troupe::detail::Chore chore = *mapped;
  troupe::detail::perform(world, chore);
  *mapped = chore;
}

extern "C" __global__ void troupe_increment(troupe::detail::u32* word) { ++*word; }
