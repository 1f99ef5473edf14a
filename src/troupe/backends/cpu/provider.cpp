#include <troupe/backends/provider.hpp>

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <thread>

#include <troupe/backends/cpu/backend.hpp>

namespace troupe::detail {
namespace {

std::string model_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";  // Arm's kernels give no name.
}

// The process's mask and not the caller's: a thread that has pinned itself has not made the machine smaller.
unsigned usable_threads() {
  cpu_set_t allowed;
  if (sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0) return static_cast<unsigned>(CPU_COUNT(&allowed));
  return std::max(std::thread::hardware_concurrency(), 1U);
}

void describe(Device& device) {
  const auto page_bytes = static_cast<u64>(sysconf(_SC_PAGESIZE));
  device.name = model_name();
  device.processors = usable_threads();
  device.limits = {{"memory_bytes", static_cast<u64>(sysconf(_SC_PHYS_PAGES)) * page_bytes},
                   {"page_bytes", page_bytes}};
  device.features = {{"cooperative_launch", false}, {"unified_addressing", true}, {"watchdog", false}};
  device.detail_open = cpu::open;
}

}  // namespace

const Provider& cpu_provider() {
  static constexpr Provider kProvider{
      .name = "cpu", .count = [] { return 1; }, .describe = describe, .increment = [](Backend&, u32& word) { ++word; }};
  return kProvider;
}

}  // namespace troupe::detail
