// Zeroed host memory that costs nothing until its pages are written.
#pragma once

#include <cstddef>

namespace troupe::detail {

class HostMemory {
 public:
  /// Throws `out_of_memory` if the addresses cannot be reserved.
  explicit HostMemory(std::size_t bytes);
  HostMemory(const HostMemory&) = delete;
  HostMemory& operator=(const HostMemory&) = delete;
  ~HostMemory();

  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(start_); }

 private:
  std::size_t bytes_;
  void* start_;
};

}  // namespace troupe::detail
