#include <troupe/actors/tensor/plan/builder.hpp>

#include <algorithm>
#include <numeric>

#include <troupe/actors/tensor/graph/checks.hpp>
#include <troupe/core/error.hpp>

namespace troupe::detail::tensor {
namespace {

u32 free_input(const Draft& draft) {
  // A fold reads input 2 as its candidates.
  u32 number = draft.step.routine == Routine::map ? 2 : 3;
  while (draft.inputs.contains(number)) ++number;
  return number;
}

bool can_grow(const Value& value, const Dims& dims) {
  const Draft* draft = std::get_if<Draft>(&value);
  if (draft == nullptr || draft->dims != dims || draft->step.terms == kTerms || free_input(*draft) >= kPosition)
    return false;
  switch (draft->step.routine) {
    case Routine::map:
    case Routine::softmax:
    case Routine::normalise:
    case Routine::product: return true;
    case Routine::fold_crews:
    case Routine::fold_alone: return gives_float(draft->step.fold);
    default: return false;
  }
}

}  // namespace

u64 times(u64 a, u64 b) {
  if (b != 0 && a > kMaxElements / b)
    fail(Error::limit_reached, "a value of the program would take more than 2^48 bytes");
  return a * b;
}

Dims dims_of(const Value& value) {
  const Draft* draft = std::get_if<Draft>(&value);
  return draft != nullptr ? draft->dims : std::get<Place>(value).dims();
}

u64 Builder::bound(Dim dim) const {
  return times(dim.size, dim.scale == Scale::length ? max_length_ : dim.scale == Scale::batch ? max_batch_ : 1);
}

Place Builder::temporary(DType dtype, const Dims& dims, const std::vector<u64>& order) {
  std::vector<u32> outermost_first(dims.size());
  std::iota(outermost_first.begin(), outermost_first.end(), 0);
  if (!order.empty()) {
    std::sort(outermost_first.begin() + 1, outermost_first.end(),
              [&](u32 a, u32 b) { return std::pair(order[b], a) < std::pair(order[a], b); });
  }
  Place place{Home::temporary, static_cast<u32>(temporaries.size()), dtype, 0, std::vector<Axis>(dims.size())};
  u64 stride = 1;
  for (std::size_t i = dims.size(); i-- != 0;) {
    const u32 d = outermost_first[i];
    place.axes[d] = {dims[d], stride};
    stride = times(stride, bound(dims[d]));
  }
  temporaries.push_back(times(stride, bits_of(dtype) / 8));
  return place;
}

void Builder::write(Value value, const Place& to) {
  if (is_empty(to.dims())) return;
  if (steps.size() == kMaxSteps) fail(Error::limit_reached, "a program has at most 16,384 steps");
  if (const Place* from = std::get_if<Place>(&value)) {
    steps.push_back(finish({Step{.routine = Routine::move}, from->dtype, from->dims(), {{1, *from}}}, to));
  } else {
    steps.push_back(finish(std::get<Draft>(std::move(value)), to));
  }
}

Place Builder::settle(Value value) {
  const Draft* draft = std::get_if<Draft>(&value);
  if (draft == nullptr) return std::get<Place>(value);
  Place place = temporary(draft->dtype, draft->dims, draft->order);
  write(std::move(value), place);
  return place;
}

Draft Builder::open(Value value, const Dims& dims) {
  if (can_grow(value, dims)) return std::get<Draft>(std::move(value));
  const Place place = settle(std::move(value));
  return {Step{.routine = Routine::map}, place.dtype, dims, {{1, place.broadcast(dims)}}};
}

Draft Builder::apply(Value value, Term term) {
  const Dims dims = dims_of(value);
  Draft draft = open(std::move(value), dims);
  draft.step.formula[draft.step.terms++] = term;
  return draft;
}

Draft Builder::combine(Op op, Value left, Value right, const Dims& dims) {
  const bool reversed = !can_grow(left, dims) && can_grow(right, dims);
  if (reversed) std::swap(left, right);
  const Place other = settle(std::move(right));
  Draft draft = open(std::move(left), dims);
  const u32 number = free_input(draft);
  draft.inputs[number] = other.broadcast(dims);
  draft.step.formula[draft.step.terms++] = {op, static_cast<u8>(number), reversed};
  return draft;
}

}  // namespace troupe::detail::tensor
