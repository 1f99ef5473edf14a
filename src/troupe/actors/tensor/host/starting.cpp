// Starting the actor, on whichever back ends are built.
#include <troupe/actors/tensor/host/office.hpp>
#include <troupe/actors/tensor/variants.hpp>

namespace troupe {
namespace detail::tensor {
namespace {

Setup setup_for(Runtime& runtime, ComputeOptions options) {
#ifdef TROUPE_WITH_WEBGPU
  if (runtime.device().backend == "webgpu") {
    options.processors = 1;
    return {Access::hub(runtime), options, &dispatching_pool(), false};
  }
#endif
  return {Access::hub(runtime), options, &image_from_troupe_add_pool<TensorPool>(), runtime.device().backend == "cuda"};
}

}  // namespace

#ifndef TROUPE_WITH_CUDA
void await_stream(const Device& /*device*/, Stream /*stream*/) {}
void check_device_memory(const Device& /*device*/, const std::byte* /*address*/, u64 /*bytes*/) {}
#endif

}  // namespace detail::tensor

Compute::Compute(Runtime& runtime, const ComputeOptions& options)
    : Compute(detail::tensor::setup_for(runtime, options)) {}

Compute::Compute(const detail::tensor::Setup& setup) : office_(std::make_unique<detail::tensor::Office>(setup)) {}

Compute::~Compute() = default;

}  // namespace troupe
