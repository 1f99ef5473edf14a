// The parts of the faults suite. Each times its baseline while no runtime exists, and checks every answer.
#pragma once

#include <troupe/troupe.hpp>

#include "../run.hpp"
#include "../timing.hpp"

namespace bench {

void measure_waits(Run& run);
void measure_parked(Run& run);
void measure_idle(Run& run);
void measure_restart(Run& run);
void measure_timers(Run& run);
void measure_checkpoint(Run& run);
void measure_soak(Run& run);

}  // namespace bench
