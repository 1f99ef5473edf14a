#include <troupe/backends/devices.hpp>

#include <spdlog/logger.h>

#include <array>
#include <atomic>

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

namespace {

using detail::Afterwards;
using detail::probe;
using detail::Provider;

std::array<const Provider*, 2> providers() { return {&detail::cuda_provider(), &detail::cpu_provider()}; }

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

std::vector<Device> devices() {
  std::vector<Device> all;
  for (const Provider* provider : providers()) {
    for (int index = 0; index < entry_count(*provider); ++index) {
      all.push_back(probe(*provider, index, Afterwards::release));
    }
  }
  return all;
}

Device best_device() {
  std::string reasons;
  for (const Provider* provider : providers()) {
    for (int index = 0; index < entry_count(*provider); ++index) {
      Device device = probe(*provider, index, Afterwards::keep_warm);
      if (device.usable) {
        if (provider == &detail::cpu_provider()) log_fallback(reasons);
        return device;
      }
      reasons += (reasons.empty() ? "" : "; ") + why_not(device);
    }
  }
  detail::fail(Error::device_unavailable, reasons);
}

Device find_device(std::string_view backend, int index) {
  const Provider* const provider = provider_named(backend);
  if (provider == nullptr) {
    detail::fail(Error::invalid_argument, fmt::format("'{}' is not a back end; use 'cuda' or 'cpu'", backend));
  }
  if (index < 0) detail::fail(Error::invalid_argument, fmt::format("the device index {} is negative", index));
  Device device = probe(*provider, index, Afterwards::keep_warm);
  if (!device.usable) detail::fail(Error::device_unavailable, why_not(device));
  return device;
}

bool is_available(std::string_view backend) {
  const Provider* const provider = provider_named(backend);
  for (int index = 0; provider != nullptr && index < entry_count(*provider); ++index) {
    if (probe(*provider, index, Afterwards::release).usable) return true;
  }
  return false;
}

}  // namespace troupe
