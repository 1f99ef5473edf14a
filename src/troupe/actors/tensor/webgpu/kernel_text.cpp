// One step with fixed shapes, as a shader that needs nothing of troupe's.
#include <spdlog/fmt/fmt.h>

#include <cmath>

#include <troupe/actors/tensor/variants.hpp>
#include <troupe/actors/tensor/webgpu/shader.hpp>
#include <troupe/backends/webgpu/bindings.hpp>
#include <troupe/core/error.hpp>

namespace troupe::detail::tensor {

std::string wgsl_kernel_text(const Plan& plan) {
  constexpr u64 kLargestBinding = u64{1} << 30;
  const Step& step = plan.steps[1];
  const auto is_too_large = [](const Port& port) { return port.bytes == 0 || port.bytes > kLargestBinding; };
  const auto is_special = [](const Term& term) { return !std::isfinite(term.constant); };
  if (std::ranges::any_of(std::span(plan.heading.port, plan.heading.ports), is_too_large) ||
      std::ranges::any_of(step.formula, is_special) || !std::isfinite(step.parameter)) {
    fail(Error::invalid_argument, "kernel_source: in WGSL a tensor has from 1 byte to 1 GiB, and numbers are finite");
  }
  Places places;
  std::string bindings;
  for (u32 number = 0; number < kPosition; ++number) {
    const Operand& operand = step.operands[number];
    if (operand.home == Home::none) continue;
    places[number] = operand.offset;
    bindings += fmt::format("// Binding {} is tensor {}.\n", number, operand.index);
  }
  const Launch launch = launch_for(pieces_of(step, places).at(0));
  return fmt::format("{}// Dispatch {} by {} workgroups.\n{}", bindings, std::min(launch.groups, webgpu::kGroupsInRow),
                     divide_up(launch.groups, webgpu::kGroupsInRow), wgsl_of(launch.shader, &launch.parameters));
}

}  // namespace troupe::detail::tensor
