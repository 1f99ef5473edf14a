// The parts of the runtime suite. Each times its baseline while no runtime exists, and checks every answer.
#pragma once

#include <random>
#include <troupe/troupe.hpp>

#include "../report.hpp"
#include "../timing.hpp"

namespace bench {

inline constexpr std::size_t kMillion = 1'000'000;

struct Run {
  troupe::Device device;
  Report report{device};
  std::mt19937_64 random{std::random_device{}()};

  [[nodiscard]] bool on_gpu() const { return device.backend != "cpu"; }
  /// The CPU gets a tenth of the work in the longest benchmarks.
  [[nodiscard]] std::size_t scaled(std::size_t work) const { return on_gpu() ? work : work / 10; }
  std::uint64_t seed() { return random() | 1; }
};

void measure_ask(Run& run);
void measure_tell(Run& run);
void measure_crowd(Run& run);
void measure_to_host(Run& run);
void measure_hot(Run& run);
void measure_hop(Run& run);
void measure_spawn(Run& run);
void measure_overhead(Run& run);
void measure_routes(Run& run);

}  // namespace bench
