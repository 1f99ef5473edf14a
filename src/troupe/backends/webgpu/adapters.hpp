// The adapters of this machine, and what troupe asks of one.
#pragma once

#include <vector>

#include <troupe/backends/device_options.hpp>
#include <troupe/backends/webgpu/bindings.hpp>
#include <troupe/backends/webgpu/library.hpp>
#include <troupe/core/device.hpp>

namespace troupe::detail::webgpu {

struct Adapter {
  WGPUAdapter handle;  ///< It lasts as long as the process.
  std::string name;
  WGPUAdapterType type;
  WGPUBackendType api;
  u32 vendor;
  u32 model;
  std::size_t place;  ///< In the driver's list.
};

/// Cards first, then integrated GPUs, then software; and alike ones by their ids. Throws if there is none.
const std::vector<Adapter>& adapters();

/// Fills in the name, the features, and the limits that the adapter grants of the profile. Throws if they are too low.
void describe_adapter(Device& device, const DeviceOptions& options);
/// What such a device has been granted.
DeviceOptions options_of(const Device& device);
WGPULimits limits_for(const DeviceOptions& options);

}  // namespace troupe::detail::webgpu
