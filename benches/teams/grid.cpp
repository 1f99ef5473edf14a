// Asks to a block and to the grid.
#include "actors.hpp"
#include "kernels.hpp"
#include "suite.hpp"

namespace bench {
namespace {

/// The median time of round trips to a state that is `mirror`, with a random pause of up to `pause_us` before each.
template <class Ask>
double median_trip_us(Run& run, Totals& mirror, double pause_us, const Ask& ask) {
  std::vector<double> samples;
  for (const double warm_at = now_us() + 5e4; now_us() < warm_at + 5e5;) {
    const Payload query = payload_of(run.random());
    spin_for_us(std::uniform_real_distribution(0.0, pause_us)(run.random));
    const double began = now_us();
    const Payload reply = ask(query);
    const double took = now_us() - began;
    require(reply == mirror.answer(query), "the reply of a team");
    if (began >= warm_at) samples.push_back(took);
  }
  return median(samples);
}

constexpr double kPauseUs = 5;
constexpr double kLongPauseUs = 500;

double launch_us([[maybe_unused]] Run& run, [[maybe_unused]] unsigned blocks) {
  double best = std::numeric_limits<double>::infinity();
#ifdef BENCH_WITH_CUDA
  for (const unsigned threads : {32U, troupe::detail::kBlockThreads}) {
    with_cooperative_launches(run.device.index, blocks, threads, [&](const GridTrip& trip) {
      Totals mirror;
      best = std::min(best, median_trip_us(run, mirror, kPauseUs, trip));
    });
  }
#endif
  return best;
}

}  // namespace

void measure_grid(Run& run) {
  // On the CPU, the asking thread needs a core too.
  const unsigned blocks = run.on_gpu() ? run.device.processors : std::max(run.device.processors / 2, 1U);
  const double baseline = run.on_gpu() ? launch_us(run, blocks) : 0;
  troupe::Runtime runtime(run.device);
  const auto pool = runtime.start<Squads>({.processors = blocks});
  const auto time_asks = [&](auto team, double pause_us) {
    const auto actor = pool.spawn_one<Squad<typename decltype(team)::type>>();
    Totals mirror;
    return median_trip_us(run, mirror, pause_us,
                          [&](const Payload& query) { return runtime.ask(actor, Query{query}); });
  };
  const double grid = time_asks(std::type_identity<troupe::GridTeam>{}, kPauseUs);
  run.report.add({"grid.blocks", static_cast<double>(blocks)});
  if (run.on_gpu()) {
    run.report.add({"grid.ask_us", grid, "grid.launch_us", baseline});
    run.report.add({"grid.vs_launch", baseline / grid});
  } else {
    run.report.add({"grid.ask_us", grid});
    Report::omit("grid.vs_launch", "it needs a GPU");
  }
  run.report.add({"grid.rare_ask_us", time_asks(std::type_identity<troupe::GridTeam>{}, kLongPauseUs)});
  run.report.add({"block.ask_us", time_asks(std::type_identity<troupe::BlockTeam>{}, kPauseUs)});
}

}  // namespace bench
