// Restarts, timers and checkpoints.
#include "suite.hpp"

#include <unistd.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <deque>
#include <future>
#include <thread>

#include "actors.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kTimers = 100'000;

double microseconds(troupe::Duration time) { return std::chrono::duration<double, std::micro>(time).count(); }

double asio_lateness_us(Run& run) {
  boost::asio::io_context io;
  std::deque<boost::asio::steady_timer> timers;
  std::vector<double> lateness;
  const auto first = std::chrono::steady_clock::now() + 200ms;
  for (std::size_t i = 0; i < kTimers; ++i) {
    const auto due = first + 1ns * random_below(run.random(), 1'000'000'000);
    timers.emplace_back(io, due).async_wait(
        [&, due](troupe::ErrorCode) { lateness.push_back(microseconds(std::chrono::steady_clock::now() - due)); });
  }
  io.run();
  return percentile(lateness, 99);
}

/// Asks random records for as long as `work` takes, and returns the longest ask in milliseconds.
template <class Work>
double longest_ask_ms(troupe::Runtime& runtime, troupe::Range<Record> records, std::vector<std::uint64_t>& touches,
                      std::uint64_t random, Work work) {
  std::future<void> working = std::async(std::launch::async, work);
  double longest = 0;
  while (working.wait_for(0s) != std::future_status::ready) {
    const std::uint32_t target = random_below(random = next_random(random), records.size());
    std::uint64_t reply = 0;
    longest = std::max(longest, time_us([&] { reply = runtime.ask(records[target], Touch{}); }));
    require(reply == ++touches[target], "the touches of a record");
  }
  working.get();
  return longest / 1e3;
}

struct ScratchFile {
  std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("troupe-bench-" + std::to_string(getpid()) + ".checkpoint");
  ScratchFile() = default;
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() { std::remove(path.c_str()); }
};

}  // namespace

void measure_restart(Run& run) {
  troupe::Runtime runtime(run.device);
  const troupe::Under supervised{runtime.supervise({.max_restarts = 100, .window = 1us})};
  const auto fuses = runtime.start<Service>().spawn<Fuse>(supervised, kMillion);
  runtime.wait_quiet();
  std::vector<std::uint64_t> restarts(kMillion);
  const auto median_us = [&](bool trips) {
    return median_of(run.scaled(100'000), [&] {
      const std::uint32_t target = random_below(run.random(), kMillion);
      spin_for_us(random_below(run.random(), 5000) / 1e3);
      std::uint64_t reply = 0;
      const double took = time_us([&] {
        if (trips) runtime.tell(fuses[target], Trip{});
        reply = runtime.ask(fuses[target], CountRestarts{});
      });
      require(reply == (restarts[target] += trips ? 1 : 0), "the restarts of an actor");
      return took;
    });
  };
  run.report.add({"restart.us", median_us(true), "restart.plain_ask_us", median_us(false)});
}

void measure_timers(Run& run) {
  const double baseline = asio_lateness_us(run);
  troupe::Runtime runtime(run.device, {.park_after = 10s});
  const auto pool = runtime.start<Service>();
  const auto sleepers = pool.spawn<Sleeper>(kTimers, run.seed() >> 8, runtime.now() + 200ms);
  std::this_thread::sleep_for(1300ms);
  std::vector<double> lateness;
  for (const Sleeper& sleeper : runtime.read(sleepers)) {
    require(sleeper.rings == 1 && sleeper.lateness >= 0ns, "a timer fires once, and not early");
    lateness.push_back(microseconds(sleeper.lateness));
  }
  run.report.add({"timer.late_median_us", median(lateness)});
  run.report.add({"timer.late_p99_us", percentile(lateness, 99), "timer.asio_late_p99_us", baseline});
}

void measure_checkpoint(Run& run) {
  const std::size_t count = run.scaled((std::size_t{1} << 30) / sizeof(Record));
  const troupe::Options options{.memory_limit = 3 * count * sizeof(Record)};
  const std::uint64_t seed = run.seed() >> 8;
  const ScratchFile file;
  std::vector<std::uint64_t> touches(count);
  std::vector<std::uint64_t> touches_before;
  {
    troupe::Runtime runtime(run.device, options);
    const auto records = runtime.start<Service>().spawn<Record>(count, seed);
    runtime.name("records", records);
    runtime.wait_quiet();
    const double undisturbed =
        longest_ask_ms(runtime, records, touches, run.seed(), [] { std::this_thread::sleep_for(2s); });
    touches_before = touches;
    double took = 0;
    const double pause = longest_ask_ms(runtime, records, touches, run.seed(),
                                        [&] { took = time_us([&] { runtime.checkpoint(file.path); }); });
    run.report.add({"checkpoint.pause_ms", pause, "checkpoint.undisturbed_ms", undisturbed});
    run.report.add({"checkpoint.save_ms", took / 1e3});
  }
  troupe::Runtime restored(run.device, options);
  restored.start<Service>();
  run.report.add({"checkpoint.restore_ms", time_us([&] { restored.restore(file.path); }) / 1e3});
  for (std::size_t i = 0; const Record& record : restored.read(restored.find<troupe::Range<Record>>("records"))) {
    Record expected(seed);
    expected.fill(i);
    require(std::ranges::equal(record.words, expected.words), "the state of a restored record");
    require(record.touches >= touches_before[i] && record.touches <= touches[i], "the touches of a restored record");
    ++i;
  }
}

}  // namespace bench
