// Gathers dispatches into submissions, and moves bytes in bounded spans. All takes effect in the order of the calls.
#pragma once

#include <array>
#include <map>
#include <span>

#include <troupe/backends/webgpu/pipelines.hpp>
#include <troupe/core/options.hpp>

namespace troupe::detail::webgpu {

/// Null for those that the shader does not use.
using Bound = std::array<WGPUBuffer, kBindings>;

struct Dispatch {
  Pipeline pipeline;
  Bound buffers;
  u32 groups;
  u64 bytes;  ///< That it reads and writes.
};

/// One thread at a time uses it. Any call may throw as `Card::check` does.
class Queue {
 public:
  Queue(Card& card, const Pipelines& pipelines, const Device& device, Counts& counts);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  void add(Dispatch dispatch, std::span<const std::byte> parameters);
  /// The offset and the size are multiples of 4.
  void upload(WGPUBuffer buffer, u64 offset, std::span<const std::byte> from);
  /// It waits.
  void read_back(WGPUBuffer buffer, u64 offset, std::span<std::byte> to);
  /// Waits for everything, and returns the bits that shaders have set in the word of faults since the last call.
  u32 finish();

 private:
  struct Readable {
    Owned<WGPUBuffer> buffer;
    u64 bytes = 0;  ///< That are mapped or soon will be, or 0.
    std::atomic<WGPUMapAsyncStatus> status{WGPUMapAsyncStatus_Force32};
  };
  struct Copy {
    WGPUBuffer buffer;
    u64 offset;
    u64 bytes;
  };

  void submit(const Copy* to_host = nullptr);
  void encode_dispatches(WGPUCommandEncoder encoder, WGPUBuffer receipt);
  WGPUBindGroup group_for(const Bound& buffers);
  static void map(Readable& readable, u64 bytes);
  void read(Readable& readable, u64 skip, std::span<std::byte> to);
  void collect(Readable& receipt);

  Card& card_;
  WGPUBindGroupLayout layout_;
  const DeviceOptions options_;
  Counts& counts_;

  Owned<WGPUBuffer> parameters_;
  Owned<WGPUBuffer> faults_;
  Owned<WGPUQuerySet> clock_;  ///< These two are null without timestamp queries.
  Owned<WGPUBuffer> times_;
  std::map<Bound, Owned<WGPUBindGroup>> groups_;
  Readable landing_;
  /// Each submission ends by filling one, so no more than these are in flight.
  std::array<Readable, 3> receipts_;
  std::size_t next_receipt_ = 0;
  u32 found_faults_ = 0;

  std::vector<Dispatch> waiting_;
  std::vector<std::byte> waiting_parameters_;
  u64 waiting_bytes_ = 0;
  u64 staged_bytes_ = 0;  ///< Of uploads.
  Clock::time_point due_;
};

}  // namespace troupe::detail::webgpu
