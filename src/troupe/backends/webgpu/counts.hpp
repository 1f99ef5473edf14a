// The counters behind `DispatchFigures`. They are read without the lock that their writers hold.
#pragma once

#include <atomic>

#include <troupe/kernels/base.hpp>

namespace troupe::detail::webgpu {

struct Counts {
  std::atomic<u64> submissions{0};
  std::atomic<u64> dispatches{0};
  std::atomic<u64> bytes_uploaded{0};
  std::atomic<u64> bytes_read_back{0};
  std::atomic<u64> pipeline_hits{0};
  std::atomic<u64> pipeline_misses{0};
  std::atomic<u64> device_ns{0};
  std::atomic<u64> segments{0};
  std::atomic<u64> memory_bytes{0};
};

}  // namespace troupe::detail::webgpu
