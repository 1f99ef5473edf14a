// Changing elements by a step's formula, one at a time or a run at a time.
#pragma once

#include <troupe/actors/tensor/steps/runs.hpp>

namespace troupe::detail::tensor {

template <class Change>
TROUPE_INLINE float changed(float value, Change change) {
  return change(value);
}

template <class Combine>
TROUPE_INLINE float combined(float left, float right, Combine combine) {
  return combine(left, right);
}

template <class Combine>
TROUPE_INLINE Floats combined(Floats left, const Floats& right, Combine combine) {
  TROUPE_UNROLLED
  for (u32 i = 0; i < kRun; ++i) left.at[i] = combine(left.at[i], right.at[i]);
  return left;
}

template <class Values>
TROUPE_INLINE Values apply_known_unary(Op op, Values values) {
  switch (op) {
#define TROUPE_APPLY(name, result) \
  case Op::name: return changed(values, [](float x) { return (result); });
    TROUPE_UNARY_OPS(TROUPE_APPLY)
    TROUPE_ROUNDING_OPS(TROUPE_APPLY)
#undef TROUPE_APPLY
    default: return values;
  }
}

/// Out of line, since each routine would otherwise have its own copies of each function.
template <class Values>
TROUPE_COLD Values apply_unary(Op op, Values values) {
  return apply_known_unary(op, values);
}

template <class Values>
TROUPE_INLINE Values apply_known_binary(Op op, const Values& left, const Values& right) {
  switch (op) {
#define TROUPE_APPLY(name, result) \
  case Op::name: return combined(left, right, [](float x, float y) { return (result); });
    TROUPE_BINARY_OPS(TROUPE_APPLY)
#undef TROUPE_APPLY
    default: return left;
  }
}

template <class Values>
TROUPE_COLD Values apply_binary(Op op, Values left, Values right) {
  return apply_known_binary(op, left, right);
}

/// `Values` is a float or a run. `load(number)` gives those of an input. The commonest ops take no call.
template <class Values, class Load>
TROUPE_INLINE Values apply_formula(const Job& job, Values values, Load load, u32 first_term = 0) {
  TROUPE_ROLLED
  for (u32 i = first_term; i < job.step().terms; ++i) {
    const Term term = job.step().formula[i];
    if (!is_binary(term.op)) {
      values = term.op == Op::relu ? apply_known_unary(Op::relu, values) : apply_unary(term.op, values);
      continue;
    }
    const Values other = term.operand == Term::kConstant
                             ? changed(Values{}, [&](float /*zero*/) { return term.constant; })
                             : load(term.operand);
    if (term.op == Op::add) {
      values = apply_known_binary(Op::add, values, other);
    } else if (term.op == Op::mul) {
      values = apply_known_binary(Op::mul, values, other);
    } else {
      values = term.reversed ? apply_binary(term.op, other, values) : apply_binary(term.op, values, other);
    }
  }
  return values;
}

/// Changes a run along the result's last dimension by the formula, and stores it.
TROUPE_INLINE void finish_run(const Job& job, const Offsets& offsets, u32 count, const Floats& run) {
  const auto load = [&](u32 number) { return load_run(job, number, offsets.pick(number), job.stride(number), count); };
  store_run(job, offsets.of[kResult], count, apply_formula(job, run, load));
}

/// The same for routines that spend their time elsewhere. The run is in that row of the result's last dimension.
TROUPE_COLD void finish_in_row(Job job, u64 row, u64 column, u32 count, Floats run) {
  finish_run(job, locate(job.step(), 1, row).moved(job.step(), 0, column), count, run);
}

}  // namespace troupe::detail::tensor
