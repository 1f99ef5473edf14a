// What troupe asks of a device.
#pragma once

#include <chrono>
#include <cstddef>

#include <troupe/kernels/time.hpp>

namespace troupe {

/// These are the profile that is requested of a WebGPU adapter. Other back ends ignore them.
struct DeviceOptions {
  /// Memory comes in segments of this size, or of the adapter's largest binding: a power of two from 64 KiB to 1 GiB.
  std::size_t binding_bytes = std::size_t{128} << 20;
  /// The longest span of an upload or a readback: a power of two from 4 KiB to 256 MiB.
  std::size_t transfer_bytes = std::size_t{16} << 20;
  /// Dispatches are submitted once there are so many (1 to 4096), their operands have so many bytes, or a new one finds
  /// that the first has waited so long; and always at the end of a request.
  unsigned queue_operations = 64;
  std::size_t queue_bytes = std::size_t{1} << 30;
  Duration queue_deadline = std::chrono::microseconds(500);
};

}  // namespace troupe
