#include <troupe/actors/tensor/kernel_source.hpp>

#include <spdlog/fmt/fmt.h>

#include <troupe/actors/tensor/graph/checks.hpp>
#include <troupe/actors/tensor/plan/plan.hpp>

namespace troupe {
namespace detail::tensor {
namespace {

#define TROUPE_SPELL(name, ...) #name,
#define TROUPE_SPELL_ALONE(name) #name,
constexpr const char* kRoutineNames[] = {TROUPE_ROUTINES(TROUPE_SPELL_ALONE)};
constexpr const char* kDTypeNames[] = {TROUPE_DTYPES(TROUPE_SPELL)};
#undef TROUPE_SPELL_ALONE
#undef TROUPE_SPELL
constexpr const char* kArchitectureNames[] = {"ampere", "hopper", "blackwell", "apple"};

/// Exact, and right for infinities and NaN too.
std::string spell(float number) { return fmt::format("float_from({:#x}) /* {} */", bits_from(number), number); }

std::string spell(const Step& step) {
  std::string text;
  const auto line = [&](const std::string& statement) { text += "      step." + statement + ";\n"; };
  line(fmt::format("routine = Routine::{}", kRoutineNames[static_cast<u32>(step.routine)]));
  line(fmt::format("fold = static_cast<Fold>({})", static_cast<u32>(step.fold)));
  line(fmt::format("parameter = {}", spell(step.parameter)));
  line(fmt::format("chunk = {}", step.chunk));
  line(fmt::format("depth = {{{}}}", step.depth.size));
  line(fmt::format("limit = {{{}}}", step.limit.size));
  line(fmt::format("rank = {}", step.rank));
  for (u32 d = 0; d < step.rank; ++d) line(fmt::format("dims[{}] = {{{}}}", d, step.dims[d].size));
  line(fmt::format("terms = {}", step.terms));
  for (u32 i = 0; i < step.terms; ++i) {
    const Term& term = step.formula[i];
    line(fmt::format("formula[{}] = {{Op::{}, {}, {}, {}}}", i, name_of(term.op), term.operand, term.reversed,
                     spell(term.constant)));
  }
  for (u32 i = 0; i < kOperands; ++i) {
    const Operand& operand = step.operands[i];
    if (operand.home == Home::none) continue;
    line(fmt::format("operands[{}] = {{Home::port, DType::{}, {}, {}, {}, {{{}}}}}", i,
                     kDTypeNames[static_cast<u32>(operand.dtype)], operand.index, operand.offset, operand.deep,
                     fmt::join(std::span(operand.strides, step.rank), ", ")));
  }
  return text;
}

constexpr const char* kKernelText = R"(// {summary}
// Large products go in tiles of {rows} by {columns} by {depth}.
#define TROUPE_DIRECT_CALLS
#include <troupe/actors/tensor/cuda/native.hpp>
#include <troupe/actors/tensor/pool/lone_step.hpp>

namespace troupe {{

struct TiledKernel {{
  using Machine = detail::tensor::Gpu<detail::tensor::NativeWarps, Architecture::{architecture}>;
  using Accepts = Messages<RunKernel>;
  using Scratch = detail::tensor::LoneScratch<Machine>;

  TROUPE_INLINE Error on(const RunKernel& run, GridTeam& team) const {{
    using namespace detail::tensor;
    constexpr std::uint64_t kBytes[] = {{{bytes}}};
    return run_lone_step(team.scratch(*this), kBytes, run, team, [] {{
      Step step;
{step}      return step;
    }});
  }}
}};

using TiledKernelPool = Pool<TiledKernel>;

}}  // namespace troupe
)";

}  // namespace
}  // namespace detail::tensor

Source kernel_source(const std::vector<Expr>& inputs, const Expr& output, Architecture architecture) {
  using namespace detail::tensor;
  const Tile tile = tile_for(architecture);
  if (tile.rows == 0) detail::fail(Error::invalid_argument, "kernel_source: the architecture is not in the table");
  const Plan plan = plan_program(inputs, {output}, {.max_length = 1, .max_batch = 1}, {.gpu = true});
  const auto ports = std::span(plan.heading.port, plan.heading.ports);
  if (std::ranges::any_of(ports, &detail::tensor::Port::varies) || !plan.notes.weights.empty()) {
    detail::fail(Error::invalid_argument, "kernel_source: the expression must use only inputs, of fixed shapes");
  }
  if (plan.steps.size() != 3) {
    detail::fail(
        Error::invalid_argument,
        fmt::format("kernel_source: the expression takes {} steps, and a kernel has one", plan.steps.size() - 2));
  }
  std::vector<detail::u64> bytes;
  std::vector<std::string> shapes;
  bytes.reserve(ports.size());
  shapes.reserve(plan.notes.ports.size());
  for (const detail::tensor::Port& port : ports) bytes.push_back(port.bytes);
  for (const Given& port : plan.notes.ports) shapes.push_back(describe(port.dtype, port.shape));
  return {
      .pool = "troupe::TiledKernelPool",
      .text = fmt::format(
          fmt::runtime(kKernelText), fmt::arg("summary", fmt::format("The tensors are {}.", fmt::join(shapes, "; "))),
          fmt::arg("rows", tile.rows), fmt::arg("columns", tile.columns), fmt::arg("depth", tile.depth),
          fmt::arg("architecture", kArchitectureNames[static_cast<detail::u32>(architecture)]),
          fmt::arg("bytes", fmt::to_string(fmt::join(bytes, ", "))), fmt::arg("step", spell(plan.steps[1])))};
}

}  // namespace troupe
