// The faults suite. docs/benchmarks.md gives the method of each figure.
#include "suite.hpp"

int main(int argc, char** argv) {
  using namespace bench;
  const Suite suite{"faults",
                    "Times what troupe costs the rest of its process.",
                    {{"waits", measure_waits}, {"parked", measure_parked}, {"idle", measure_idle}}};
  return run_suite(suite, argc, argv);
}
