// What a runtime costs the rest of its process, while it is busy and while it is parked.
#include "suite.hpp"

#include <ctime>
#include <thread>

#include "../actors.hpp"
#include "application.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;

/// A pool in which batons pass among runners without end.
class BusyPool {
 public:
  static constexpr std::size_t kBatons = 4096;

  explicit BusyPool(troupe::Runtime& runtime)
      : runtime_(runtime), runners_(runtime.start<Crowd>().spawn<Runner>(kBatons, ~std::uint64_t{0})) {
    require_progress();
  }

  void require_progress() {
    std::uint64_t passes = 0;
    for (const double deadline = now_us() + 1e6; passes <= passes_;) {
      require(now_us() < deadline, "a busy pool stands still");
      passes = 0;
      for (const Runner& runner : runtime_.read(runners_)) passes += runner.totals.count;
    }
    passes_ = passes;
  }
  /// Each baton becomes one dead letter.
  void stop() { runtime_.stop(runners_); }

 private:
  troupe::Runtime& runtime_;
  troupe::Range<Runner> runners_;
  std::uint64_t passes_ = 0;
};

/// Calls `measure` beside a runtime whose two pools have worked and parked, and checks that they wake again.
template <class Measure>
double beside_parked(Run& run, const Measure& measure) {
  troupe::Runtime runtime(run.device);
  const std::array pools{runtime.start<Counters>(), runtime.start<Counters>()};
  const std::array counters{pools[0].spawn_one<Counter>(), pools[1].spawn_one<Counter>()};
  const auto parked = [&] { return pools[0].parked() && pools[1].parked(); };
  Totals mirror;
  const auto ask_both = [&] {
    const Query query{payload_of(run.seed())};
    const Payload expected = mirror.answer(query);
    for (const auto counter : counters) require(runtime.ask(counter, query) == expected, "the reply to an ask");
  };
  ask_both();
  for (const double deadline = now_us() + 1e7; !parked(); std::this_thread::sleep_for(1ms)) {
    require(now_us() < deadline, "the pools do not park");
  }
  const double result = measure();
  require(parked(), "a pool woke without a message");
  ask_both();
  return result;
}

/// Sets up the application's CUDA, or says why the figure is left out.
bool uses_cuda(const Run& run, const std::string& figure) {
  if (run.device.backend != "cuda") {
    Report::omit(figure, "a pool on this back end shares nothing with CUDA");
    return false;
  }
  application::use_device(run.device.index);
  return true;
}

bool has_cublas(const std::string& figure) {
  const std::string reason = application::why_no_cublas();
  if (!reason.empty()) Report::omit(figure, reason);
  return reason.empty();
}

std::vector<double> repeat(const application::Call& call, Run& run) {
  std::vector<double> milliseconds(application::kMostRepeats / 2 - 1);
  for (double& took : milliseconds) {
    spin_for_us(static_cast<double>(run.random() % 2000));  // So that calls fall anywhere in a lease.
    took = call.make();
  }
  return milliseconds;
}

}  // namespace

void measure_waits(Run& run) {
  if (!uses_cuda(run, "neighbour.worst_wait_ms")) return;
  std::vector<application::Call> calls = application::waiting_calls();
  if (has_cublas("neighbour.cublas_ms")) calls.push_back(application::first_product(run.seed()));
  std::vector<std::vector<double>> alone;
  for (const application::Call& call : calls) {
    call.make();  // The first in a process also loads libraries.
    alone.push_back(repeat(call, run));
  }

  troupe::Runtime runtime(run.device);
  std::array pools{BusyPool(runtime), BusyPool(runtime)};
  double worst = 0;
  double worst_alone = 0;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    const std::vector<double> beside = repeat(calls[i], run);
    for (BusyPool& pool : pools) pool.require_progress();
    const double usual = median(alone[i]);
    const std::string name = "neighbour." + calls[i].name;
    run.report.add({name + "_ms", median(beside), name + "_alone_ms", usual});
    run.report.add({name + "_max_ms", std::ranges::max(beside)});
    worst = std::max(worst, std::ranges::max(beside) - usual);
    worst_alone = std::max(worst_alone, std::ranges::max(alone[i]) - usual);
  }
  for (BusyPool& pool : pools) pool.stop();
  runtime.wait_quiet();
  require(runtime.stats().dead_letters == pools.size() * BusyPool::kBatons, "the number of batons");
  run.report.add({"neighbour.worst_wait_ms", worst, "neighbour.worst_alone_ms", worst_alone});
}

void measure_parked(Run& run) {
  if (!uses_cuda(run, "neighbour.parked_slowdown") || !has_cublas("neighbour.parked_slowdown")) return;
  const application::Timed products = application::products(4096, 50, run.seed());
  // The card's clock follows its recent load, so each series starts from rest, and the two kinds take turns.
  const auto series_us = [&] {
    std::this_thread::sleep_for(100ms);
    return 1e3 * products();
  };
  series_us();
  std::vector<double> alone;
  std::vector<double> beside;
  for (int round = 0; round < 9; ++round) {
    alone.push_back(series_us());
    beside.push_back(beside_parked(run, series_us));
  }
  run.report.add({"neighbour.product_us", median(beside), "neighbour.product_alone_us", median(alone)});
  run.report.add({"neighbour.parked_slowdown", median(beside) / median(alone)});
}

void measure_idle(Run& run) {
  const auto percent_of_a_core = [] {
    const std::clock_t before = std::clock();
    const double slept_us = time_us([] { std::this_thread::sleep_for(2s); });
    return 100 * (1e6 * static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC) / slept_us;
  };
  const double alone = percent_of_a_core();
  run.report.add({"idle.cpu_percent", beside_parked(run, percent_of_a_core), "idle.no_runtime_percent", alone});
}

}  // namespace bench
