// The parts of the teams suite that time block and grid actors.
#pragma once

#include <troupe/troupe.hpp>

#include "../run.hpp"
#include "../timing.hpp"

namespace bench {

void measure_grid(Run& run);
void measure_wave(Run& run);

}  // namespace bench
