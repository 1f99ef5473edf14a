#include <troupe/backends/webgpu/pipelines.hpp>

#include <array>

namespace troupe::detail::webgpu {

Pipelines::Pipelines(Card& card, Counts& counts) : card_(card), counts_(counts) {
  std::array<WGPUBindGroupLayoutEntry, kBindings + 2> entries{};
  for (u32 number = 0; WGPUBindGroupLayoutEntry& entry : entries) {
    entry.binding = number++;
    entry.visibility = WGPUShaderStage_Compute;
    // Inputs too are writable, since one may share its segment with the result.
    entry.buffer.type = WGPUBufferBindingType_Storage;
  }
  entries.back().buffer = {nullptr, WGPUBufferBindingType_Uniform, 1, kParameterBytes};
  const WGPUBindGroupLayoutDescriptor group{nullptr, {}, entries.size(), entries.data()};
  bindings_.reset(wgpu().DeviceCreateBindGroupLayout(card.device(), &group));
  WGPUBindGroupLayout only = bindings();
  const WGPUPipelineLayoutDescriptor layout{nullptr, {}, 1, &only};
  layout_.reset(wgpu().DeviceCreatePipelineLayout(card.device(), &layout));
  card.check("a layout");
}

Pipeline Pipelines::find(const std::string& key, const std::function<std::string()>& source) {
  constexpr std::size_t kMostPipelines = 2048;
  if (const auto found = known_.find(key); found != known_.end()) {
    ++counts_.pipeline_hits;
    return found->second;
  }
  ++counts_.pipeline_misses;
  const std::string text = source();
  const WGPUShaderSourceWGSL wgsl{{nullptr, WGPUSType_ShaderSourceWGSL}, {text.data(), text.size()}};
  const WGPUShaderModuleDescriptor shader{&wgsl.chain, {}};
  const Owned<WGPUShaderModule> module(wgpu().DeviceCreateShaderModule(card_.device(), &shader));
  card_.check("a shader");
  const WGPUComputePipelineDescriptor descriptor{
      nullptr, {}, layout_.get(), {nullptr, module.get(), {"main", WGPU_STRLEN}, 0, nullptr}};
  Pipeline pipeline(wgpu().DeviceCreateComputePipeline(card_.device(), &descriptor), Release());
  card_.check("a pipeline");
  if (known_.size() == kMostPipelines) known_.clear();
  return known_[key] = std::move(pipeline);
}

}  // namespace troupe::detail::webgpu
