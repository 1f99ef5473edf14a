// Messages that stay on the device: a crowd, one hot actor, and one hop.
#include "suite.hpp"

#include <atomic>
#include <thread>

#include "../actors.hpp"

namespace bench {
namespace {

constexpr std::uint64_t kBacklog = kMillion;

/// Two threads that take turns with a counter.
double thread_hop_us() {
  constexpr std::uint64_t kHops = 100'000;
  std::atomic<std::uint64_t> turn{0};
  const auto play = [&](std::uint64_t first) {
    for (std::uint64_t mine = first; mine < kHops; mine += 2) {
      while (turn.load() != mine) std::this_thread::yield();
      turn = mine + 1;
    }
  };
  return time_us([&] {
           const std::jthread other(play, 1);
           play(0);
         }) /
         kHops;
}

}  // namespace

void measure_crowd(Run& run) {
  const std::uint64_t hops = run.scaled(400);
  const auto messages = static_cast<double>(hops * kMillion);
  std::vector<Totals> expected(kMillion);
  std::vector<std::uint64_t> batons(kMillion);
  for (std::size_t i = 0; i < kMillion; ++i) batons[i] = seed_for(i);
  const double one_core_us = time_us([&] {
    for (std::uint64_t hop = 0; hop < hops; ++hop) {
      for (std::uint64_t& random : batons) {
        random = next_random(random);
        Totals& totals = expected[random_below(random, kMillion)];
        ++totals.count;
        totals.sum += random;
      }
    }
  });

  troupe::Runtime runtime(run.device);
  const auto pool = runtime.start<Crowd>({.processors = run.device.processors});
  const double took = median_of(3, [&] {
    troupe::Range<Runner> crowd;
    const double once = time_us([&] {
      crowd = pool.spawn<Runner>(kMillion, hops);
      runtime.wait_quiet();
    });
    require(std::ranges::equal(runtime.read(crowd), expected, {}, &Runner::totals), "the totals of the crowd");
    runtime.stop(crowd);
    runtime.wait_quiet();
    return once;
  });
  run.report.add({"crowd.gps", messages / took / 1e3, "crowd.one_core_loop_gps", messages / one_core_us / 1e3});
}

void measure_hot(Run& run) {
  const Fill fill{run.seed(), kBacklog};
  std::vector<Item> items(kBacklog);
  std::ranges::generate(items, [random = fill.random]() mutable { return Item{random = next_random(random)}; });
  Worker expected{.left = kBacklog};
  const double one_core_us = time_us([&] {
    for (const Item item : items) expected.absorb(item);
  });

  troupe::Runtime runtime(run.device);
  const auto pool = runtime.start<Talkers>({.processors = 1});
  const auto work_through = [&](auto meanwhile) {
    const auto hot = pool.spawn<Worker>(1);
    runtime.ask(hot[0], fill);
    meanwhile();
    runtime.wait_quiet();
    const Worker state = runtime.read(hot)[0];
    require(state.left == 0 && state.hash == expected.hash, "the hash of the hot actor's messages");
    return state;
  };
  const Worker alone = work_through([] {});
  const double took_us = static_cast<double>(alone.ended_ns - alone.began_ns) / 1e3;
  run.report.add({"hot.mps", kBacklog / took_us, "hot.one_core_loop_mps", kBacklog / one_core_us});

  const auto others = pool.spawn<Worker>(10'000);
  std::vector<double> times;
  std::vector<std::uint64_t> answered_ns;
  const Worker crowded = work_through([&] {
    for (const double until = now_us() + 4 * took_us; now_us() < until;) {
      const auto other = others[run.random() % others.size()];
      times.push_back(time_us([&] { answered_ns.push_back(runtime.ask(other, Clock{})); }));
    }
  });
  // Only asks that were made before the backlog was gone count.
  const auto during = std::ranges::count_if(answered_ns, [&](std::uint64_t ns) { return ns < crowded.ended_ns; });
  times.resize(std::min(times.size(), static_cast<std::size_t>(during) + 1));
  run.report.add({"ask.beside_hot_p99_us", percentile(times, 99)});
  run.report.add({"ask.beside_hot_max_us", percentile(times, 100)});
}

void measure_hop(Run& run) {
  constexpr std::uint64_t kHops = 200'000;
  const double baseline = thread_hop_us();
  troupe::Runtime runtime(run.device);
  const auto players = runtime.start<Talkers>({.processors = std::min(run.device.processors, 2U)}).spawn<Player>(64);
  std::size_t other = 1;
  while (other + 1 < players.size() && runtime.ask(players[other], Where{}) == runtime.ask(players[0], Where{}))
    ++other;
  require(run.device.processors == 1 || other + 1 < players.size(), "two actors on different processors");
  const double took = time_us([&] {
    runtime.tell(players[0], Ball{players[other], kHops - 1});
    runtime.wait_quiet();
  });
  const std::vector<Player> states = runtime.read(players);
  require(states[0].hits == kHops / 2 && states[other].hits == kHops / 2, "the number of hops");
  run.report.add({"hop.us", took / kHops, "hop.two_threads_us", baseline});
}

}  // namespace bench
