// The device's side of the arena. It has the host's offsets, cut into buffers that one binding can hold.
#pragma once

#include <troupe/backends/webgpu/queue.hpp>

namespace troupe::detail::webgpu {

/// A buffer is made at its first use, and stays.
class Segments {
 public:
  Segments(Card& card, u64 arena_bytes, u64 binding_bytes, Counts& counts)
      : card_(card),
        counts_(counts),
        limit_(round_up<u64>(arena_bytes, 16)),
        bytes_(binding_bytes),
        all_(divide_up(limit_, bytes_)) {}

  [[nodiscard]] u64 bytes() const { return bytes_; }
  [[nodiscard]] u64 limit() const { return limit_; }
  [[nodiscard]] u64 scratch_bytes() const { return std::min<u64>(bytes_, 32 << 20); }

  WGPUBuffer at(u64 offset) {
    Owned<WGPUBuffer>& segment = all_.at(offset / bytes_);
    if (segment) return segment.get();
    const u64 size = std::min(bytes_, limit_ - offset / bytes_ * bytes_);
    segment = card_.make_buffer(kUsage, size);
    ++counts_.segments;
    counts_.memory_bytes += size;
    return segment.get();
  }

  /// Outside the arena, one for each binding.
  WGPUBuffer scratch(u32 binding) {
    if (!scratch_.at(binding)) scratch_[binding] = card_.make_buffer(kUsage, scratch_bytes());
    return scratch_[binding].get();
  }

  /// Calls `work(buffer, offset in that, offset in the arena, bytes)` for each segment's part of a stretch.
  template <class Work>
  void each_part(u64 offset, u64 bytes, Work work) {
    for (const u64 end = offset + bytes; offset < end;) {
      const u64 part = std::min(end - offset, bytes_ - offset % bytes_);
      work(at(offset), offset % bytes_, offset, part);
      offset += part;
    }
  }

 private:
  static constexpr WGPUBufferUsage kUsage = WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst;

  Card& card_;
  Counts& counts_;
  u64 limit_;
  u64 bytes_;
  std::vector<Owned<WGPUBuffer>> all_;
  std::array<Owned<WGPUBuffer>, kBindings> scratch_;
};

}  // namespace troupe::detail::webgpu
