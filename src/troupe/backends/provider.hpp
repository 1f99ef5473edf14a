// How a back end offers its devices to `devices()`.
#pragma once

#include <troupe/backends/device_options.hpp>
#include <troupe/core/backend.hpp>
#include <troupe/core/device.hpp>

namespace troupe::detail {

/// Each function throws `troupe::Exception` on failure. The others are called only for an index below `count()`.
struct Provider {
  const char* name;
  /// How many devices there are. Where there is none it throws, to say why.
  int (*count)();
  /// Fills in what is known of `device.index` without opening it, then throws if that rules the device out.
  void (*describe)(Device& device, const DeviceOptions& options) = nullptr;
  /// Has the device add one to a word from `backend.map()`, and waits for it. The back end is one of this provider's.
  void (*increment)(Backend& backend, u32& word) = nullptr;
  /// Keeps whatever is slow to set up for that device until the process ends. Null where nothing is.
  void (*keep_warm)(int index) = nullptr;
};

const Provider& cpu_provider();
const Provider& cuda_provider();
const Provider& webgpu_provider();

}  // namespace troupe::detail
