// The source of one tiled kernel, to compile at run time.
#pragma once

#include <troupe/actors/tensor/expr.hpp>
#include <troupe/actors/tensor/tiled_kernel.hpp>
#include <troupe/actors/tensor/tiles.hpp>
#include <troupe/backends/compile.hpp>

namespace troupe {

/// The actor that the source defines.
struct TiledKernel {
  using Accepts = Messages<RunKernel>;

  /// Fails with `wrong_shape` if a view has the wrong size. It does all its tiles in one turn, however long that takes.
  Error on(const RunKernel& run, GridTeam& team) const;
};

using TiledKernelPool = Pool<TiledKernel>;

/// The source of a `TiledKernelPool` that computes the expression with that architecture's tile, for
/// `troupe::compile`. For `Architecture::apple` the text is a shader in WGSL instead. Throws as `Compute::record` does,
/// and `invalid_argument` unless the expression is over those inputs alone, has fixed shapes, and fuses into one step.
[[nodiscard]] Source kernel_source(const std::vector<Expr>& inputs, const Expr& output, Architecture architecture);

}  // namespace troupe
