// Counts the messages that die on the host.
#pragma once

#include <array>
#include <atomic>

#include <troupe/kernels/error.hpp>

namespace troupe::detail {

class DeadLetters {
 public:
  Error count(Error reason) {
    counts_[static_cast<u32>(reason)].fetch_add(1, std::memory_order_relaxed);
    return reason;
  }
  [[nodiscard]] u64 operator[](u32 reason) const { return counts_[reason].load(std::memory_order_relaxed); }

 private:
  std::array<std::atomic<u64>, kErrorRoom> counts_{};
};

}  // namespace troupe::detail
