// What actors cost to make and to keep.
#include "suite.hpp"

#include "../actors.hpp"

namespace bench {
namespace {

static_assert(sizeof(Numbered) == 16);

bool fits(const Run& run, std::size_t actors, std::size_t ceiling) try {
  troupe::Runtime runtime(run.device, {.memory_limit = ceiling});
  const auto counters = runtime.start<Counters>().spawn<Counter>(actors);
  require(runtime.ask(counters[actors - 1], Query{}).a == 1, "the reply of the last actor");
  return true;
} catch (const troupe::Exception& error) {
  if (error.code() != troupe::Error::out_of_memory) throw;
  return false;
}

std::size_t smallest_ceiling(const Run& run, std::size_t actors) {
  std::size_t too_small = 0;
  std::size_t enough = actors * 64;
  require(fits(run, actors, enough), "room for the actors at 64 bytes each");
  while (enough - too_small > std::size_t{128} << 10) {
    const std::size_t middle = (too_small + enough) / 2;
    (fits(run, actors, middle) ? enough : too_small) = middle;
  }
  return enough;
}

}  // namespace

void measure_spawn(Run& run) {
  constexpr std::size_t kActors = 10 * kMillion;
  const std::uint64_t base = run.seed();
  std::vector<Numbered> expected;
  const double baseline = time_us([&] {
    expected.reserve(kActors);
    for (std::size_t i = 0; i < kActors; ++i) expected.push_back({base, base + i});
  });

  troupe::Runtime runtime(run.device);
  const auto pool = runtime.start<Counters>();
  const double took = median_of(3, [&] {
    troupe::Range<Numbered> actors;
    const double once = time_us([&] {
      actors = pool.spawn<Numbered>(kActors, base);
      runtime.wait_quiet();
    });
    require(std::ranges::equal(runtime.read(actors), expected, {}, &Numbered::number, &Numbered::number),
            "the states of the new actors");
    runtime.stop(actors);
    runtime.wait_quiet();
    return once;
  });
  run.report.add({"spawn.ten_million_ms", took / 1e3, "spawn.std_vector_ms", baseline / 1e3});
}

void measure_overhead(Run& run) {
  const std::size_t growth = smallest_ceiling(run, 3 * kMillion) - smallest_ceiling(run, kMillion);
  run.report.add({"actor.overhead_bytes", static_cast<double>(growth) / (2 * kMillion) - sizeof(Counter)});
}

}  // namespace bench
