// One step with fixed shapes, as the source of a pool.
#include <spdlog/fmt/fmt.h>

#include <troupe/actors/tensor/variants.hpp>

namespace troupe::detail::tensor {
namespace {

#define TROUPE_SPELL(name, ...) #name,
#define TROUPE_SPELL_ALONE(name) #name,
constexpr const char* kRoutineNames[] = {TROUPE_ROUTINES(TROUPE_SPELL_ALONE)};
constexpr const char* kDTypeNames[] = {TROUPE_DTYPES(TROUPE_SPELL)};
#undef TROUPE_SPELL_ALONE
#undef TROUPE_SPELL
constexpr const char* kArchitectureNames[] = {"ampere", "hopper", "blackwell"};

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

constexpr const char* kKernelText = R"(#define TROUPE_DIRECT_CALLS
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

std::string cuda_kernel_text(const Plan& plan, Architecture architecture) {
  std::vector<u64> bytes(plan.heading.ports);
  std::ranges::transform(std::span(plan.heading.port, bytes.size()), bytes.begin(), &Port::bytes);
  return fmt::format(fmt::runtime(kKernelText),
                     fmt::arg("architecture", kArchitectureNames[static_cast<u32>(architecture)]),
                     fmt::arg("bytes", fmt::to_string(fmt::join(bytes, ", "))), fmt::arg("step", spell(plan.steps[1])));
}

}  // namespace troupe::detail::tensor
