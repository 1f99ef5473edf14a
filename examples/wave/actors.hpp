// The wave's pool.
#pragma once

#include "tile.hpp"
#include "volume.hpp"

namespace wave {

using Waves = troupe::Pool<Tile, Volume>;

}  // namespace wave
