// A block advances one tile of the field by several steps. It reads a halo as deep as the number of steps, and works
// out again what the neighbours do there, so that tiles need to hear from each other only once a round.
#pragma once

#include <algorithm>
#include <array>
#include <troupe/actor.hpp>

// Only an array whose every index is a constant can stay in a GPU's registers.
#ifdef __CUDA_ARCH__
#define WAVE_UNROLLED _Pragma("unroll")
#else
#define WAVE_UNROLLED
#endif

namespace wave {

inline constexpr int kRound = 4;  ///< Steps.

struct Point {
  int x;
  int y;
  int z;
};

/// The displacement at this step and at the last.
struct alignas(8) Cell {
  float now;
  float before;
};

/// The wave equation at a Courant number of one half. `around` is the sum of the six neighbours.
TROUPE_FN inline float next_value(float now, float before, float around) {
  return 0.25F * around + (0.5F * now - before);
}

/// A cube of cells, with x running fastest. Beyond its walls the displacement is zero.
struct Cube {
  static constexpr int kTileX = 64;
  static constexpr int kTileY = 8;
  static constexpr int kTileZ = 4;

  int side;

  [[nodiscard]] TROUPE_FN int cells() const { return side * side * side; }
  [[nodiscard]] TROUPE_FN int index(Point at) const { return (at.z * side + at.y) * side + at.x; }
  [[nodiscard]] TROUPE_FN bool spans(int at) const { return at >= 0 && at < side; }
  [[nodiscard]] TROUPE_FN bool holds(Point at) const { return spans(at.x) && spans(at.y) && spans(at.z); }

  [[nodiscard]] TROUPE_FN int across(int tile) const { return (side + tile - 1) / tile; }
  [[nodiscard]] TROUPE_FN int tiles() const { return across(kTileX) * across(kTileY) * across(kTileZ); }
  [[nodiscard]] TROUPE_FN int tile_of(Point at) const {
    return (at.z / kTileZ * across(kTileY) + at.y / kTileY) * across(kTileX) + at.x / kTileX;
  }
  [[nodiscard]] TROUPE_FN Point corner_of(int tile) const {
    const int row = tile / across(kTileX);
    return {tile % across(kTileX) * kTileX, row % across(kTileY) * kTileY, row / across(kTileY) * kTileZ};
  }
};

// The tile with its halo. A thread keeps two neighbouring columns along z in its registers: a pair.
inline constexpr int kWidth = Cube::kTileX + 2 * kRound;
inline constexpr int kHeight = Cube::kTileY + 2 * kRound;
inline constexpr int kDepth = Cube::kTileZ + 2 * kRound;
inline constexpr int kPairs = kWidth * kHeight / 2;

/// Where the threads show each other their columns. At the halo's rim they read anything, and the results are unused.
struct Planes {
  std::array<float, 2 * kDepth * 2 * kPairs + 2 * kWidth> values;

  TROUPE_FN float& at(int step, int z, int column, int pair) {
    return values[kWidth + ((step % 2 * kDepth + z) * 2 + column) * kPairs + pair];
  }
};

template <class Block>
class Stencil {
 public:
  TROUPE_FN Stencil(const Block& block, Planes& planes, Cube cube, Point corner)
      : block_(block), planes_(planes), cube_(cube), origin_{corner.x - kRound, corner.y - kRound, corner.z - kRound} {}

