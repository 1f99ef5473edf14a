// What the cache saves when a pool starts from source.
#pragma once

#include "../run.hpp"

namespace bench {

/// Needs bench_jit_child beside the running program.
void measure_jit(Run& run);

}  // namespace bench
