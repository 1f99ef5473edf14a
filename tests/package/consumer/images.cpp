// Succeeds if each pool has an image of its own, with a fatbin or without as the argument says.
#include <string_view>

#include <troupe/core/pool_image.hpp>
#include <troupe/core/version.hpp>

#include "counters.hpp"

int main(int argc, char** argv) {
  const auto& up = troupe::detail::image_from_troupe_add_pool<counters::Up>();
  const auto& down = troupe::detail::image_from_troupe_add_pool<counters::Down>();
  if (argc != 2 || troupe::version().empty()) return 1;
  if (std::string_view(up.name) != "counters::Up" || std::string_view(down.name) != "counters::Down") return 2;
  if (std::string_view(argv[1]) == "cpu-only") return up.fatbin.empty() && down.fatbin.empty() ? 0 : 3;
  return !up.fatbin.empty() && !down.fatbin.empty() && up.fatbin.data() != down.fatbin.data() ? 0 : 4;
}
