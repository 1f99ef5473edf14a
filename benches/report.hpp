// Collects a suite's figures, prints them, and writes the results file.
#pragma once

#include <filesystem>
#include <map>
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
  /// Adds a figure that the caller prints in a form of its own.
  void keep(const std::string& name, double value) { figures_.push_back({name, value}); }
  /// Notes something that figures depend on, such as a peer's version.
  void describe(const std::string& name, const std::string& text);
  /// Prints why this machine cannot give a figure.
  static void omit(const std::string& name, const std::string& reason);
  /// Prints what went wrong, and notes it in the results. The run goes on, and fails at its end.
  void fail(const std::string& name, const std::string& reason);
  [[nodiscard]] bool failed() const { return !failures_.empty(); }

  /// Writes SUITE.json for a GPU and SUITE.cpu.json for the CPU, so neither replaces the other.
  void write(const std::filesystem::path& folder, const std::string& suite, const std::string& commit) const;

 private:
  troupe::Device device_;
  std::vector<Figure> figures_;
  std::map<std::string, std::string> setup_;
  std::map<std::string, std::string> failures_;
};

}  // namespace bench