  /// All the block's threads call it, and it ends with a barrier.
  TROUPE_FN void advance(const Cell* from, Cell* to) {
    const int plane = cube_.side * cube_.side;
    each_column(kRound, [&](int pair, int which, Pair& mine) {
      Column& column = mine[which];
      const Point at{pair % kWidth, pair / kWidth * 2 + which, 0};
      const Point foot{origin_.x + at.x, origin_.y + at.y, origin_.z};
      column.foot = cube_.index(foot);
      column.inside = cube_.spans(foot.x) && cube_.spans(foot.y) ? layers(-foot.z, cube_.side - foot.z) : 0;
      column.distance = beyond(at.x, Cube::kTileX) + beyond(at.y, Cube::kTileY);
      // The halo's corners are too far away to matter within a round.
      const unsigned needed =
          column.distance > kRound ? 0 : column.inside & layers(column.distance, kDepth - column.distance);
      each_layer<0>([&](int z) {
        const Cell cell = (needed >> z & 1) != 0 ? from[column.foot + z * plane] : Cell{};
        column.values[0][z] = cell.now;
        column.values[1][z] = cell.before;
      });
    });
    step<0>();
    each_column(0, [&](int /*pair*/, int which, const Pair& mine) {
      const Column& column = mine[which];
      const unsigned own = column.distance == 0 ? column.inside : 0;
      each_layer<kRound>([&](int z) {
        if ((own >> z & 1) != 0)
          to[column.foot + z * plane] = {column.values[kRound % 2][z], column.values[1 - kRound % 2][z]};
      });
    });
    block_.sync();
  }

 private:
  struct Column {
    std::array<std::array<float, kDepth>, 2> values;  // By the step's parity.
    int foot;                                         // The index of its lowest cell, which may lie outside the cube.
    unsigned inside;                                  // A bit for each cell that lies within.
    int distance;                                     // From the tile, along x and y together.
  };
  using Pair = std::array<Column, 2>;
  static constexpr int kThreads = Block::size();
  static constexpr int kPairsEach = (kPairs + kThreads - 1) / kThreads;

  TROUPE_FN static int beyond(int at, int tile) { return std::max(0, std::max(kRound - at, at - kRound - tile + 1)); }
  /// The bits from `first` up to `end`.
  TROUPE_FN static unsigned layers(int first, int end) {
    return (1U << std::min(end, +kDepth)) - (1U << std::max(first, 0));
  }

  /// Visits this thread's columns whose pairs are within `reach` of the tile along y.
  template <class Visit>
  TROUPE_FN void each_column(int reach, Visit visit) {
    WAVE_UNROLLED
    for (int i = 0; i < kPairsEach; ++i) {
      const int pair = static_cast<int>(block_.rank()) + i * kThreads;
      if (pair < (kRound - reach) / 2 * kWidth || pair >= (kRound + Cube::kTileY + reach + 1) / 2 * kWidth) continue;
      visit(pair, 0, pairs_[i]);
      visit(pair, 1, pairs_[i]);
    }
  }

  template <int kMargin, class Visit>
  TROUPE_FN static void each_layer(Visit visit) {
    WAVE_UNROLLED
    for (int z = kMargin; z < kDepth - kMargin; ++z) visit(z);
  }

  /// Each step leaves one layer less of the halo right.
  template <int kStep>
  TROUPE_FN void step() {
    each_column(kRound - kStep, [&](int pair, int which, const Pair& mine) {
      each_layer<kStep + 1>([&](int z) { planes_.at(kStep, z, which, pair) = mine[which].values[kStep % 2][z]; });
    });
    block_.sync();
    each_column(kRound - kStep - 1, [&](int pair, int which, Pair& mine) {
      const auto& now = mine[which].values[kStep % 2];
      auto& other = mine[which].values[1 - kStep % 2];
      each_layer<kStep + 1>([&](int z) {
        const float along_x = planes_.at(kStep, z, which, pair - 1) + planes_.at(kStep, z, which, pair + 1);
        const float along_y =
            mine[1 - which].values[kStep % 2][z] + planes_.at(kStep, z, 1 - which, pair + (2 * which - 1) * kWidth);
        const float next = next_value(now[z], other[z], along_x + along_y + (now[z - 1] + now[z + 1]));
        other[z] = (mine[which].inside >> z & 1) != 0 ? next : 0;
      });
    });
    if constexpr (kStep + 1 < kRound) step<kStep + 1>();
  }

  const Block& block_;
  Planes& planes_;
  Cube cube_;
  Point origin_;
  std::array<Pair, kPairsEach> pairs_{};
};

}  // namespace wave
