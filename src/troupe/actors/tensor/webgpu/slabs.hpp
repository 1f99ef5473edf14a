// The tiles of a step on WebGPU. They bound the work of a turn, and each is a box.
#pragma once

#include <troupe/actors/tensor/steps/job.hpp>
#include <troupe/actors/tensor/webgpu/shader.hpp>

namespace troupe::detail::tensor {

class Slabs {
 public:
  /// A unit of work is two elements, or 256 multiplications.
  static constexpr u64 kWork = u64{1} << 25;

  /// On a slow adapter each unit counts `weight` times.
  Slabs(std::vector<Piece> pieces, u64 weight) : pieces_(std::move(pieces)) {
    for (const Piece& piece : pieces_) {
      const u64 work = work_of(piece) * weight;
      Grid& grid = grids_.emplace_back();
      for (u32 axis = 0; axis < piece.rank; ++axis) {
        const u64 wanted = piece.can_cut(axis) ? divide_up(work, grid.count * kWork) : 1;
        const u64 length = divide_up(piece.sizes[axis], wanted);
        const bool is_tiled = piece.routine == Routine::product && axis + 2 >= piece.rank;
        // Whole tiles of a product, and whole fours.
        grid.lengths[axis] = length > kSide || is_tiled ? round_up(length, kSide) : length;
        grid.count *= divide_up(piece.sizes[axis], grid.lengths[axis]);
      }
      tiling_.tiles += grid.count;
      tiling_.work = std::max(tiling_.work, work / grid.count);
    }
  }

  [[nodiscard]] const std::vector<Piece>& pieces() const { return pieces_; }
  [[nodiscard]] Tiling tiling() const { return tiling_; }

  /// Calls `work` with pieces that make up those tiles.
  template <class Work>
  void each(u64 first, u64 end, Work work) const {
    for (u64 base = 0, i = 0; i < pieces_.size(); base += grids_[i++].count) {
      if (first <= base && base + grids_[i].count <= end) {
        work(pieces_[i]);
        continue;
      }
      for (u64 tile = std::max(first, base); tile < std::min(end, base + grids_[i].count); ++tile)
        work(box(pieces_[i], grids_[i], tile - base));
    }
  }

 private:
  struct Grid {
    Axes lengths{};
    u64 count = 1;
  };

  static constexpr u64 kSide = kShaderTile.rows;

  /// A workgroup takes as long over a small tile or a short row as over a full one.
  static u64 work_of(const Piece& piece) {
    const u64 depth = std::max<u64>(piece.sizes[kDepthAxis], 1);
    const u64 columns = piece.sizes[piece.rank - 1];
    const u64 rows = piece.elements() / columns;
    if (piece.routine == Routine::product) {
      const u64 height = piece.sizes[piece.rank - 2];
      return rows / height * round_up(height, kSide) * round_up(columns, kSide) / 256 *
             round_up<u64>(depth, kShaderTile.depth);
    }
    if (piece.routine == Routine::top) return rows * 32 * std::max(depth, kSide);
    if (is_costly_in_rows(piece.routine)) return rows * 2 * std::max(columns, kSide);
    return divide_up<u64>(piece.elements() * (piece.copies() ? 1 : depth), 2);
  }

  static Piece box(Piece piece, const Grid& grid, u64 number) {
    for (u32 axis = piece.rank; axis-- != 0;) {
      const u64 length = grid.lengths[axis];
      const u64 parts = divide_up(piece.sizes[axis], length);
      const u64 first = number % parts * length;
      piece = piece.part(axis, first, std::min(length, piece.sizes[axis] - first));
      number /= parts;
    }
    return piece;
  }

  std::vector<Piece> pieces_;
  std::vector<Grid> grids_;
  Tiling tiling_{0, 0};
};

}  // namespace troupe::detail::tensor
