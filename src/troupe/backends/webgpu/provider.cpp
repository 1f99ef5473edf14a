#include <troupe/backends/provider.hpp>

#include <troupe/backends/webgpu/annex.hpp>
#include <troupe/backends/webgpu/backend.hpp>
#include <troupe/core/system.hpp>
#include <troupe/kernels/address.hpp>

namespace troupe::detail {
namespace webgpu {
namespace {

void describe(Device& device, const DeviceOptions& options) {
  device.processors = usable_threads();
  describe_adapter(device, options);
  Access::opener(device) = open;
}

/// The GPU shares no memory with the host, so a shader adds, and the host maps the result.
void increment(Backend& backend, u32& word) {
  constexpr const char* kShader = R"(
    @group(0) @binding(0) var<storage, read_write> words: array<u32>;
    @compute @workgroup_size(1) fn main() { words[0] += 1u; })";
  auto& annex = static_cast<Annex&>(*backend.mirror());
  const auto bytes = std::as_writable_bytes(std::span(&word, 1));
  const auto turn = annex.take_turn();
  WGPUBuffer buffer = annex.segments.at(0);
  annex.queue.upload(buffer, 0, bytes);
  annex.queue.add({annex.pipelines.find("increment", [&] { return kShader; }), {buffer}, 1, sizeof word}, {});
  annex.queue.read_back(buffer, 0, bytes);
}

}  // namespace
}  // namespace webgpu

const Provider& webgpu_provider() {
  static constexpr Provider kProvider{.name = "webgpu",
                                      .count = [] { return static_cast<int>(webgpu::adapters().size()); },
                                      .describe = webgpu::describe,
                                      .increment = webgpu::increment};
  return kProvider;
}

}  // namespace troupe::detail
