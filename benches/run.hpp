// One run of a suite of benchmarks.
#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "report.hpp"

namespace bench {

inline constexpr std::size_t kMillion = 1'000'000;

struct Run {
  troupe::Device device;
  std::map<std::string, std::string> options{};  ///< The value of each of the suite's own; empty if it was not given.
  Report report{device};
  std::mt19937_64 random{std::random_device{}()};

  [[nodiscard]] bool on_gpu() const { return device.backend != "cpu"; }
  /// The CPU gets a tenth of the work in the longest benchmarks.
  [[nodiscard]] std::size_t scaled(std::size_t work) const { return on_gpu() ? work : work / 10; }
  std::uint64_t seed() { return random() | 1; }
};

struct Suite {
  std::string name;
  std::string purpose;
  /// Each under the name that `--only` takes.
  std::vector<std::pair<std::string, void (*)(Run&)>> parts;
  /// Options of its own, with the help for each.
  std::map<std::string, std::string> options{};
  /// The back end that it uses unless told otherwise. Empty means the best.
  std::string backend{};
};

/// A suite's whole `main`: it reads the command line, runs the parts, and returns the exit status.
/// A part that throws makes that 1, but the other parts still run and the results are written.
int run_suite(const Suite& suite, int argc, char** argv);

}  // namespace bench
