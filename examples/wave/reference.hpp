// The same wave as a plain loop, to check the actors against.
#pragma once

#include <span>
#include <vector>

#include "stencil.hpp"

namespace wave {

/// Takes the field one step on.
void step(Cube cube, std::vector<Cell>& cells);

/// The largest difference between two fields, over the largest value in the second. It is infinite if one is not a
/// number.
double relative_error(std::span<const Cell> found, std::span<const Cell> expected);

/// Fields may differ by this much: a GPU fuses multiplications and additions that the CPU rounds apart.
inline constexpr double kTolerance = 1e-4;

}  // namespace wave
