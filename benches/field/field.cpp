// The sizes at which the programs run, and the figures that sum them up.
#include "field.hpp"

#include "answers.hpp"
#include "contest.hpp"

namespace bench {
namespace {

using field::Program;
using field::Work;

constexpr std::array<Work, 7> kPublished{{{Program::ping_pong, 1, 0, 40'000},
                                          {Program::ring, 1, 100, 100'000},
                                          {Program::counting, 1, 0, 1'000'000},
                                          {Program::fork_join, 1, 60, 10'000},
                                          {Program::fibonacci, 1, 0, 25},
                                          {Program::big, 1, 120, 20'000},
                                          {Program::banking, 1, 1000, 50'000}}};

/// Larger programs make fewer rounds, so that they have about this many messages at most.
constexpr std::size_t kMostMessages = 2 * kMillion;

/// How long a contender repeats its runs: for longer where a headline figure rests on them.
constexpr double kHeadlineSeconds = 0.3;
constexpr double kOtherSeconds = 0.1;

Work shortened(Work work, const Run& run) {
  const std::uint64_t each_round = field::messages_in(work) / work.rounds;
  work.rounds =
      static_cast<std::uint32_t>(std::clamp<std::uint64_t>(run.scaled(kMostMessages) / each_round, 1, work.rounds));
  return work;
}

/// The same program with `times` the actors.
Work widened(Work work, std::uint32_t times) {
  const bool one_group = work.program == Program::fork_join || work.program == Program::big;
  (one_group ? work.members : work.copies) *= times;
  return work;
}

/// Sizes in between are for programs whose lines may cross there.
std::vector<std::uint32_t> steps_of(Program program) {
  if (program == Program::fork_join) return {1000};
  if (program == Program::big) return {10, 1000};
  return {10, 100, 1000};
}

}  // namespace

void measure_savina(Run& run) {
  field::Contest contest(run);
  double product = 1;
  std::size_t compared = 0;
  for (const Work& work : kPublished) {
    const field::Rates rates = contest.hold(work, kHeadlineSeconds);
    if (!rates.contains("cpu") || !rates.contains("caf")) continue;
    product *= rates.at("cpu") / rates.at("caf");
    ++compared;
  }
  if (compared == kPublished.size()) {
    run.report.add({"savina.cpu_vs_caf", std::pow(product, 1.0 / kPublished.size())});
  } else {
    Report::omit("savina.cpu_vs_caf", "it needs all the programs on both");
  }

  for (const Work& work : kPublished) {
    if (work.program == Program::fibonacci) {
      // Its actors and its messages grow together, so a thousand times the actors would be 250 million messages.
      contest.hold({work.program, 1, 0, run.on_gpu() ? 30U : 27U}, kOtherSeconds);
      continue;
    }
    for (const std::uint32_t times : steps_of(work.program))
      contest.hold(shortened(widened(work, times), run), kOtherSeconds);
  }
}

void measure_crowds(Run& run) {
  field::Contest contest(run);
  for (const std::uint32_t actors : {10, 100, 1000, 10'000}) {
    contest.hold(shortened({Program::crowd, 1, actors, 40'000}, run), kOtherSeconds);
  }
  // The GPU does the work of crowd.gps, which would take the peers a minute.
  const auto hops = static_cast<std::uint32_t>(run.scaled(20));
  const field::Rates rates = contest.hold({Program::crowd, 1, kMillion, hops}, kHeadlineSeconds, 400);
  if (rates.contains("gpu") && rates.contains("caf")) {
    run.report.add({"crowd.gpu_vs_caf", rates.at("gpu") / rates.at("caf")});
  } else {
    Report::omit("crowd.gpu_vs_caf", "it needs the crowd on a GPU and on CAF");
  }
}

void check_field(Run& run) {
  field::Contest contest(run);
  // Senders need several bursts and accounts outgrow their queues, and no token ends where it began.
  for (const Work& work : {Work{Program::ping_pong, 3, 0, 100},
                           {Program::ring, 3, 7, 100},
                           {Program::counting, 3, 0, 1000},
                           {Program::fork_join, 1, 7, 100},
                           {Program::fibonacci, 1, 0, 12},
                           {Program::big, 1, 7, 100},
                           {Program::banking, 3, 10, 1000},
                           {Program::crowd, 1, 100, 20}}) {
    contest.hold(work, 0.05);
  }
}

}  // namespace bench
