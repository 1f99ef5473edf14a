#include "contest.hpp"

#include <spdlog/fmt/fmt.h>

#include <troupe/backends/devices.hpp>

#include "../timing.hpp"
#include "answers.hpp"

namespace bench::field {
namespace {

/// The rate of the median run.
double rate_of(const Runs& runs, const Work& work, std::uint64_t answer, double seconds) {
  std::vector<double> times;
  // The first run of the largest crowd is a cold one, and outlasts the time by itself.
  const std::size_t least = work.program == Program::crowd ? 2 : 1;
  const double until = now_us() + seconds * 1e6;
  do {
    const Outcome outcome = runs();
    require(outcome.answer == answer, "it differs from that of a plain loop");
    times.push_back(outcome.us);
  } while (times.size() < least || (times.size() < kMostRuns && now_us() < until));
  return static_cast<double>(messages_in(work)) / median(times);
}

}  // namespace

Contest::Contest(Run& run) : run_(run), host_(troupe::find_device("cpu")), peers_(find_peers(host_.processors)) {
  run.report.describe("host", host_.name);
  run.report.describe("host_threads", std::to_string(host_.processors));
  for (const Peer& peer : peers_) {
    if (!peer.absence.empty()) Report::omit(peer.name, peer.absence);
  }
  std::erase_if(peers_, [](const Peer& peer) { return !peer.absence.empty(); });
}

Rates Contest::hold(Work work, double seconds, std::optional<std::uint32_t> gpu_rounds) {
  work.seed = run_.seed();
  const std::uint64_t answer = answer_to(work);
  const std::string name = fmt::format("field.{}.{}", name_of(work.program), actors_in(work));
  Rates rates;
  const auto enter = [&](const std::string& contender, auto measure) {
    try {
      const double rate = measure();
      rates[contender] = rate;
    } catch (const std::exception& error) {
      run_.report.fail(name + "." + contender, error.what());
    }
  };

  if (run_.on_gpu()) {
    Work own = work;
    own.rounds = gpu_rounds.value_or(work.rounds);
    const std::uint64_t own_answer = gpu_rounds ? answer_to(own) : answer;
    enter("gpu", [&] { return rate_of(on_troupe(run_.device, own), own, own_answer, seconds); });
  }
  enter("cpu", [&] { return rate_of(on_troupe(host_, work), work, answer, seconds); });
  for (const Peer& peer : peers_) {
    if (!peer.programs.empty() && std::ranges::count(peer.programs, work.program) == 0) continue;
    enter(peer.name, [&] {
      double best = 0;
      for (const auto& command : peer.commands) {
        std::string version;
        best = std::max(best, rate_of(on_peer(command, work, version), work, answer, seconds));
        run_.report.describe(peer.name, version);
        // The settings are for idle workers. So many actors leave none idle, and take seconds to spawn again.
        if (actors_in(work) >= kMillion) break;
      }
      return best;
    });
  }

  run_.report.keep(name + ".messages", static_cast<double>(messages_in(work)));
  fmt::print("{:<36}M/s:", name);
  for (const auto& [contender, rate] : rates) {
    run_.report.keep(fmt::format("{}.{}_mps", name, contender), rate);
    fmt::print("  {} {:<8.4g}", contender, rate);
  }
  fmt::print("\n");
  std::fflush(stdout);
  return rates;
}

}  // namespace bench::field
