#include "reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace wave {

void step(Cube cube, std::vector<Cell>& cells) {
  const auto value = [&](int x, int y, int z) { return cube.holds({x, y, z}) ? cells[cube.index({x, y, z})].now : 0; };
  for (int z = 0; z < cube.side; ++z) {
    for (int y = 0; y < cube.side; ++y) {
      for (int x = 0; x < cube.side; ++x) {
        const float around = (value(x - 1, y, z) + value(x + 1, y, z)) + (value(x, y - 1, z) + value(x, y + 1, z)) +
                             (value(x, y, z - 1) + value(x, y, z + 1));
        Cell& cell = cells[cube.index({x, y, z})];
        cell.before = next_value(cell.now, cell.before, around);
      }
    }
  }
  for (Cell& cell : cells) std::swap(cell.now, cell.before);
}

double relative_error(std::span<const Cell> found, std::span<const Cell> expected) {
  float worst = 0;
  float largest = std::numeric_limits<float>::min();
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const float difference = std::abs(found[i].now - expected[i].now);
    if (std::isnan(difference)) return std::numeric_limits<double>::infinity();
    worst = std::max(worst, difference);
    largest = std::max(largest, std::abs(expected[i].now));
  }
  return static_cast<double>(worst) / largest;
}

}  // namespace wave
