#include <troupe/backends/provider.hpp>

#include <unistd.h>

#include <troupe/backends/cpu/backend.hpp>
#include <troupe/core/system.hpp>
#include <troupe/kernels/address.hpp>

namespace troupe::detail {
namespace {

void describe(Device& device, const DeviceOptions& /*options*/) {
  const auto page_bytes = static_cast<u64>(sysconf(_SC_PAGESIZE));
  device.name = processor_name();
  device.processors = usable_threads();
  device.limits = {{"memory_bytes", static_cast<u64>(sysconf(_SC_PHYS_PAGES)) * page_bytes},
                   {"page_bytes", page_bytes}};
  device.features = {{"cooperative_launch", false}, {"unified_addressing", true}, {"watchdog", false}};
  Access::opener(device) = cpu::open;
}

}  // namespace

const Provider& cpu_provider() {
  static constexpr Provider kProvider{
      .name = "cpu", .count = [] { return 1; }, .describe = describe, .increment = [](Backend&, u32& word) { ++word; }};
  return kProvider;
}

}  // namespace troupe::detail
