// Compiled shaders, kept by a key of the caller's. All have one layout: see `kBindings`.
#pragma once

#include <functional>
#include <unordered_map>

#include <troupe/backends/webgpu/card.hpp>
#include <troupe/backends/webgpu/counts.hpp>

namespace troupe::detail::webgpu {

using Pipeline = std::shared_ptr<WGPUComputePipelineImpl>;

class Pipelines {
 public:
  Pipelines(Card& card, Counts& counts);

  [[nodiscard]] WGPUBindGroupLayout bindings() const { return bindings_.get(); }
  /// On a miss it compiles the function `main` of that WGSL.
  Pipeline find(const std::string& key, const std::function<std::string()>& source);

 private:
  Card& card_;
  Counts& counts_;
  Owned<WGPUBindGroupLayout> bindings_;
  Owned<WGPUPipelineLayout> layout_;
  std::unordered_map<std::string, Pipeline> known_;
};

}  // namespace troupe::detail::webgpu
