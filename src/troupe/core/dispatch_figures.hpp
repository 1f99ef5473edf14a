// What the WebGPU back end has asked of its device.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace troupe {

/// All are exact.
struct DispatchFigures {
  std::uint64_t submissions = 0;
  std::uint64_t dispatches = 0;
  std::uint64_t bytes_uploaded = 0;  ///< Of buffers.
  std::uint64_t bytes_read_back = 0;
  std::uint64_t pipeline_hits = 0;
  std::uint64_t pipeline_misses = 0;
  /// Of the dispatches that have finished, by timestamp queries. Absent where the adapter has none.
  std::optional<std::chrono::nanoseconds> device_time;
  /// The segments that exist on the device, their bytes, and the most that those can come to.
  std::uint64_t segments = 0;
  std::uint64_t memory_bytes = 0;
  std::uint64_t memory_limit = 0;
};

}  // namespace troupe
