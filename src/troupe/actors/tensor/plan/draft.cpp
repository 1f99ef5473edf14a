#include <troupe/actors/tensor/plan/draft.hpp>

#include <algorithm>
#include <array>

namespace troupe::detail::tensor {
namespace {

/// One dimension of a step.
struct Line {
  Dim dim;
  std::array<u64, kOperands> strides{};

  [[nodiscard]] bool takes_in(const Line& inner) const {
    for (u32 i = 0; i < kOperands; ++i) {
      if (!continues({dim, strides[i]}, {inner.dim, inner.strides[i]})) return false;
    }
    return true;
  }
  /// Whether the rows of a product along it all meet the same right input.
  [[nodiscard]] bool shares_right() const { return strides[2] == 0 && strides[kPosition] == 0; }
};

using Lines = std::vector<Line>;

void append_joined(Lines& lines, const Line& line) {
  if (line.dim == Dim{}) return;
  if (lines.empty() || !lines.back().takes_in(line)) return lines.push_back(line);
  lines.back() = {{lines.back().dim.size * line.dim.size, lines.back().dim.scale}, line.strides};
}

u32 own_dimensions(Routine routine) { return routine == Routine::product ? 2 : takes_rows(routine) ? 1 : 0; }

/// Never the batch, since the choice of a kernel, and so the bits, would then depend on who else has asked.
void gather_rows(Lines& outer, Line& rows) {
  while (!outer.empty() && outer.back().shares_right() && outer.back().dim.scale != Scale::batch) {
    Lines both{outer.back()};
    append_joined(both, rows);
    if (both.size() != 1) break;
    rows = both[0];
    outer.pop_back();
  }
  if (outer.empty() || !outer.back().shares_right()) outer.emplace_back();
}

void choose_transpose(Step& step, Lines& lines, DType dtype) {
  constexpr u64 kWorthwhile = 8;
  const auto is_long = [](const Line& line) { return line.dim.size >= kWorthwhile || line.dim.scale == Scale::length; };
  const Line& last = lines.back();
  if ((bits_of(dtype) != 16 && bits_of(dtype) != 32) || last.strides[kResult] != 1 || last.strides[1] <= 1 ||
      !is_long(last))
    return;
  const auto dense =
      std::ranges::find_if(lines, [&](const Line& line) { return line.strides[1] == 1 && is_long(line); });
  if (dense == lines.end()) return;
  std::rotate(dense, dense + 1, lines.end() - 1);
  step.routine = Routine::transpose;
}

}  // namespace

Step finish(Draft draft, const Place& result) {
  Step step = draft.step;
  draft.inputs[kResult] = result;
  Lines all(draft.dims.size());
  for (u32 d = 0; d < all.size(); ++d) {
    all[d].dim = draft.dims[d];
    for (const auto& [number, place] : draft.inputs) all[d].strides[number] = place.axes[d].stride;
  }
  if (draft.lacks_columns) all.emplace_back();
  if (draft.lacks_rows) all.emplace(all.end() - 1);

  const auto own = all.end() - own_dimensions(step.routine);
  Lines lines;
  std::for_each(all.begin(), own, [&](const Line& line) { append_joined(lines, line); });
  if (step.routine == Routine::product) gather_rows(lines, *own);
  lines.insert(lines.end(), own, all.end());
  if (lines.empty()) lines.emplace_back();
  if (step.routine == Routine::move) choose_transpose(step, lines, draft.dtype);

  step.rank = static_cast<u8>(lines.size());
  for (u32 d = 0; d < lines.size(); ++d) step.dims[d] = lines[d].dim;
  for (const auto& [number, place] : draft.inputs) {
    Operand& operand = step.operands[number];
    operand = {place.home, place.dtype, place.index, place.offset * (bits_of(place.dtype) / 8), place.depth.stride};
    for (u32 d = 0; d < lines.size(); ++d) operand.strides[d] = lines[d].strides[number];
  }
  return step;
}

}  // namespace troupe::detail::tensor
