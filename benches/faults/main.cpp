// The faults suite. docs/benchmarks.md gives the method of each figure.
#include "suite.hpp"

int main(int argc, char** argv) {
  using namespace bench;
  const Suite suite{"faults",
                    "Times restarts, timers, checkpoints and what troupe costs its process, and runs a soak.",
                    {{"waits", measure_waits},
                     {"parked", measure_parked},
                     {"idle", measure_idle},
                     {"restart", measure_restart},
                     {"timers", measure_timers},
                     {"checkpoint", measure_checkpoint},
                     {"soak", measure_soak}}};
  return run_suite(suite, argc, argv);
}
