// The runtime suite. docs/benchmarks.md gives the method of each figure.
#include <CLI/CLI.hpp>
#include <iostream>

#include "suite.hpp"

int main(int argc, char** argv) try {
  const std::vector<std::pair<std::string, void (*)(bench::Run&)>> parts{
      {"ask", bench::measure_ask},         {"tell", bench::measure_tell},         {"crowd", bench::measure_crowd},
      {"to_host", bench::measure_to_host}, {"hot", bench::measure_hot},           {"hop", bench::measure_hop},
      {"spawn", bench::measure_spawn},     {"overhead", bench::measure_overhead}, {"routes", bench::measure_routes}};
  std::string device;
  std::string results;
  std::string commit = "unknown";
  std::vector<std::string> only;
  CLI::App app("Times troupe's runtime beside its baselines.");
  app.add_option("--device", device, "Default: a GPU if there is one")->check(CLI::IsMember({"cpu", "cuda"}));
  app.add_option("--results", results, "The folder for the results of a whole run");
  app.add_option("--commit", commit, "The commit to name in the results");
  app.add_option("--only", only, "Run these parts, and write no results")->check(CLI::IsMember(parts));
  CLI11_PARSE(app, argc, argv);

  bench::Run run{device.empty() ? troupe::best_device() : troupe::find_device(device)};
  for (const auto& [name, measure] : parts) {
    if (only.empty() || std::ranges::count(only, name) != 0) measure(run);
  }
  if (only.empty() && !results.empty()) run.report.write(results, "runtime", commit);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "bench_runtime: " << error.what() << '\n';
  return 1;
}
