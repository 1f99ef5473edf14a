// Gets the arena of a frozen runtime into an image. Where there is room under the ceiling it first copies within the
// device, which is far quicker than the link, and the runtime can go on while that copy is fetched.
#pragma once

#include <troupe/core/arena.hpp>
#include <troupe/core/checkpoint/image.hpp>

namespace troupe::detail {

class Snapshot {
 public:
  Snapshot(Arena& arena, Image& image) : arena_(arena), image_(image) {}

  /// Call it while the runtime is frozen,
  void take();
  /// and this afterwards. The image is then complete, and the room is free again.
  void fetch();

 private:
  [[nodiscard]] PageRun find_room(const std::vector<PageRun>& taken, u64 budget) const;

  Arena& arena_;
  Image& image_;
  std::vector<ByteRun> pieces_;
  PageRun room_{};
};

}  // namespace troupe::detail
