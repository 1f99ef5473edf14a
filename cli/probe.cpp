#include "probe.hpp"

#include <spdlog/fmt/fmt.h>

#include <nlohmann/json.hpp>

#include <troupe/core/version.hpp>

namespace troupe::cli {

std::string probe_text(std::span<const Device> devices) {
  std::string text;
  const auto row = [&text](const std::string& name, const auto& value) {
    text += fmt::format("  {:<26}{}\n", name, value);
  };
  for (const Device& device : devices) {
    text += fmt::format("{}{}:{}  {}\n", text.empty() ? "" : "\n", device.backend, device.index, device.name);
    row("usable", device.usable ? "yes" : "no: " + device.reason);
    if (device.processors != 0) row("processors", device.processors);
    for (const auto& [name, value] : device.limits) row(name, value);
    for (const auto& [name, present] : device.features) row(name, present ? "yes" : "no");
    for (const auto& [name, outcome] : device.trials) row(name + " trial", outcome);
  }
  return text;
}

std::string probe_json(std::span<const Device> devices) {
  using Json = nlohmann::ordered_json;
  Json report{{"version", version()}, {"devices", Json::array()}};
  for (const Device& device : devices) {
    report["devices"].push_back({{"backend", device.backend},
                                 {"index", device.index},
                                 {"name", device.name},
                                 {"usable", device.usable},
                                 {"reason", device.reason},
                                 {"processors", device.processors},
                                 {"limits", device.limits},
                                 {"features", device.features},
                                 {"trials", device.trials}});
  }
  // Names and reasons come from the system, and need not be UTF-8.
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace troupe::cli
