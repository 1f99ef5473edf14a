// A picture of the field.
#pragma once

#include <span>
#include <string>

#include "stencil.hpp"

namespace wave {

/// Writes the plane at depth `z` as a PNG file: crests red and troughs blue. Throws if that fails.
void write_slice(const std::string& path, Cube cube, std::span<const Cell> cells, int z);

}  // namespace wave
