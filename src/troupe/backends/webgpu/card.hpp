// One open WebGPU device, and what has gone wrong with it.
#pragma once

#include <atomic>
#include <mutex>

#include <troupe/backends/webgpu/adapters.hpp>
#include <troupe/kernels/error.hpp>

namespace troupe::detail::webgpu {

/// One thread at a time uses it, but for `loss` and `take_shortage`.
class Card {
 public:
  explicit Card(const Device& device);

  [[nodiscard]] WGPUDevice device() const { return device_.get(); }
  [[nodiscard]] WGPUQueue queue() const { return queue_.get(); }

  /// Throws `out_of_memory` if a call since the last check has found none. After any other error it throws
  /// `device_lost`, for good. wgpu-native ends the process if it is given faulty work, so a check goes before each
  /// submission and poll.
  void check(std::string_view doing);
  /// Makes the device lost, and throws that.
  [[noreturn]] void give_up(const std::string& cause);
  Owned<WGPUBuffer> make_buffer(WGPUBufferUsage usage, u64 bytes);

  /// Why the device is lost, or nothing.
  [[nodiscard]] std::string loss() const;
  std::string take_shortage();

 private:
  void note(WGPUErrorType type, std::string_view message);
  void lose(std::string_view cause);

  // These outlast the device, whose release may call back.
  mutable std::mutex mutex_;
  std::atomic<bool> is_lost_{false};
  std::string loss_;
  std::string shortage_;
  bool is_short_ = false;

  Owned<WGPUDevice> device_;
  Owned<WGPUQueue> queue_;
};

}  // namespace troupe::detail::webgpu
