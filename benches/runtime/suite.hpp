// The parts of the runtime suite. Each times its baseline while no runtime exists, and checks every answer.
#pragma once

#include <troupe/troupe.hpp>

#include "../run.hpp"
#include "../timing.hpp"

namespace bench {

void measure_ask(Run& run);
void measure_tell(Run& run);
void measure_crowd(Run& run);
void measure_to_host(Run& run);
void measure_hot(Run& run);
void measure_hop(Run& run);
void measure_spawn(Run& run);
void measure_overhead(Run& run);
void measure_routes(Run& run);

}  // namespace bench
