// Collects a suite's figures, prints them, and writes the results file.
#pragma once

#include <filesystem>
#include <string>
#include <troupe/core/device.hpp>
#include <vector>

namespace bench {

struct Figure {
  std::string name;
  double value;
  std::string baseline_name{};  ///< Another figure of the same unit, from the same run; empty if there is none.
  double baseline = 0;
};

class Report {
 public:
  explicit Report(const troupe::Device& device);

  /// Prints the figure's row at once, so that a run that is cut short still shows something.
  void add(const Figure& figure);
  /// Prints why this machine cannot give a figure.
  static void omit(const std::string& name, const std::string& reason);

  /// Writes SUITE.json for a GPU and SUITE.cpu.json for the CPU, so neither replaces the other.
  void write(const std::filesystem::path& folder, const std::string& suite, const std::string& commit) const;

 private:
  troupe::Device device_;
  std::vector<Figure> figures_;
};

}  // namespace bench
