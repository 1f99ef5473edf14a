// The host's side of the wave: it starts the actors, and sends each pulse and probe to the right one.
#pragma once

#include <cstdint>
#include <span>
#include <troupe/troupe.hpp>
#include <vector>

#include "actors.hpp"

namespace wave {

enum class Actors : std::uint8_t { tiles, grid };

class Simulation {
 public:
  Simulation(troupe::Runtime& runtime, const troupe::RunningPool<Waves>& pool, Actors actors, Cube cube,
             std::span<const Cell> start)
      : runtime_(runtime), field_{runtime.allocate<Cell>(2 * start.size()), cube} {
    runtime.write(field_.cells.subview(0, start.size()), start);
    if (actors == Actors::grid) {
      volume_ = pool.spawn_one<Volume>(field_);
    } else {
      tiles_ = pool.spawn<Tile>(cube.tiles(), field_);
    }
  }

  /// Goes on for that many rounds, and returns when all are done. Other threads may pulse and probe meanwhile.
  void run(int rounds) {
    const Run run{field_.until += rounds};
    for (std::size_t i = 1; i < tiles_.size(); ++i) runtime_.tell(tiles_[i], run);
    runtime_.ask(owner<Run, void>({}), run, troupe::Duration::max());
    if (!volume_) runtime_.wait_quiet(troupe::Duration::max());
  }

  /// Returns the step at which the pulse comes. Throws `full` if the actor has another that is still to come.
  int pulse(const Pulse& pulse) { return runtime_.ask(owner<Pulse, int>(pulse.at), pulse); }
  Reading probe(Point at) { return runtime_.ask(owner<Probe, Reading>(at), Probe{at}); }

  /// The field, while no run is under way.
  [[nodiscard]] std::vector<Cell> cells() const {
    return runtime_.read(field_.cells.subview(field_.offset(field_.until), field_.cube.cells()));
  }

 private:
  template <class M, class R>
  [[nodiscard]] troupe::Recipient<M, R> owner(Point at) const {
    if (volume_) return volume_;
    return tiles_[field_.cube.holds(at) ? field_.cube.tile_of(at) : 0];
  }

  troupe::Runtime& runtime_;
  Field field_;
  troupe::Range<Tile> tiles_;
  troupe::Ref<Volume> volume_;
};

}  // namespace wave
