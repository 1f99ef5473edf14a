// wgpu-native, loaded at its first use, so that a program starts without it.
#pragma once

#include <wgpu.h>

#include <memory>
#include <string_view>

// The objects that troupe holds, each of which has a function that releases it.
#define TROUPE_WEBGPU_OBJECTS(X) \
  X(BindGroup)                   \
  X(BindGroupLayout)             \
  X(Buffer)                      \
  X(CommandBuffer)               \
  X(CommandEncoder)              \
  X(ComputePassEncoder)          \
  X(ComputePipeline)             \
  X(Device)                      \
  X(PipelineLayout)              \
  X(QuerySet)                    \
  X(Queue)                       \
  X(ShaderModule)

#define TROUPE_WEBGPU_FUNCTIONS(X)        \
  X(AdapterGetInfo)                       \
  X(AdapterGetLimits)                     \
  X(AdapterHasFeature)                    \
  X(AdapterInfoFreeMembers)               \
  X(AdapterRequestDevice)                 \
  X(BufferGetConstMappedRange)            \
  X(BufferMapAsync)                       \
  X(BufferUnmap)                          \
  X(CommandEncoderBeginComputePass)       \
  X(CommandEncoderClearBuffer)            \
  X(CommandEncoderCopyBufferToBuffer)     \
  X(CommandEncoderFinish)                 \
  X(CommandEncoderResolveQuerySet)        \
  X(ComputePassEncoderDispatchWorkgroups) \
  X(ComputePassEncoderEnd)                \
  X(ComputePassEncoderSetBindGroup)       \
  X(ComputePassEncoderSetPipeline)        \
  X(CreateInstance)                       \
  X(DeviceCreateBindGroup)                \
  X(DeviceCreateBindGroupLayout)          \
  X(DeviceCreateBuffer)                   \
  X(DeviceCreateCommandEncoder)           \
  X(DeviceCreateComputePipeline)          \
  X(DeviceCreatePipelineLayout)           \
  X(DeviceCreateQuerySet)                 \
  X(DeviceCreateShaderModule)             \
  X(DeviceDestroy)                        \
  X(DeviceGetQueue)                       \
  X(DevicePoll)                           \
  X(InstanceEnumerateAdapters)            \
  X(QueueGetTimestampPeriod)              \
  X(QueueSubmit)                          \
  X(QueueWriteBuffer)

namespace troupe::detail::webgpu {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
struct Library {
#define TROUPE_WEBGPU_POINTER(name) decltype(&wgpu##name) name = nullptr;
#define TROUPE_WEBGPU_RELEASER(name) TROUPE_WEBGPU_POINTER(name##Release)
  TROUPE_WEBGPU_FUNCTIONS(TROUPE_WEBGPU_POINTER)
  TROUPE_WEBGPU_OBJECTS(TROUPE_WEBGPU_RELEASER)
#undef TROUPE_WEBGPU_RELEASER
#undef TROUPE_WEBGPU_POINTER
};

/// Throws `device_unavailable` with the reason.
const Library& wgpu();

struct Release {
#define TROUPE_WEBGPU_RELEASE(name) \
  void operator()(WGPU##name object) const { wgpu().name##Release(object); }
  TROUPE_WEBGPU_OBJECTS(TROUPE_WEBGPU_RELEASE)
#undef TROUPE_WEBGPU_RELEASE
};
// NOLINTEND(bugprone-macro-parentheses)

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

inline std::string_view text_of(WGPUStringView text) {
  if (text.data == nullptr) return {};
  return text.length == WGPU_STRLEN ? std::string_view(text.data) : std::string_view(text.data, text.length);
}

}  // namespace troupe::detail::webgpu
