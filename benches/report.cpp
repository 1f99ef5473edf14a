#include "report.hpp"

#include <spdlog/fmt/fmt.h>

#include <fstream>
#include <nlohmann/json.hpp>

namespace bench {

Report::Report(const troupe::Device& device) : device_(device) {
  fmt::print("{} ({}, {} processors)\n", device.name, device.backend, device.processors);
  fmt::print("{:<36}{:>10}   {:<36}{:>10}\n", "figure", "value", "baseline", "value");
}

void Report::add(const Figure& figure) {
  fmt::print("{:<36}{:>10.4g}", figure.name, figure.value);
  if (!figure.baseline_name.empty()) fmt::print("   {:<36}{:>10.4g}", figure.baseline_name, figure.baseline);
  fmt::print("\n");
  std::fflush(stdout);
  figures_.push_back(figure);
}

void Report::describe(const std::string& name, const std::string& text) {
  if (setup_.emplace(name, text).second) fmt::print("{:<36}{}\n", name, text);
}

void Report::omit(const std::string& name, const std::string& reason) {
  fmt::print("{:<36}left out: {}\n", name, reason);
  std::fflush(stdout);
}

void Report::fail(const std::string& name, const std::string& reason) {
  fmt::print("{:<36}FAILED: {}\n", name, reason);
  std::fflush(stdout);
  failures_.emplace(name, reason);
}

void Report::write(const std::filesystem::path& folder, const std::string& suite, const std::string& commit) const {
  nlohmann::ordered_json results{{"device", device_.name}, {"commit", commit}};
  if (!setup_.empty()) results["setup"] = setup_;
  if (failed()) results["failures"] = failures_;
  const auto rounded = [](double value) { return std::stod(fmt::format("{:.4g}", value)); };
  for (const Figure& figure : figures_) {
    results["figures"][figure.name] = rounded(figure.value);
    if (!figure.baseline_name.empty()) results["figures"][figure.baseline_name] = rounded(figure.baseline);
  }
  std::filesystem::create_directories(folder);
  const bool on_host = device_.backend == "cpu" || (device_.backend == "webgpu" && device_.features.at("software"));
  const std::filesystem::path path = folder / (suite + (on_host ? ".cpu.json" : ".json"));
  std::ofstream file(path);
  file << results.dump(2) << '\n' << std::flush;
  if (!file) throw std::runtime_error("cannot write " + path.string());
  fmt::print("written to {}\n", path.string());
}

}  // namespace bench
