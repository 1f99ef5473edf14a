#include <troupe/backends/webgpu/card.hpp>

#include <spdlog/fmt/fmt.h>

#include <utility>

#include <troupe/core/error.hpp>

namespace troupe::detail::webgpu {

Card::Card(const Device& device) {
  const WGPULimits limits = limits_for(options_of(device));
  const WGPUFeatureName timestamps = WGPUFeatureName_TimestampQuery;
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the callbacks are set below
  WGPUDeviceDescriptor descriptor{};
  descriptor.requiredLimits = &limits;
  descriptor.requiredFeatures = &timestamps;
  descriptor.requiredFeatureCount = device.features.at("timestamp_query") ? 1 : 0;
  descriptor.deviceLostCallbackInfo = {nullptr, WGPUCallbackMode_AllowSpontaneous,
                                       [](const WGPUDevice*, WGPUDeviceLostReason, WGPUStringView message, void* card,
                                          void*) { static_cast<Card*>(card)->lose(text_of(message)); },
                                       this, nullptr};
  descriptor.uncapturedErrorCallbackInfo = {
      nullptr,
      [](const WGPUDevice*, WGPUErrorType type, WGPUStringView message, void* card, void*) {
        static_cast<Card*>(card)->note(type, text_of(message));
      },
      this, nullptr};
  // wgpu-native calls back before it returns.
  std::string refusal;
  const auto take = [](WGPURequestDeviceStatus, WGPUDevice granted, WGPUStringView message, void* card, void* text) {
    static_cast<Card*>(card)->device_.reset(granted);
    *static_cast<std::string*>(text) = text_of(message);
  };
  wgpu().AdapterRequestDevice(adapters().at(static_cast<std::size_t>(device.index)).handle, &descriptor,
                              {nullptr, WGPUCallbackMode_AllowSpontaneous, take, this, &refusal});
  if (!device_) fail(Error::device_unavailable, "the adapter refuses the profile: " + refusal);
  queue_.reset(wgpu().DeviceGetQueue(device_.get()));
}

void Card::note(WGPUErrorType type, std::string_view message) {
  std::unique_lock lock(mutex_);
  // wgpu-native 27 gives a buffer that finds no memory the type of a validation error.
  if (type == WGPUErrorType_OutOfMemory || message.find("Not enough memory left") != std::string_view::npos) {
    is_short_ = true;
  } else if (!is_short_) {  // Calls on what could not be made fail too.
    lock.unlock();
    lose(message);
  }
}

void Card::lose(std::string_view cause) {
  const std::scoped_lock lock(mutex_);
  if (is_lost_) return;
  loss_ = fmt::format("WebGPU has failed: {}", cause);
  is_lost_ = true;
}

void Card::check(std::string_view doing) {
  const std::scoped_lock lock(mutex_);
  if (is_lost_) fail(Error::device_lost, loss_);
  if (!std::exchange(is_short_, false)) return;
  shortage_ = fmt::format("the GPU itself has no memory left for {}", doing);
  fail(Error::out_of_memory, shortage_);
}

void Card::give_up(const std::string& cause) {
  lose(cause);
  fail(Error::device_lost, loss());
}

Owned<WGPUBuffer> Card::make_buffer(WGPUBufferUsage usage, u64 bytes) {
  const WGPUBufferDescriptor descriptor{nullptr, {}, usage, bytes, 0};
  Owned<WGPUBuffer> buffer(wgpu().DeviceCreateBuffer(device(), &descriptor));
  check(fmt::format("{} more bytes", bytes));
  return buffer;
}

std::string Card::loss() const {
  if (!is_lost_) return {};
  const std::scoped_lock lock(mutex_);
  return loss_;
}

std::string Card::take_shortage() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(shortage_, {});
}

}  // namespace troupe::detail::webgpu
