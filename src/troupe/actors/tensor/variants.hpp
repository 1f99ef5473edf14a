// What the back ends' folders give the rest of the tensor actor.
#pragma once

#include <troupe/actors/tensor/plan/plan.hpp>
#include <troupe/actors/tensor/tiles.hpp>

namespace troupe::detail::tensor {

/// These two are for a plan of one step between its ports.
std::string cuda_kernel_text(const Plan& plan, Architecture architecture);
std::string wgsl_kernel_text(const Plan& plan);

/// The worker's pool on WebGPU, in a build that has it.
const PoolImage& dispatching_pool();

}  // namespace troupe::detail::tensor
