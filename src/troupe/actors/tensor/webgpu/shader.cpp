#include <troupe/actors/tensor/webgpu/shader.hpp>

#include <algorithm>

namespace troupe::detail::tensor {
namespace {

/// Copies go in elements of up to eight bytes, since a part of a word takes atomics.
void widen_copy(Piece& piece) {
  const u32 last = piece.rank - 1;
  const u32 indices = piece.routine == Routine::move ? 0 : 2;
  if (piece.routine == Routine::mark || (indices != 0 && piece.sides[indices].strides[last] != 0)) return;
  std::vector<Side*> copied;
  for (const u32 number : {kResult, 1U, 3U}) {
    if (piece.sides[number].in != Side::In::nothing) copied.push_back(&piece.sides[number]);
  }
  const auto pairs_up = [&](const Side* side) {
    const auto is_odd = [](u64 stride) { return stride % 2 != 0; };
    return side->strides[last] == 1 && std::ranges::count_if(side->strides, is_odd) == 1 &&
           side->at % (u64{2} * size_of(side->dtype)) == 0;
  };
  for (u32 size = size_of(piece.sides[kResult].dtype);
       size < 8 && piece.sizes[last] % 2 == 0 && std::ranges::all_of(copied, pairs_up); size *= 2) {
    piece.sizes[last] /= 2;
    for (Side* side : copied) {
      side->dtype = size == 1 ? DType::u16 : size == 2 ? DType::u32 : DType::u64;
      for (u64& stride : side->strides) stride = divide_up<u64>(stride, 2);
    }
  }
}

/// Whether every run of four along that axis is whole and aligned.
bool comes_in_fours(const Piece& piece, u32 number, u32 axis) {
  const Side& side = piece.sides[number];
  return is_cast_target(side.dtype) && side.strides[axis] == 1 && piece.sizes[axis] % 4 == 0 &&
         side.at % (u64{4} * size_of(side.dtype)) == 0 &&
         std::ranges::count_if(side.strides, [](u64 stride) { return stride % 4 != 0; }) == 1;
}

Shader shader_for(const Piece& piece) {
  Shader shader{};
  shader.routine = piece.routine;
  shader.is_lenient = piece.step == nullptr;
  if (piece.step != nullptr) {
    shader.fold = piece.step->fold;
    shader.terms = piece.step->terms;
    for (u32 i = 0; i < shader.terms; ++i) {
      const Term& term = piece.step->formula[i];
      shader.formula[i] = {term.op, term.operand, term.reversed};
    }
  }
  const bool multiplies = piece.routine == Routine::product;
  if (multiplies) shader.tile = kShaderTile;
  for (u32 number = 0; number < kPosition; ++number) {
    const Side& side = piece.sides[number];
    if (side.in == Side::In::nothing) continue;
    u32 along = piece.rank - (multiplies && number == 1 ? 2 : 1);
    if (multiplies && (number == 1 || number == 2) && side.strides[along] != 1) {
      along = kDepthAxis;
      shader.deep |= 1U << number;
    }
    shader.present |= 1U << number;
    shader.dtypes[number] = side.dtype;
    if ((multiplies || piece.routine == Routine::map) && comes_in_fours(piece, number, along))
      shader.in_fours |= 1U << number;
  }
  return shader;
}

u64 items_of(const Piece& piece) {
  const u64 columns = piece.sizes[piece.rank - 1];
  const u64 rows = piece.elements() / columns;
  if (piece.routine == Routine::map) return rows * divide_up<u64>(columns, 4);
  if (piece.routine != Routine::product) return takes_rows(piece.routine) ? rows : piece.elements();
  const u64 height = piece.sizes[piece.rank - 2];
  return rows / height * divide_up<u64>(height, kShaderTile.rows) * divide_up<u64>(columns, kShaderTile.columns);
}

}  // namespace

u32 Shader::threads() const {
  if (routine == Routine::product) return tile.rows * tile.columns / 32;
  return combines(routine) ? 64 : 256;
}

Launch launch_for(Piece piece) {
  for (Side& side : piece.sides) {
    for (u32 axis = 0; axis < piece.sizes.size(); ++axis) side.strides[axis] *= piece.sizes[axis] > 1 ? 1 : 0;
  }
  if (piece.copies()) widen_copy(piece);
  Launch launch{shader_for(piece), {}, 0};
  Parameters& numbers = launch.parameters;
  numbers.items = static_cast<u32>(items_of(piece));
  numbers.rank = piece.rank;
  numbers.depth = static_cast<u32>(piece.sizes[kDepthAxis]);
  numbers.position = piece.sides[kPosition].at;
  numbers.limit = piece.limit;
  numbers.first_index = piece.first_index;
  if (piece.step != nullptr) {
    numbers.epsilon = piece.step->parameter;
    std::ranges::transform(piece.step->formula, numbers.constants.begin(), &Term::constant);
  }
  for (u32 number = 0; number < kOperands; ++number) {
    const Side& side = piece.sides[number];
    if (number != kPosition) numbers.base[number] = static_cast<u32>(side.at / size_of(side.dtype));
    numbers.deep[number] = static_cast<u32>(side.strides[kDepthAxis]);
    for (u32 back = 0; back < piece.rank; ++back)
      numbers.axes[back][number] = static_cast<u32>(side.strides[piece.rank - 1 - back]);
  }
  for (u32 back = 0; back < piece.rank; ++back)
    numbers.axes[back].back() = static_cast<u32>(piece.sizes[piece.rank - 1 - back]);
  const bool by_threads = !combines(piece.routine) || piece.routine == Routine::fold_alone;
  launch.groups = by_threads ? divide_up(numbers.items, launch.shader.threads()) : numbers.items;
  return launch;
}

}  // namespace troupe::detail::tensor
