// The one table of the tiles in which large matrix products are computed.
#pragma once

#include <troupe/kernels/base.hpp>

namespace troupe {

/// A family of GPUs.
enum class Architecture : std::uint8_t { ampere, hopper, blackwell, apple };

/// A block computes `rows` by `columns` of the result at a time, and takes `depth` of the inner dimension in a stage.
struct Tile {
  std::uint32_t rows;
  std::uint32_t columns;
  std::uint32_t depth;
  std::uint32_t stages;        ///< How many it keeps in shared memory at once.
  std::uint32_t shared_bytes;  ///< The shared memory of one processor, in which those must fit.
};

/// A later release may tune these anew.
TROUPE_INLINE constexpr Tile tile_for(Architecture architecture) {
  switch (architecture) {
    case Architecture::ampere: return {128, 128, 32, 2, 164 << 10};
    case Architecture::hopper: return {128, 256, 64, 3, 228 << 10};
    case Architecture::blackwell: return {128, 128, 64, 3, 228 << 10};
    case Architecture::apple: return {64, 64, 32, 2, 32 << 10};
  }
  return {};
}

}  // namespace troupe
