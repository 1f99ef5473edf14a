#include "picture.hpp"

#include <png.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <vector>

namespace wave {

void write_slice(const std::string& path, Cube cube, std::span<const Cell> cells, int z) {
  const auto plane = cells.subspan(cube.index({0, 0, z}), cube.index({0, 0, 1}));
  float largest = std::numeric_limits<float>::min();
  for (const Cell cell : plane) largest = std::max(largest, std::abs(cell.now));

  const int zoom = std::max(1, 512 / cube.side);
  const int side = zoom * cube.side;
  std::vector<std::array<png_byte, 3>> pixels;
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      const float value = plane[cube.index({x / zoom, y / zoom, 0})].now / largest;
      const auto fade = [&](float to) { return static_cast<png_byte>(255 + (to - 255) * std::sqrt(std::abs(value))); };
      pixels.push_back({fade(value > 0 ? 180 : 30), fade(value > 0 ? 25 : 90), fade(value > 0 ? 40 : 170)});
    }
  }

  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = image.height = side;
  image.format = PNG_FORMAT_RGB;
  if (png_image_write_to_file(&image, path.c_str(), 0, pixels.data(), 0, nullptr) == 0) {
    throw std::runtime_error("cannot write " + path + ": " + image.message);
  }
}

}  // namespace wave
