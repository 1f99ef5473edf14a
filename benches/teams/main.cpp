// The teams suite. docs/benchmarks.md and docs/comparison.md give the method of each figure.
#include "../field/field.hpp"
#include "jit.hpp"
#include "suite.hpp"

int main(int argc, char** argv) {
  using namespace bench;
  const Suite suite{"teams",
                    "Times block and grid actors, pools from source, and other actor runtimes.",
                    {{"grid", measure_grid},
                     {"wave", measure_wave},
                     {"jit", measure_jit},
                     {"savina", measure_savina},
                     {"crowds", measure_crowds}}};
  return run_suite(suite, argc, argv);
}
