// The wave example beside kernels that do the same.
#include <iostream>
#include <map>

#include "kernels.hpp"
#include "suite.hpp"
#include "wave/reference.hpp"
#include "wave/simulation.hpp"

namespace bench {
namespace {

using Way = WaveByKernels::Way;
constexpr wave::Cube kCube{64};

struct WaveJob {
  int steps;
  std::vector<wave::Cell> start;
  std::vector<wave::Cell> expected;

  void check(std::span<const wave::Cell> found) const {
    require(wave::relative_error(found, expected) <= wave::kTolerance, "the field of the wave");
  }
};

double actors_step_us(Run& run, const WaveJob& job, wave::Actors actors) {
  troupe::Runtime runtime(run.device);
  const auto pool = runtime.start<wave::Waves>({.processors = run.device.processors});
  return median_of(7, [&] {
    wave::Simulation simulation(runtime, pool, actors, kCube, job.start);
    runtime.wait_quiet();
    const double took = time_us([&] { simulation.run(job.steps / wave::kRound); });
    job.check(simulation.cells());
    return took / job.steps;
  });
}

/// The best time for a step in each way.
std::map<Way, double> kernels_step_us([[maybe_unused]] Run& run, [[maybe_unused]] const WaveJob& job) {
  std::map<Way, double> best;
#ifdef BENCH_WITH_CUDA
  for (const WaveByKernels& one : wave_by_kernels(run.device.index, kCube, job.start, job.steps)) {
    job.check(one.cells);
    double& known = best.try_emplace(one.way, one.us / job.steps).first->second;
    known = std::min(known, one.us / job.steps);
    std::cerr << "way " << int(one.way) << " " << one.shape << " " << one.us / job.steps << "\n";
  }
#endif
  return best;
}

}  // namespace

void measure_wave(Run& run) {
  WaveJob job{static_cast<int>(run.scaled(1000)), std::vector<wave::Cell>(kCube.cells()), {}};
  std::uniform_real_distribution<float> height(-1, 1);
  for (wave::Cell& cell : job.start) cell.now = cell.before = height(run.random);
  job.expected = job.start;
  const double loop_us = time_us([&] {
    for (int i = 0; i < job.steps; ++i) wave::step(kCube, job.expected);
  });
  run.report.add({"wave.loop_step_us", loop_us / job.steps});

  const double tiles = actors_step_us(run, job, wave::Actors::tiles);
  const double grid = actors_step_us(run, job, wave::Actors::grid);
  if (!run.on_gpu()) {
    run.report.add({"wave.tiles_step_us", tiles});
    run.report.add({"wave.grid_step_us", grid});
    Report::omit("wave.vs_graph", "it needs a GPU");
    return;
  }
  const std::map<Way, double> kernels = kernels_step_us(run, job);
  const double baseline = std::min(kernels.at(Way::graph), kernels.at(Way::launches));
  run.report.add({"wave.tiles_step_us", tiles, "wave.graph_step_us", kernels.at(Way::graph)});
  run.report.add({"wave.grid_step_us", grid, "wave.launches_step_us", kernels.at(Way::launches)});
  run.report.add({"wave.graph_of_rounds_step_us", kernels.at(Way::graph_of_rounds)});
  run.report.add({"wave.vs_graph", baseline / tiles});
  run.report.add({"wave.grid_vs_graph", baseline / grid});
}

}  // namespace bench
