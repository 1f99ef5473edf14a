// The wave as one grid actor.
#pragma once

#include "field.hpp"

namespace wave {

/// Advances all the tiles with its pool's whole grid, where a barrier does the work of the halo messages.
struct Volume {
  using Accepts = troupe::Messages<Advance, Run, Pulse, Probe>;
  using Scratch = Planes;

  Field field;

  TROUPE_FN troupe::Error on(Advance /*advance*/, troupe::GridTeam& team) {
    const auto all = team.open(field.cells);
    if (!all) return all.error();
    // Each message does a part of a lease's worth of work, so that pulses and probes get their turn.
    constexpr std::int64_t kCellsForEachThread = 128;
    std::int64_t budget = kCellsForEachThread * team.size();
    for (; budget > 0 && field.rounds < field.until; budget -= field.cube.cells() + team.size()) {
      for (auto tile = static_cast<int>(team.block_rank()); tile < field.cube.tiles();
           tile += static_cast<int>(team.blocks())) {
        Stencil<troupe::BlockThreads>(team.block(), team.scratch(*this), field.cube, field.cube.corner_of(tile))
            .advance(&all[field.offset(field.rounds)], &all[field.offset(field.rounds + 1)]);
      }
      team.sync();
      field.end_round(team, all.data());
    }
    team.lead([&](troupe::Context& context) {
      field.rounds < field.until ? context.tell(context.self(*this), Advance{}) : context.answer(field.runner);
    });
    return troupe::Error::none;
  }

  TROUPE_FN void on(Run run, troupe::Request<void> request, troupe::Context& context) {
    field.until = run.until;
    field.runner = request;
    context.tell(context.self(*this), Advance{});
  }
  TROUPE_FN troupe::Result<int> on(Pulse pulse) { return field.take(pulse); }
  TROUPE_FN troupe::Result<Reading> on(Probe probe, troupe::Context& context) const {
    return field.read(probe.at, context);
  }
};

}  // namespace wave
