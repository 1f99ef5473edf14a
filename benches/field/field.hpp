// troupe beside CAF and Erlang. docs/comparison.md gives the programs and the method.
#pragma once

#include "../run.hpp"

namespace bench {

/// Each times the run's device, the CPU back end and the peers that are installed. A contender that fails or answers
/// wrongly is reported with `Report::fail`, and the rest go on.
void measure_savina(Run& run);
void measure_crowds(Run& run);

/// Runs every program at a small size on the same contenders, for the answers alone.
void check_field(Run& run);

}  // namespace bench
