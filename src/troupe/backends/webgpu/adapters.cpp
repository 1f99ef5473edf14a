#include <troupe/backends/webgpu/adapters.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <tuple>

#include <troupe/core/error.hpp>

namespace troupe::detail::webgpu {
namespace {

std::vector<Adapter> list_adapters() {
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): its type is set next
  WGPUInstanceExtras extras{};
  extras.chain.sType = static_cast<WGPUSType>(WGPUSType_InstanceExtras);
  extras.backends = WGPUInstanceBackend_Vulkan | WGPUInstanceBackend_Metal;
  extras.flags = WGPUInstanceFlag_DiscardHalLabels;
  WGPUInstanceDescriptor descriptor{};
  descriptor.nextInChain = &extras.chain;
  static WGPUInstanceImpl* const instance = wgpu().CreateInstance(&descriptor);
  std::vector<WGPUAdapter> handles(wgpu().InstanceEnumerateAdapters(instance, nullptr, nullptr));
  if (!handles.empty()) wgpu().InstanceEnumerateAdapters(instance, nullptr, handles.data());

  std::vector<Adapter> found;
  for (WGPUAdapter handle : handles) {
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the call fills it
    WGPUAdapterInfo info{};
    if (wgpu().AdapterGetInfo(handle, &info) != WGPUStatus_Success) continue;
    found.push_back({handle, std::string(text_of(info.device)), info.adapterType, info.backendType, info.vendorID,
                     info.deviceID, found.size()});
    wgpu().AdapterInfoFreeMembers(info);
  }
  std::ranges::sort(found, {}, [](const Adapter& adapter) {
    return std::tuple(adapter.type == WGPUAdapterType_CPU, adapter.type, adapter.vendor, adapter.model, adapter.place);
  });
  return found;
}

}  // namespace

const std::vector<Adapter>& adapters() {
  static const std::vector<Adapter> all = list_adapters();
  if (all.empty()) fail(Error::device_unavailable, "there is no adapter; install a Vulkan loader and the GPU's driver");
  return all;
}

WGPULimits limits_for(const DeviceOptions& options) {
  WGPULimits limits;
  std::memset(&limits, 0xFF, sizeof limits);  // WGPU_LIMIT_U32_UNDEFINED and its like, which ask for the defaults.
  limits.nextInChain = nullptr;
  limits.maxStorageBufferBindingSize = options.binding_bytes;
  limits.maxBufferSize = std::max(
      {options.binding_bytes, options.transfer_bytes, std::size_t{options.queue_operations} * kParameterBytes});
  limits.maxComputeWorkgroupStorageSize = kWorkgroupBytes;
  return limits;
}

void describe_adapter(Device& device, const DeviceOptions& options) {
  const Adapter& adapter = adapters().at(static_cast<std::size_t>(device.index));
  const auto has = [&](WGPUFeatureName feature) { return wgpu().AdapterHasFeature(adapter.handle, feature) != 0; };
  device.name = adapter.name;
  device.features = {{"metal", adapter.api == WGPUBackendType_Metal},
                     {"software", adapter.type == WGPUAdapterType_CPU},
                     {"timestamp_query", has(WGPUFeatureName_TimestampQuery)},
                     {"vulkan", adapter.api == WGPUBackendType_Vulkan}};
  WGPULimits offered{};
  if (wgpu().AdapterGetLimits(adapter.handle, &offered) != WGPUStatus_Success)
    fail(Error::device_unavailable, "the adapter does not tell its limits");
  const u64 binding = std::bit_floor(std::min(offered.maxStorageBufferBindingSize, offered.maxBufferSize));
  device.limits = {{"binding_bytes", std::min<u64>(options.binding_bytes, binding)},
                   {"queue_bytes", options.queue_bytes},
                   {"queue_deadline_ns", static_cast<u64>(options.queue_deadline.count())},
                   {"queue_operations", options.queue_operations},
                   {"transfer_bytes", options.transfer_bytes},
                   {"workgroup_bytes", std::min(kWorkgroupBytes, offered.maxComputeWorkgroupStorageSize)}};
  if (offered.maxComputeWorkgroupStorageSize < kWorkgroupBytes) {
    fail(Error::device_unavailable, fmt::format("a workgroup has {} bytes of memory, and troupe needs {}",
                                                offered.maxComputeWorkgroupStorageSize, kWorkgroupBytes));
  }
}

DeviceOptions options_of(const Device& device) {
  return {.binding_bytes = device.limits.at("binding_bytes"),
          .transfer_bytes = device.limits.at("transfer_bytes"),
          .queue_operations = static_cast<unsigned>(device.limits.at("queue_operations")),
          .queue_bytes = device.limits.at("queue_bytes"),
          .queue_deadline = Duration(device.limits.at("queue_deadline_ns"))};
}

}  // namespace troupe::detail::webgpu
