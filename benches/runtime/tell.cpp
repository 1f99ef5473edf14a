// Streams of messages across the link, in both directions.
#include "suite.hpp"

#include <boost/asio/thread_pool.hpp>
#include <future>

#include "../actors.hpp"

namespace bench {
namespace {

template <class Send>
void stream(std::uint64_t random, std::size_t count, Send send) {
  for (std::size_t i = 0; i < count; ++i) {
    random = next_random(random);
    send(random_below(random, kMillion), Add{payload_of(random)});
  }
}

struct Plan {
  std::vector<std::uint64_t> seeds;  ///< One for each thread.
  std::size_t each;
  std::vector<Totals> expected = std::vector<Totals>(kMillion);
  double one_core_mps = 0;

  Plan(Run& run, std::size_t threads) : seeds(threads), each(run.scaled(20 * kMillion)) {
    std::ranges::generate(seeds, [&] { return run.seed(); });
    one_core_mps = total() / time_us([&] {
                     for (const std::uint64_t seed : seeds) {
                       stream(seed, each, [&](std::uint32_t target, const Add& add) { expected[target].add(add); });
                     }
                   });
  }
  [[nodiscard]] double total() const { return static_cast<double>(seeds.size() * each); }
};

/// `feed(runtime, pool, counters, seed)` runs on one thread for each seed. The clock stops when all is handled.
template <class Feed>
double rate_mps(Run& run, const Plan& plan, unsigned processors, Feed feed) {
  troupe::Runtime runtime(run.device);
  const auto pool = runtime.start<Counters>({.processors = processors});
  return median_of(3, [&] {
    const auto counters = pool.spawn<Counter>(kMillion);
    runtime.wait_quiet();
    const double took = time_us([&] {
      std::vector<std::future<void>> threads;
      threads.reserve(plan.seeds.size());
      for (const std::uint64_t seed : plan.seeds) {
        threads.push_back(std::async(std::launch::async, [&, seed] { feed(runtime, pool, counters, seed); }));
      }
      for (std::future<void>& thread : threads) thread.get();
      runtime.wait_quiet();
    });
    require(std::ranges::equal(runtime.read(counters), plan.expected, {}, &Counter::totals), "the totals after tells");
    runtime.stop(counters);
    return plan.total() / took;
  });
}

struct Sink {
  using Accepts = troupe::Messages<Add, Query>;
  Totals totals{};

  void on(const Add& add) { totals.add(add); }
  [[nodiscard]] Totals on(const Query& /*query*/) const { return totals; }
};

}  // namespace

void measure_tell(Run& run) {
  const Plan one(run, 1);
  const double singly = rate_mps(run, one, 0, [&](auto& runtime, auto& /*pool*/, auto counters, std::uint64_t seed) {
    stream(seed, one.each, [&](std::uint32_t target, const Add& add) { runtime.tell(counters[target], add); });
  });
  run.report.add({"tell.one_thread_mps", singly, "tell.one_core_loop_mps", one.one_core_mps});

  const Plan eight(run, 8);
  const unsigned share = run.on_gpu() ? std::min(run.device.processors, 48U) : 0;
  const double batched =
      rate_mps(run, eight, share, [&](auto& runtime, auto& /*pool*/, auto counters, std::uint64_t seed) {
        troupe::Batch batch = runtime.batch();
        stream(seed, eight.each, [&](std::uint32_t target, const Add& add) { batch.tell(counters[target], add); });
        batch.flush();
      });
  run.report.add({"tell.eight_batches_mps", batched, "tell.one_core_loop_mps", one.one_core_mps});
  const double ported =
      rate_mps(run, eight, share, [&](auto& /*runtime*/, auto& pool, auto counters, std::uint64_t seed) {
        troupe::Port port = pool.open_port();
        stream(seed, eight.each, [&](std::uint32_t target, const Add& add) { port.tell(counters[target], add); });
      });
  run.report.add({"tell.eight_threads_mps", ported, "tell.one_core_loop_mps", one.one_core_mps});
}

void measure_to_host(Run& run) {
  constexpr std::size_t kEmitters = 4096;
  const std::size_t each = run.scaled(2000);
  Totals expected;
  const std::uint64_t first = run.seed() >> 8;
  for (std::size_t i = 0; i < kEmitters; ++i) {
    stream(seed_for(first + i), each, [&](std::uint32_t /*target*/, const Add& add) { expected.add(add); });
  }

  boost::asio::thread_pool thread(1);
  Totals posted;
  const double posts_us = time_us([&] {
    std::promise<void> finished;
    stream(first, kMillion, [&](std::uint32_t /*target*/, const Add& add) {
      boost::asio::post(thread, [&posted, add] { posted.add(add); });
    });
    boost::asio::post(thread, [&] { finished.set_value(); });
    finished.get_future().wait();
  });
  require(posted.count == kMillion, "the number of posts");

  troupe::Runtime runtime(run.device);
  const auto emitters = runtime.start<Talkers>().spawn<Emitter>(kEmitters);
  const double took = median_of(3, [&] {
    const auto sink = runtime.spawn_on_host<Sink>(thread.get_executor());
    const double once = time_us([&] {
      for (std::size_t i = 0; i < kEmitters; ++i) runtime.tell(emitters[i], Emit{seed_for(first + i), each, sink});
      runtime.wait_quiet();
    });
    require(runtime.ask(sink, Query{}) == expected, "the totals of the host actor");
    return once;
  });
  run.report.add(
      {"to_host.mps", static_cast<double>(expected.count) / took, "to_host.asio_post_mps", kMillion / posts_us});
}

}  // namespace bench
