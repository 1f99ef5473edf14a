// The host's handle on a runtime's device memory.
#pragma once

#include <mutex>
#include <span>

#include <troupe/core/backend.hpp>
#include <troupe/core/device.hpp>

namespace troupe::detail {

class Arena {
 public:
  /// Opens the device and lays out the tables.
  Arena(const Device& device, std::size_t memory_limit);

  [[nodiscard]] Backend& backend() const { return *backend_; }
  [[nodiscard]] const World& world() const { return world_; }
  [[nodiscard]] u64 offset_of(const void* pointer) const {
    return static_cast<u64>(static_cast<const std::byte*>(pointer) - world_.arena);
  }

  /// Where bulk reads and writes pass through, so that they work at the ceiling too.
  [[nodiscard]] u64 staging() const { return staging_; }
  [[nodiscard]] u64 staging_bytes() const { return staging_bytes_; }

  /// Returns the chore as it came back; its error is the caller's to check.
  Chore perform(Chore chore);

  // These throw on failure.
  Address spawn(const Brood& brood, const void* prototype);
  Extent allocate(u64 bytes);
  void free(const Extent& extent);
  void write(const Extent& extent, std::span<const std::byte> from);
  void read(const Extent& extent, std::span<std::byte> to);

 private:
  Chore perform(Chore::Op op, const Extent& extent);
  template <class Copy>
  void while_pinned(const Extent& extent, std::size_t bytes, const char* call, Copy copy);
  [[noreturn]] void fail_for_memory(const std::string& what, u64 bytes);

  std::unique_ptr<Backend> backend_;
  World world_{};
  u64 staging_ = 0;
  u64 staging_bytes_ = 0;
  std::mutex prototype_mutex_;
  u64 prototype_ = 0;
};

}  // namespace troupe::detail
