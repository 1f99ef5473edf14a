#include <troupe/actors/tensor/webgpu/cutter.hpp>

#include <algorithm>
#include <numeric>

#include <troupe/actors/tensor/webgpu/shader.hpp>

namespace troupe::detail::tensor {
namespace {

/// The axes along which an operand has several elements, the one with the least stride first.
std::vector<u32> axes_of(const Piece& piece, u32 number) {
  const bool by_candidate = number == 1 && piece.has_candidates();
  const Axes& strides = piece.sides[number].strides;
  std::vector<u32> axes;
  for (u32 axis = 0; axis < strides.size(); ++axis) {
    if (piece.sizes[axis] > 1 && (strides[axis] != 0 || (by_candidate && piece.sides[2].strides[axis] != 0)))
      axes.push_back(axis);
  }
  std::ranges::sort(axes, {}, [&](u32 axis) { return std::pair(strides[axis], axis); });
  return axes;
}

Side dense_in_scratch(const Piece& piece, u32 number) {
  Side side{Side::In::scratch, piece.sides[number].dtype};
  for (u64 stride = 1; const u32 axis : axes_of(piece, number)) {
    side.strides[axis] = stride;
    stride *= piece.sizes[axis];
  }
  return side;
}

/// The copy of an operand between the arena and scratch memory. Candidates' values are gathered.
Piece copy_of(const Piece& piece, u32 number) {
  const std::vector<u32> axes = axes_of(piece, number);
  Piece copy{.rank = std::max(static_cast<u32>(axes.size()), 1U)};
  copy.sizes.fill(1);
  const auto along_axes = [&](Side side) {
    const Axes strides = std::exchange(side.strides, {});
    for (u32 i = 0; i < axes.size(); ++i) side.strides[axes.size() - 1 - i] = strides[axes[i]];
    return side;
  };
  for (u32 i = 0; i < axes.size(); ++i) copy.sizes[axes.size() - 1 - i] = piece.sizes[axes[i]];
  Side own = piece.sides[number];
  u64 deep = 0;
  if (number == 1 && piece.has_candidates()) {
    deep = std::exchange(own.strides[kDepthAxis], 0);
    copy.routine = Routine::gather;
    copy.sizes[kDepthAxis] = copy.limit = piece.limit;
    copy.sides[2] = along_axes(piece.sides[2]);
  }
  copy.sides[kResult] = along_axes(dense_in_scratch(piece, number));
  copy.sides[1] = along_axes(own);
  copy.sides[1].strides[kDepthAxis] = deep;
  if (number == kResult) std::swap(copy.sides[kResult], copy.sides[1]);
  return copy;
}

}  // namespace

void Cutter::prepare(const Piece& piece) {
  const bool fills = piece.routine != Routine::mark && piece.bytes(kResult) == piece.reach(kResult);
  for (u32 number = fills ? 1 : kResult; number < kPosition; ++number) {
    if (piece.sides[number].in == Side::In::arena) annex_.supply(piece.sides[number].at, piece.reach(number));
  }
  if (piece.sides[kResult].in == Side::In::arena) annex_.cede(piece.sides[kResult].at, piece.reach(kResult));
}

bool Cutter::needs_scratch(const Piece& piece, u32 number) const {
  const u64 segment = annex_.segments.bytes();
  return piece.sides[number].in == Side::In::arena &&
         (piece.sides[number].at % segment + piece.reach(number) > segment || (number == 1 && piece.has_candidates()));
}

std::optional<Cutter::Cut> Cutter::cut_for(const Piece& piece, u32 number) const {
  if (!needs_scratch(piece, number)) return std::nullopt;
  std::vector<u32> axes = axes_of(piece, number);
  if (!axes.empty() && piece.can_cut(axes.back()) && (number != 1 || !piece.has_candidates())) {
    const u32 axis = axes.back();
    const Side& side = piece.sides[number];
    const u64 room = annex_.segments.bytes() - side.at % annex_.segments.bytes();
    const u64 slice = piece.part(axis, 0, 1).reach(number);
    const u64 pitch = side.strides[axis] * size_of(side.dtype);
    // Where slices overlap, many would cross the same boundary.
    if (slice <= pitch || piece.copies()) return Cut{axis, slice > room ? 1 : (room - slice) / pitch + 1};
  }
  if (piece.bytes(number) <= annex_.segments.scratch_bytes()) return std::nullopt;
  // Scratch memory holds the longest chunk or row, so an axis is left.
  std::erase_if(axes, [&](u32 axis) { return !piece.can_cut(axis); });
  const u32 longest = std::ranges::max(axes, {}, [&](u32 axis) { return piece.sizes[axis]; });
  return Cut{longest, std::bit_ceil(piece.sizes[longest]) / 2};
}

void Cutter::compute(const Piece& whole) {
  for (std::vector<Piece> left{whole}; !left.empty();) {
    const Piece piece = left.back();
    left.pop_back();
    std::optional<Cut> cut;
    for (u32 number = 0; number < kPosition && !cut; ++number) cut = cut_for(piece, number);
    if (!cut) {
      compute_through_scratch(piece);
      continue;
    }
    left.push_back(piece.part(cut->axis, cut->first_part, piece.sizes[cut->axis] - cut->first_part));
    left.push_back(piece.part(cut->axis, 0, cut->first_part));
  }
}

void Cutter::compute_through_scratch(const Piece& piece) {
  const auto copy = [&](u32 number) {
    scratch_ = number;
    compute(copy_of(piece, number));
  };
  Piece direct = piece;
  for (u32 number = 0; number < kPosition; ++number) {
    if (!needs_scratch(piece, number)) continue;
    if (number != kResult) copy(number);
    direct.sides[number] = dense_in_scratch(piece, number);
  }
  dispatch(direct);
  if (needs_scratch(piece, kResult)) copy(kResult);
}

void Cutter::dispatch(Piece piece) {
  webgpu::Dispatch work{};
  for (u32 number = 0; number < kPosition; ++number) {
    Side& side = piece.sides[number];
    if (side.in == Side::In::nothing) continue;
    work.bytes += std::min(piece.bytes(number), piece.reach(number));
    work.buffers[number] = side.in == Side::In::arena
                               ? annex_.segments.at(side.at)
                               : annex_.segments.scratch(piece.step != nullptr ? number : scratch_);
    side.at %= annex_.segments.bytes();
  }
  const Launch launch = launch_for(piece);
  work.pipeline = annex_.pipelines.find(launch.shader.key(), [&] { return wgsl_of(launch.shader); });
  work.groups = launch.groups;
  annex_.queue.add(std::move(work), std::as_bytes(std::span(&launch.parameters, 1)));
}

}  // namespace troupe::detail::tensor
