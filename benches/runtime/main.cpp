// The runtime suite. docs/benchmarks.md gives the method of each figure.
#include "suite.hpp"

int main(int argc, char** argv) {
  using namespace bench;
  const Suite suite{"runtime",
                    "Times troupe's runtime beside its baselines.",
                    {{"ask", measure_ask},
                     {"tell", measure_tell},
                     {"crowd", measure_crowd},
                     {"to_host", measure_to_host},
                     {"hot", measure_hot},
                     {"hop", measure_hop},
                     {"spawn", measure_spawn},
                     {"overhead", measure_overhead},
                     {"routes", measure_routes}}};
  return run_suite(suite, argc, argv);
}
