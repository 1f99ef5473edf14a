// What computes a piece whose operands each lie in one binding: the choice of a shader, and its numbers.
#pragma once

#include <string>

#include <troupe/actors/tensor/tiles.hpp>
#include <troupe/actors/tensor/webgpu/piece.hpp>

namespace troupe::detail::tensor {

/// The only row of the table that fits what every adapter grants.
inline constexpr Tile kShaderTile = tile_for(Architecture::apple);

/// All that the text of a shader depends on. It has no padding, so its bytes are the key of its pipeline.
struct Shader {
  struct Operation {
    Op op;
    u8 operand;
    bool reversed;
  };

  Tile tile;
  Routine routine;
  Fold fold;
  u8 terms;
  bool is_lenient;  ///< An index past the limit is passed over.
  // Sets of operands, as bits.
  u8 present;
  u8 in_fours;  ///< It is bound as vectors of four elements.
  u8 deep;      ///< An input of a product that is read in runs along the depth.
  std::array<DType, kPosition> dtypes;
  std::array<Operation, kTerms> formula;
  std::array<u8, 3> unused;

  [[nodiscard]] u32 threads() const;
  [[nodiscard]] std::string key() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
};
static_assert(std::has_unique_object_representations_v<Shader>);

/// As `wgsl/piece.wgsl` has them.
struct Parameters {
  using Each = std::array<u32, 8>;

  u32 items;
  u32 rank;
  u32 depth;
  float epsilon;
  u64 position;
  u64 limit;
  u64 first_index;
  u64 unused;
  std::array<float, kTerms> constants;
  Each base;
  Each deep;
  std::array<Each, kDims> axes;
};

struct Launch {
  Shader shader;
  Parameters parameters;
  u32 groups;
};

/// The places of the piece's operands count from the start of their bindings.
Launch launch_for(Piece piece);

/// Its entry point is `main`. Binding `n` of group 0 is operand `n`, and 6 a word that is set for an index out of
/// range. Binding 7 has the parameters, unless they are given here.
std::string wgsl_of(const Shader& shader, const Parameters* fixed = nullptr);

}  // namespace troupe::detail::tensor
