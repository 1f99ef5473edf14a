// Computes pieces on the GPU, across the arena's segments.
//
// A piece is cut where an operand leaves its segment. If that is along an axis which cannot be cut, such as the depth
// of a product, the operand goes through scratch memory. That copy is itself a piece, and can be cut anywhere.
#pragma once

#include <troupe/actors/tensor/webgpu/piece.hpp>
#include <troupe/backends/webgpu/annex.hpp>

namespace troupe::detail::tensor {

/// For the holder of the annex's turn. It throws as that does.
class Cutter {
 public:
  explicit Cutter(webgpu::Annex& annex) : annex_(annex) {}

  /// Before any part of a piece: gives the GPU its inputs, and leaves its result to the GPU.
  void prepare(const Piece& piece);
  void compute(const Piece& whole);

 private:
  struct Cut {
    u32 axis;
    u64 first_part;
  };

  [[nodiscard]] bool needs_scratch(const Piece& piece, u32 number) const;
  [[nodiscard]] std::optional<Cut> cut_for(const Piece& piece, u32 number) const;
  void compute_through_scratch(const Piece& piece);
  void dispatch(Piece piece);

  webgpu::Annex& annex_;
  u32 scratch_ = 0;  ///< The binding whose scratch memory a copy of troupe's own uses.
};

}  // namespace troupe::detail::tensor
