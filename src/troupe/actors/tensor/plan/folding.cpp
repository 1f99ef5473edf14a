// The recipes that go along one axis.
#include <troupe/actors/tensor/plan/recipes.hpp>

namespace troupe::detail::tensor {
namespace {

Fold fold_of_parts(Fold fold) {
  return fold == Fold::squares ? Fold::sum : fold == Fold::digest ? Fold::digests : fold;
}

/// One pass over the depth of `x`, or of the candidates. If it leaves parts, they are along axis 1.
Draft fold_pass(const Builder& builder, Fold fold, const Place& x, const std::optional<Place>& candidates) {
  constexpr u64 kCrewChunk = 8192;
  constexpr u64 kLoneChunk = 256;
  const Place& walked = candidates ? *candidates : x;
  const u64 depth = builder.bound(walked.depth.dim);
  const Axis& inner = walked.axes.back();
  // Neighbouring threads should read neighbouring elements.
  const bool alone = depth <= 32 || (walked.rank() > 1 && inner.stride == 1 && builder.bound(inner.dim) >= 32);
  Draft draft{Step{.routine = alone ? Routine::fold_alone : Routine::fold_crews,
                   .fold = fold,
                   .chunk = alone ? kLoneChunk : kCrewChunk,
                   .depth = walked.depth.dim,
                   .limit = x.depth.dim},
              gives_float(fold)      ? DType::f32
              : fold == Fold::argmax ? DType::i64
                                     : DType::u64,
              x.dims(),
              {{1, x}}};
  if (candidates) draft.inputs[2] = *candidates;
  if (depth > draft.step.chunk) cut_into_chunks(draft, 1, divide_up(depth, draft.step.chunk));
  return draft;
}

Place kept(Builder& builder, Draft folded) {
  const Place place = builder.settle(std::move(folded));
  return place.widened(place.rank());
}

/// For rows that are too long for one crew.
Draft across_long_rows(Builder& builder, Routine routine, const Place& x, float epsilon) {
  const u32 last = x.rank() - 1;
  const Dims dims = x.dims();
  const auto in_f32 = [&](Draft draft) {
    draft.dtype = DType::f32;
    return builder.settle(std::move(draft));
  };
  if (routine == Routine::softmax) {
    const Place top = kept(builder, fold_along(builder, Fold::max, x, last));
    const Place powers = in_f32(builder.apply(builder.combine(Op::sub, x, top, dims), {Op::exp}));
    return builder.combine(Op::div, powers, kept(builder, fold_along(builder, Fold::sum, powers, last)), dims);
  }
  const auto mean_of = [&](Fold fold, const Place& place) {
    return divide_by_count(builder, fold_along(builder, fold, place, last), {dims[last]});
  };
  const Place centred = in_f32(builder.combine(Op::sub, x, kept(builder, mean_of(Fold::sum, x)), dims));
  const Draft variance = builder.apply(mean_of(Fold::squares, centred), {.op = Op::add, .constant = epsilon});
  return builder.combine(Op::div, centred, kept(builder, builder.apply(variance, {Op::sqrt})), dims);
}

}  // namespace

Place position_along(const Dims& dims, u32 axis, u64 stride) {
  Place position;
  for (u32 d = 0; d < dims.size(); ++d) position.axes.push_back({dims[d], d == axis ? stride : 0});
  return position;
}

void cut_into_chunks(Draft& draft, u32 axis, u64 chunks) {
  draft.dims.insert(draft.dims.begin() + axis, {chunks});
  for (auto& [number, place] : draft.inputs) place = place.widened(axis, {chunks});
  draft.inputs[kPosition] = position_along(draft.dims, axis, draft.step.chunk);
}

Draft fold_along(Builder& builder, Fold fold, const Place& x, u32 axis) {
  const Place source = x.sunk(axis);
  Draft draft = fold_pass(builder, fold, source, std::nullopt);
  while (draft.inputs.contains(kPosition)) {
    const Place parts = builder.settle(std::move(draft)).sunk(1);
    draft = fold == Fold::argmax ? fold_pass(builder, fold, source, parts)
                                 : fold_pass(builder, fold_of_parts(fold), parts, std::nullopt);
  }
  return draft;
}

Draft fold_all(Builder& builder, Fold fold, const Place& x) {
  const Place flat = x.flattened();
  Draft draft = fold_along(builder, fold, flat, flat.rank() - 1);
  return flat.rank() == 2 ? draft : fold_all(builder, fold_of_parts(fold), builder.settle(std::move(draft)));
}

Draft divide_by_count(Builder& builder, Value sum, const Dims& dims) {
  u64 fixed = 1;
  for (const Dim dim : dims) {
    fixed *= dim.size;
    if (dim.scale == Scale::length) sum = builder.apply(std::move(sum), {Op::div, Term::kLength, false, 1});
  }
  return builder.apply(std::move(sum), {.op = Op::div, .constant = static_cast<float>(fixed)});
}

Value top_indices(Builder& builder, const Place& x, u32 axis, u64 k) {
  const u32 last = x.rank() - 1;
  const Place source = x.transposed(axis, last).sunk(last).widened(last, {k});
  std::optional<Place> candidates;
  for (;;) {
    const Dim depth = candidates.value_or(source).depth.dim;
    Draft draft{Step{.routine = Routine::top, .chunk = kTopChunk, .depth = depth, .limit = source.depth.dim},
                DType::i64,
                source.dims(),
                {{1, source}}};
    if (candidates) draft.inputs[2] = *candidates;
    const u64 chunks = divide_up<u64>(builder.bound(depth), kTopChunk);
    if (chunks <= 1 && axis == last) return draft;
    if (chunks <= 1) return builder.settle(std::move(draft)).transposed(axis, last);
    cut_into_chunks(draft, last, chunks);
    // The temporary is dense, so the best of all the chunks make one row.
    candidates = builder.settle(std::move(draft)).sunk(last);
    candidates->axes[last].stride = 0;
    candidates->depth = {{chunks * k}, 1};
  }
}

Draft across_rows(Builder& builder, Routine routine, const Place& x, float epsilon) {
  constexpr u64 kLongestRow = 8192;
  if (builder.bound(x.axes.back().dim) > kLongestRow) return across_long_rows(builder, routine, x, epsilon);
  return {Step{.routine = routine, .parameter = epsilon}, x.dtype, x.dims(), {{1, x}}};
}

}  // namespace troupe::detail::tensor
