#include "run.hpp"

#include <CLI/CLI.hpp>
#include <iostream>
#include <troupe/backends/devices.hpp>

namespace bench {

int run_suite(const Suite& suite, int argc, char** argv) try {
  std::string device = suite.backend;
  std::string results;
  std::string commit = "unknown";
  std::vector<std::string> only;
  CLI::App app(suite.purpose);
  app.add_option("--device", device, "Default: a GPU if there is one")->check(CLI::IsMember({"cpu", "cuda", "webgpu"}));
  app.add_option("--results", results, "The folder for the results of a whole run");
  app.add_option("--commit", commit, "The commit to name in the results");
  app.add_option("--only", only, "Run these parts, and write no results")->check(CLI::IsMember(suite.parts));
  std::map<std::string, std::string> options;
  for (const auto& [name, help] : suite.options) app.add_option(name, options[name], help);
  CLI11_PARSE(app, argc, argv);

  Run run{device.empty() ? troupe::best_device() : troupe::find_device(device), options};
  for (const auto& [name, measure] : suite.parts) {
    try {
      if (only.empty() || std::ranges::count(only, name) != 0) measure(run);
    } catch (const std::exception& error) {
      run.report.fail(name, error.what());
    }
  }
  if (only.empty() && !results.empty()) run.report.write(results, suite.name, commit);
  return run.report.failed() ? 1 : 0;
} catch (const std::exception& error) {
  std::cerr << "bench_" << suite.name << ": " << error.what() << '\n';
  return 1;
}

}  // namespace bench
