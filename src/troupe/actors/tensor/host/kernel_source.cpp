#include <troupe/actors/tensor/kernel_source.hpp>

#include <spdlog/fmt/fmt.h>

#include <troupe/actors/tensor/graph/checks.hpp>
#include <troupe/actors/tensor/variants.hpp>

namespace troupe {

Source kernel_source(const std::vector<Expr>& inputs, const Expr& output, Architecture architecture) {
  using namespace detail::tensor;
  const Tile tile = tile_for(architecture);
  if (tile.rows == 0) detail::fail(Error::invalid_argument, "kernel_source: the architecture is not in the table");
  const bool in_wgsl = architecture == Architecture::apple;
  const Plan plan = plan_program(inputs, {output}, {.max_length = 1, .max_batch = 1}, {.gpu = !in_wgsl});
  const auto ports = std::span(plan.heading.port, plan.heading.ports);
  if (std::ranges::any_of(ports, &detail::tensor::Port::varies) || !plan.notes.weights.empty()) {
    detail::fail(Error::invalid_argument, "kernel_source: the expression must use only inputs, of fixed shapes");
  }
  if (plan.steps.size() != 3) {
    detail::fail(
        Error::invalid_argument,
        fmt::format("kernel_source: the expression takes {} steps, and a kernel has one", plan.steps.size() - 2));
  }
  std::vector<std::string> shapes;
  shapes.reserve(plan.notes.ports.size());
  for (const Given& port : plan.notes.ports) shapes.push_back(describe(port.dtype, port.shape));
  return {.pool = in_wgsl ? "" : "troupe::TiledKernelPool",
          .text = fmt::format("// The tensors are {}.\n// Large products go in tiles of {} by {} by {}.\n{}",
                              fmt::join(shapes, "; "), tile.rows, tile.columns, tile.depth,
                              in_wgsl ? wgsl_kernel_text(plan) : cuda_kernel_text(plan, architecture))};
}

}  // namespace troupe
