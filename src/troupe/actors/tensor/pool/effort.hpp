// What a step asks of the memory and the arithmetic, for the profiler. The sizes have been resolved.
#pragma once

#include <troupe/actors/tensor/steps/job.hpp>

namespace troupe::detail::tensor {

/// The elements of an operand that the step touches.
TROUPE_INLINE float elements_in(const Step& step, u32 number) {
  const Operand& operand = step.operands[number];
  const bool by_index = is_indexed(step.routine) && operand.deep != 0;
  const bool has_width = step.routine == Routine::attention && (number == 1 || number == 2);
  float elements = operand.deep != 0 && !by_index ? static_cast<float>(step.depth.size) : 1;
  TROUPE_ROLLED
  for (u32 d = 0; d < step.rank; ++d) {
    const u64 size = has_width && d + 1 == step.rank ? step.chunk : step.dims[d].size;
    if (operand.strides[d] != 0 || by_index || size == 0) elements *= static_cast<float>(size);
  }
  return elements;
}

TROUPE_INLINE float bytes_of(const Step& step, u32 number) {
  const Operand& operand = step.operands[number];
  return operand.home == Home::none ? 0 : elements_in(step, number) * static_cast<float>(size_of(operand.dtype));
}

/// A multiplication and its addition are two, and any term of a formula is one.
TROUPE_INLINE float flops_of(const Step& step) {
  const auto results = static_cast<float>(count_outer(step, 0));
  auto depth = static_cast<float>(step.depth.size);
  TROUPE_ROLLED
  for (u32 d = 0; d < step.rank; ++d) {
    if (step.operands[kPosition].strides[d] != 0) depth /= static_cast<float>(step.dims[d].size);
  }
  const auto columns = static_cast<float>(step.dims[step.rank - 1].size);
  switch (step.routine) {
    case Routine::product: return results * (2 * depth + static_cast<float>(step.terms));
    case Routine::attention: return results / columns * 2 * depth * (static_cast<float>(step.chunk) + columns);
    case Routine::fold_crews:
    case Routine::fold_alone: return results * (depth + static_cast<float>(step.terms));
    case Routine::softmax:
    case Routine::normalise: return results * static_cast<float>(5 + step.terms);
    default: return results * static_cast<float>(step.terms);
  }
}

TROUPE_INLINE bool multiplies_in_halves(const Step& step) {
  return has_product(step.routine) && step.operands[1].dtype != DType::f32;
}

}  // namespace troupe::detail::tensor
