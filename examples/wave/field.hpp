// The messages of the wave, and the state that both kinds of actor keep.
#pragma once

#include "stencil.hpp"

namespace wave {

/// Goes on until that round, and then answers.
struct Run {
  int until;
};
/// Displaces a cell at the end of the next round. The reply is the step at which that is.
struct Pulse {
  Point at;
  float height;
};
struct Probe {
  Point at;
};
struct Reading {
  int step;
  float value;
};
/// From a neighbour: its cells are ready for that round.
struct Halo {
  int round;
};
struct Advance {};

/// The buffer holds the field twice, and each round writes the copy it does not read.
struct Field {
  static constexpr int kNoPulse = -1;

  troupe::View<Cell> cells;
  Cube cube{};
  int rounds = 0;  ///< Those that are done.
  int until = 0;
  int pulse_index = kNoPulse;
  float pulse_height = 0;
  troupe::Request<void> runner{};

  [[nodiscard]] TROUPE_FN int offset(int round) const { return round % 2 * cube.cells(); }

  TROUPE_FN troupe::Result<int> take(const Pulse& pulse) {
    if (!cube.holds(pulse.at)) return troupe::Error::out_of_range;
    if (pulse_index != kNoPulse) return troupe::Error::full;
    pulse_index = cube.index(pulse.at);
    pulse_height = pulse.height;
    return (rounds + 1) * kRound;
  }

  TROUPE_FN troupe::Result<Reading> read(Point at, troupe::Context& context) const {
    if (!cube.holds(at)) return troupe::Error::out_of_range;
    const auto all = context.open(cells);
    if (!all) return all.error();
    return Reading{rounds * kRound, all[offset(rounds) + cube.index(at)].now};
  }

  /// The team has just synchronised, and does so again if there was a pulse.
  template <class ATeam>
  TROUPE_FN void end_round(ATeam& team, Cell* all) {
    ++rounds;
    if (pulse_index == kNoPulse) return;
    if (team.rank() == 0) all[offset(rounds) + pulse_index].now += pulse_height;
    pulse_index = kNoPulse;
    team.sync();
  }
};

}  // namespace wave
