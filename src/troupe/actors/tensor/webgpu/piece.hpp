// A box of a step's index space, with the place of each operand. A dispatch computes one.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include <troupe/actors/tensor/steps/numbers.hpp>
#include <troupe/actors/tensor/steps/step.hpp>

namespace troupe::detail::tensor {

/// The axes of a piece are a step's dimensions and then this one. For routines that follow indices it is the range of
/// those.
inline constexpr u32 kDepthAxis = kDims;
using Axes = std::array<u64, kDims + 1>;

/// An operand of a piece.
struct Side {
  enum class In : u8 { nothing, arena, scratch };

  In in = In::nothing;
  DType dtype = DType::u8;
  u64 at = 0;  ///< In bytes. For `kPosition` it is the position.
  Axes strides{};
};

struct Piece {
  Routine routine = Routine::move;
  const Step* step = nullptr;  ///< For its fold and formula. A copy of troupe's own has none.
  u32 rank = 0;
  Axes sizes{};  ///< Those past the rank are 1.
  u64 first_index = 0;
  u64 limit = 0;
  std::array<Side, kOperands> sides{};

  [[nodiscard]] bool copies() const { return copies_bits(routine); }
  /// Input 1 is then read at the indices of input 2, and its stride along the depth is for those.
  [[nodiscard]] bool has_candidates() const;
  /// Whether parts of that axis can be computed apart.
  [[nodiscard]] bool can_cut(u32 axis) const;
  [[nodiscard]] Piece part(u32 axis, u64 first, u64 count) const;
  [[nodiscard]] u64 elements() const;

  /// The bytes from an operand's first element to the end of its last, and those of its elements alone.
  [[nodiscard]] u64 reach(u32 number) const;
  [[nodiscard]] u64 bytes(u32 number) const;
};

/// Where each operand of a step lies, if it has memory.
using Places = std::array<std::optional<u64>, kPosition>;

/// A step whose sizes are resolved, as pieces that each have one depth.
std::vector<Piece> pieces_of(const Step& step, const Places& at);
/// Copies bytes within the arena.
Piece copying(u64 to, u64 from, u64 bytes);

}  // namespace troupe::detail::tensor
