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
  troupe::View<Cell> cells;
  Cube cube{};
  int rounds = 0;  ///< Those that are done.
  int until = 0;
  troupe::Request<void> runner{};
  int pending = 0;
  std::array<Pulse, 4> pulses{};

  [[nodiscard]] TROUPE_FN int offset(int round) const { return round % 2 * cube.cells(); }

  TROUPE_FN troupe::Result<int> take(const Pulse& pulse) {
    if (!cube.holds(pulse.at)) return troupe::Error::out_of_range;
    if (pending == static_cast<int>(pulses.size())) return troupe::Error::full;
    for (int i = 0; Pulse& place : pulses) {
      if (i++ == pending) place = pulse;  // A computed index would move the whole state out of registers.
    }
    ++pending;
    return (rounds + 1) * kRound;
  }

  TROUPE_FN troupe::Result<Reading> read(Point at, troupe::Context& context) const {
    if (!cube.holds(at)) return troupe::Error::out_of_range;
    const auto all = context.open(cells);
    if (!all) return all.error();
    return Reading{rounds * kRound, all[offset(rounds) + cube.index(at)].now};
  }

  /// The team has just synchronised, and does so again if there were pulses.
  template <class ATeam>
  TROUPE_FN void end_round(ATeam& team, Cell* all) {
    ++rounds;
    if (pending == 0) return;
    for (int i = 0; const Pulse& pulse : pulses) {
      if (i++ < pending && team.rank() == 0) all[offset(rounds) + cube.index(pulse.at)].now += pulse.height;
    }
    pending = 0;
    team.sync();
  }
};

}  // namespace wave
