// The one-thread kernels that the library ships.
#include <troupe/kernels/perform.hpp>

// So few registers fit on an SM beside a pool's block, so a chore need not wait for the lease to end.
extern "C" __global__ void __maxnreg__(32)
    troupe_perform(const __grid_constant__ troupe::detail::World world, troupe::detail::Chore* mapped) {
  // Each access to the mapped chore is a trip across PCIe, so the work is done on a copy.
  using namespace troupe::detail;
  Chore chore;
  static_cast<ChoreHead&>(chore) = *mapped;
  if (chore.op >= Chore::Op::supervise) chore.matter = mapped->matter;
  perform(world, chore);
  static_cast<ChoreHead&>(*mapped) = chore;
  if (chore.op == Chore::Op::tally) mapped->tally = chore.tally;
  if (chore.op >= Chore::Op::supervise) mapped->matter = chore.matter;
}

extern "C" __global__ void troupe_increment(troupe::detail::u32* word) { ++*word; }
