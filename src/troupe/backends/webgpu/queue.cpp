#include <troupe/backends/webgpu/queue.hpp>

#include <utility>

#include <troupe/core/error.hpp>
#include <troupe/core/patience.hpp>

namespace troupe::detail::webgpu {
namespace {

struct Receipt {
  u64 faults;
  u64 began;  ///< Timestamps.
  u64 ended;
};

constexpr WGPUMapAsyncStatus kUnderWay = WGPUMapAsyncStatus_Force32;

}  // namespace

Queue::Queue(Card& card, const Pipelines& pipelines, const Device& device, Counts& counts)
    : card_(card),
      layout_(pipelines.bindings()),
      options_(options_of(device)),
      counts_(counts),
      parameters_(card.make_buffer(WGPUBufferUsage_Uniform | WGPUBufferUsage_CopyDst,
                                   u64{options_.queue_operations} * kParameterBytes)),
      faults_(card.make_buffer(WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst, 16)) {
  // Now, so that results can still be read from a GPU that has no memory left.
  landing_.buffer = card.make_buffer(WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst, options_.transfer_bytes);
  for (Readable& receipt : receipts_)
    receipt.buffer = card.make_buffer(WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst, sizeof(Receipt));
  if (!device.features.at("timestamp_query")) return;
  const WGPUQuerySetDescriptor clock{nullptr, {}, WGPUQueryType_Timestamp, 2};
  clock_.reset(wgpu().DeviceCreateQuerySet(card.device(), &clock));
  times_ = card.make_buffer(WGPUBufferUsage_QueryResolve | WGPUBufferUsage_CopySrc, 2 * sizeof(u64));
}

/// A mapping that is under way would call back later.
Queue::~Queue() {
  const auto unmap = [](const Readable& readable) {
    if (readable.bytes != 0) wgpu().BufferUnmap(readable.buffer.get());
  };
  unmap(landing_);
  std::ranges::for_each(receipts_, unmap);
}

void Queue::add(Dispatch dispatch, std::span<const std::byte> parameters) {
  if (waiting_.size() >= options_.queue_operations) submit();  // The last attempt has failed.
  const Clock::time_point now = Clock::now();
  if (waiting_.empty()) due_ = deadline_after(options_.queue_deadline);
  group_for(dispatch.buffers);
  waiting_parameters_.insert(waiting_parameters_.end(), parameters.begin(), parameters.end());
  waiting_bytes_ += dispatch.bytes;
  waiting_.push_back(std::move(dispatch));
  waiting_parameters_.resize(waiting_.size() * kParameterBytes);
  if (waiting_.size() >= options_.queue_operations || waiting_bytes_ >= options_.queue_bytes || now >= due_) submit();
}

void Queue::upload(WGPUBuffer buffer, u64 offset, std::span<const std::byte> from) {
  // A write goes ahead of all that is not yet submitted.
  if (!waiting_.empty()) submit();
  for (std::size_t done = 0; done < from.size();) {
    const std::size_t bytes = std::min(from.size() - done, options_.transfer_bytes);
    if (staged_bytes_ + bytes > options_.transfer_bytes) submit();
    wgpu().QueueWriteBuffer(card_.queue(), buffer, offset + done, from.data() + done, bytes);
    card_.check("an upload");
    staged_bytes_ += bytes;
    counts_.bytes_uploaded += bytes;
    done += bytes;
  }
}

void Queue::read_back(WGPUBuffer buffer, u64 offset, std::span<std::byte> to) {
  while (!to.empty()) {
    const u64 skip = offset % 4;
    const u64 bytes = std::min<u64>(to.size(), options_.transfer_bytes - skip);
    const Copy copy{buffer, offset - skip, round_up<u64>(skip + bytes, 4)};
    submit(&copy);
    map(landing_, copy.bytes);
    read(landing_, skip, to.first(bytes));
    counts_.bytes_read_back += copy.bytes;
    offset += bytes;
    to = to.subspan(bytes);
  }
}

u32 Queue::finish() {
  if (!waiting_.empty() || staged_bytes_ != 0) submit();
  for (Readable& receipt : receipts_) collect(receipt);
  return std::exchange(found_faults_, 0);
}

WGPUBindGroup Queue::group_for(const Bound& buffers) {
  if (const auto found = groups_.find(buffers); found != groups_.end()) return found->second.get();
  std::array<WGPUBindGroupEntry, kBindings + 2> entries{};
  for (u32 i = 0; i < entries.size(); ++i) {
    entries[i].binding = i;
    entries[i].buffer = i < kBindings && buffers[i] != nullptr ? buffers[i] : faults_.get();
    entries[i].size = WGPU_WHOLE_SIZE;
  }
  entries.back().buffer = parameters_.get();
  entries.back().size = kParameterBytes;
  const WGPUBindGroupDescriptor descriptor{nullptr, {}, layout_, entries.size(), entries.data()};
  Owned<WGPUBindGroup> group(wgpu().DeviceCreateBindGroup(card_.device(), &descriptor));
  card_.check("a bind group");
  return (groups_[buffers] = std::move(group)).get();
}

void Queue::encode_dispatches(WGPUCommandEncoder encoder, WGPUBuffer receipt) {
  wgpu().QueueWriteBuffer(card_.queue(), parameters_.get(), 0, waiting_parameters_.data(), waiting_parameters_.size());
  wgpu().CommandEncoderClearBuffer(encoder, faults_.get(), 0, sizeof(u32));
  const WGPUComputePassTimestampWrites stamps{clock_.get(), 0, 1};
  const WGPUComputePassDescriptor descriptor{nullptr, {}, clock_ ? &stamps : nullptr};
  const Owned<WGPUComputePassEncoder> pass(wgpu().CommandEncoderBeginComputePass(encoder, &descriptor));
  for (u32 offset = 0; const Dispatch& dispatch : waiting_) {
    wgpu().ComputePassEncoderSetPipeline(pass.get(), dispatch.pipeline.get());
    wgpu().ComputePassEncoderSetBindGroup(pass.get(), 0, group_for(dispatch.buffers), 1, &offset);
    wgpu().ComputePassEncoderDispatchWorkgroups(pass.get(), std::min(dispatch.groups, kGroupsInRow),
                                                divide_up(dispatch.groups, kGroupsInRow), 1);
    offset += kParameterBytes;
  }
  wgpu().ComputePassEncoderEnd(pass.get());
  wgpu().CommandEncoderCopyBufferToBuffer(encoder, faults_.get(), 0, receipt, 0, sizeof(u32));
  if (!clock_) return;
  wgpu().CommandEncoderResolveQuerySet(encoder, clock_.get(), 0, 2, times_.get(), 0);
  wgpu().CommandEncoderCopyBufferToBuffer(encoder, times_.get(), 0, receipt, offsetof(Receipt, began), 2 * sizeof(u64));
}

/// If it throws, what waits stays for the next call.
void Queue::submit(const Copy* to_host) {
  constexpr std::size_t kMostGroups = 4096;
  Readable& receipt = receipts_[next_receipt_++ % receipts_.size()];
  collect(receipt);
  const Owned<WGPUCommandEncoder> encoder(wgpu().DeviceCreateCommandEncoder(card_.device(), nullptr));
  wgpu().CommandEncoderClearBuffer(encoder.get(), receipt.buffer.get(), 0, sizeof(Receipt));
  if (!waiting_.empty()) encode_dispatches(encoder.get(), receipt.buffer.get());
  if (to_host != nullptr) {
    wgpu().CommandEncoderCopyBufferToBuffer(encoder.get(), to_host->buffer, to_host->offset, landing_.buffer.get(), 0,
                                            to_host->bytes);
  }
  const Owned<WGPUCommandBuffer> commands(wgpu().CommandEncoderFinish(encoder.get(), nullptr));
  card_.check("a submission");
  WGPUCommandBuffer only = commands.get();
  wgpu().QueueSubmit(card_.queue(), 1, &only);
  map(receipt, sizeof(Receipt));
  ++counts_.submissions;
  counts_.dispatches += waiting_.size();
  waiting_.clear();
  waiting_parameters_.clear();
  waiting_bytes_ = staged_bytes_ = 0;
  if (groups_.size() > kMostGroups) groups_.clear();
}

void Queue::map(Readable& readable, u64 bytes) {
  readable.bytes = bytes;
  readable.status = kUnderWay;
  const auto note = [](WGPUMapAsyncStatus status, WGPUStringView, void* to, void*) {
    static_cast<Readable*>(to)->status = status;
  };
  wgpu().BufferMapAsync(readable.buffer.get(), WGPUMapMode_Read, 0, bytes,
                        {nullptr, WGPUCallbackMode_AllowProcessEvents, note, &readable, nullptr});
}

/// It polls, since wgpu-native's own wait has no deadline.
void Queue::read(Readable& readable, u64 skip, std::span<std::byte> to) {
  for (Patience patience(std::chrono::minutes(2)); readable.status == kUnderWay;) {
    if (!card_.loss().empty() || !patience.wait_after_round_trip()) card_.give_up("it has not answered in two minutes");
    wgpu().DevicePoll(card_.device(), 0, nullptr);
  }
  const u64 mapped = std::exchange(readable.bytes, 0);
  if (readable.status != WGPUMapAsyncStatus_Success) card_.give_up("its results cannot be mapped");
  const void* from = wgpu().BufferGetConstMappedRange(readable.buffer.get(), 0, mapped);
  std::copy_n(static_cast<const std::byte*>(from) + skip, to.size(), to.data());
  wgpu().BufferUnmap(readable.buffer.get());
}

void Queue::collect(Readable& receipt) {
  if (receipt.bytes == 0) return;
  Receipt found{};
  read(receipt, 0, std::as_writable_bytes(std::span(&found, 1)));
  found_faults_ |= static_cast<u32>(found.faults);
  const auto ticks = static_cast<double>(found.ended - std::min(found.ended, found.began));
  counts_.device_ns += static_cast<u64>(ticks * wgpu().QueueGetTimestampPeriod(card_.queue()));
}

}  // namespace troupe::detail::webgpu
