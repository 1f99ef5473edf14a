#include <troupe/backends/devices.hpp>

#include <spdlog/logger.h>

#include <array>
#include <atomic>
#include <bit>

#include <troupe/backends/probe.hpp>
#include <troupe/core/error.hpp>
#include <troupe/core/log.hpp>

namespace troupe {

#ifndef TROUPE_WITH_CUDA
const detail::Provider& detail::cuda_provider() {
  static constexpr Provider kAbsent{.name = "cuda", .count = []() -> int {
                                      fail(Error::device_unavailable,
                                           "troupe was built without CUDA; build it again with nvcc 12.8 or newer");
                                    }};
  return kAbsent;
}
#endif

#ifndef TROUPE_WITH_WEBGPU
const detail::Provider& detail::webgpu_provider() {
  static constexpr Provider kAbsent{.name = "webgpu", .count = []() -> int {
                                      fail(Error::device_unavailable, "troupe was built without wgpu-native");
                                    }};
  return kAbsent;
}
#endif

namespace {

using detail::probe;
using detail::Provider;
using detail::Purpose;

std::array<const Provider*, 3> providers() {
  return {&detail::cuda_provider(), &detail::webgpu_provider(), &detail::cpu_provider()};
}

void check_options(const DeviceOptions& options) {
  const auto require = [](bool holds, const char* rule) {
    if (!holds) detail::fail(Error::invalid_argument, fmt::format("DeviceOptions::{}", rule));
  };
  const auto is_power = [](std::size_t bytes, int from, int to) {
    return std::has_single_bit(bytes) && std::countr_zero(bytes) >= from && std::countr_zero(bytes) <= to;
  };
  require(is_power(options.binding_bytes, 16, 30), "binding_bytes is a power of two from 64 KiB to 1 GiB");
  require(is_power(options.transfer_bytes, 12, 28), "transfer_bytes is a power of two from 4 KiB to 256 MiB");
  require(options.queue_operations >= 1 && options.queue_operations <= 4096, "queue_operations is from 1 to 4096");
  require(options.queue_deadline.count() >= 0 && options.queue_deadline <= std::chrono::hours(1),
          "queue_deadline is from zero to an hour");
}

const Provider* provider_named(std::string_view name) {
  for (const Provider* provider : providers()) {
    if (provider->name == name) return provider;
  }
  return nullptr;
}

// A back end with no device still has one entry, which carries the reason.
int entry_count(const Provider& provider) {
  try {
    return provider.count();
  } catch (const Exception&) {
    return 1;
  }
}

std::string why_not(const Device& device) {
  return fmt::format("{}:{}: {}", device.backend, device.index, device.reason);
}

void log_fallback(const std::string& reasons) {
  static std::atomic_flag logged;
  if (!logged.test_and_set()) logger()->warn("running on the CPU, since no GPU can be used ({})", reasons);
}

}  // namespace

std::vector<Device> devices(const DeviceOptions& options) {
  check_options(options);
  std::vector<Device> all;
  for (const Provider* provider : providers()) {
    for (int index = 0; index < entry_count(*provider); ++index) {
      all.push_back(probe(*provider, index, Purpose::listing, options));
    }
  }
  return all;
}

Device best_device(const DeviceOptions& options) {
  check_options(options);
  std::string reasons;
  for (const Provider* provider : providers()) {
    for (int index = 0; index < entry_count(*provider); ++index) {
      Device device = probe(*provider, index, Purpose::use_by_default, options);
      if (device.usable) {
        if (provider == &detail::cpu_provider()) log_fallback(reasons);
        return device;
      }
      reasons += (reasons.empty() ? "" : "; ") + why_not(device);
    }
  }
  detail::fail(Error::device_unavailable, reasons);
}

Device find_device(std::string_view backend, int index, const DeviceOptions& options) {
  check_options(options);
  const Provider* const provider = provider_named(backend);
  if (provider == nullptr) {
    detail::fail(Error::invalid_argument,
                 fmt::format("'{}' is not a back end; use 'cuda', 'webgpu' or 'cpu'", backend));
  }
  if (index < 0) detail::fail(Error::invalid_argument, fmt::format("the device index {} is negative", index));
  Device device = probe(*provider, index, Purpose::use, options);
  if (!device.usable) detail::fail(Error::device_unavailable, why_not(device));
  return device;
}

bool is_available(std::string_view backend) {
  const Provider* const provider = provider_named(backend);
  for (int index = 0; provider != nullptr && index < entry_count(*provider); ++index) {
    if (probe(*provider, index, Purpose::listing).usable) return true;
  }
  return false;
}

}  // namespace troupe
