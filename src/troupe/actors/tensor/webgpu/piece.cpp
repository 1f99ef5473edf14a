#include <troupe/actors/tensor/webgpu/piece.hpp>

#include <algorithm>
#include <numeric>

namespace troupe::detail::tensor {

bool Piece::has_candidates() const {
  const bool chooses = routine == Routine::top || (step != nullptr && step->fold == Fold::argmax);
  return chooses && sides[2].in != Side::In::nothing && sides[1].in == Side::In::arena;
}

bool Piece::can_cut(u32 axis) const {
  if (axis == kDepthAxis) return copies();
  return axis + 1 != rank || !takes_rows(routine) || routine == Routine::product;
}

Piece Piece::part(u32 axis, u64 first, u64 count) const {
  Piece cut = *this;
  cut.sizes[axis] = count;
  if (axis == kDepthAxis) cut.first_index += first;
  for (Side& side : cut.sides) side.at += first * side.strides[axis] * size_of(side.dtype);
  return cut;
}

u64 Piece::elements() const { return std::reduce(sizes.begin(), sizes.begin() + rank, u64{1}, std::multiplies()); }

u64 Piece::reach(u32 number) const {
  const Side& side = sides[number];
  u64 last = 0;
  for (u32 axis = 0; axis < sizes.size(); ++axis) {
    const u64 size = axis == kDepthAxis && number == 1 && has_candidates() ? limit : sizes[axis];
    if (size == 0 && side.strides[axis] != 0) return 0;
    last += (size - 1) * side.strides[axis];
  }
  return (last + 1) * size_of(side.dtype);
}

u64 Piece::bytes(u32 number) const {
  const bool by_candidate = number == 1 && has_candidates();
  u64 count = size_of(sides[number].dtype);
  for (u32 axis = 0; axis < sizes.size(); ++axis) {
    if (sides[number].strides[axis] != 0 || (by_candidate && sides[2].strides[axis] != 0)) count *= sizes[axis];
  }
  return count;
}

namespace {

Piece whole_step(const Step& step, const Places& at) {
  Piece piece{step.routine == Routine::transpose ? Routine::move : step.routine, &step, step.rank};
  piece.sizes.fill(1);
  piece.limit = step.limit.size;
  for (u32 axis = 0; axis < step.rank; ++axis) piece.sizes[axis] = step.dims[axis].size;
  for (u32 number = 0; number < kOperands; ++number) {
    const Operand& operand = step.operands[number];
    Side& side = piece.sides[number];
    std::copy_n(operand.strides, step.rank, side.strides.begin());
    if (number == kPosition) break;
    side.strides[kDepthAxis] = operand.deep;
    side.dtype = operand.dtype;
    side.in = at[number] ? Side::In::arena : Side::In::nothing;
    side.at = at[number].value_or(0);
  }
  return piece;
}

/// An operand that is read only along an empty depth has no memory.
Piece with_depth(Piece piece, u64 depth) {
  piece.sizes[kDepthAxis] = depth;
  const bool multiplies = piece.routine == Routine::product;
  const u32 first = piece.routine == Routine::mark ? kResult : 1;
  const u32 last = multiplies || !piece.copies() ? 2 : first;
  for (u32 number = first; depth == 0 && number <= last; ++number) {
    if (number != 2 || multiplies || piece.step->fold == Fold::argmax || piece.routine == Routine::top)
      piece.sides[number].in = Side::In::nothing;
  }
  return piece;
}

}  // namespace

std::vector<Piece> pieces_of(const Step& step, const Places& at) {
  Piece whole = whole_step(step, at);
  if (whole.elements() == 0) return {};
  if (is_indexed(step.routine)) return {with_depth(whole, whole.limit)};
  if (!combines(step.routine) || step.routine == Routine::softmax || step.routine == Routine::normalise) return {whole};

  const Axes& positions = whole.sides[kPosition].strides;
  const auto axis = static_cast<u32>(std::ranges::max_element(positions) - positions.begin());
  if (positions[axis] == 0) return {with_depth(whole, step.depth.size)};
  for (u32 number = whole.has_candidates() ? 2 : 1; number < kPosition; ++number) {
    Axes& strides = whole.sides[number].strides;
    strides[axis] += step.chunk * strides[kDepthAxis];
  }
  // Full chunks, then perhaps a short one, and with a varying length some empty ones.
  std::vector<Piece> pieces;
  for (u64 first = 0; first < whole.sizes[axis];) {
    const u64 left = step.depth.size - std::min(first * step.chunk, step.depth.size);
    const u64 count = left == 0 ? whole.sizes[axis] - first : std::max<u64>(left / step.chunk, 1);
    pieces.push_back(with_depth(whole.part(axis, first, count), std::min(left, step.chunk)));
    first += count;
  }
  return pieces;
}

Piece copying(u64 to, u64 from, u64 bytes) {
  Piece piece{.rank = 1};
  piece.sizes.fill(1);
  piece.sizes[0] = bytes;
  piece.sides[kResult] = {Side::In::arena, DType::u8, to, {1}};
  piece.sides[1] = {Side::In::arena, DType::u8, from, {1}};
  return piece;
}

}  // namespace troupe::detail::tensor
