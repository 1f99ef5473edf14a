// Where pools run on the host beside a GPU that computes on copies of buffers: telling the keeper of those copies what
// the host does. Other back ends have no mirror.
#pragma once

#include <troupe/kernels/world.hpp>

namespace troupe::detail {

#ifdef __CUDA_ARCH__

template <class Work>
TROUPE_INLINE void with_mirror(const World& /*world*/, Work /*work*/) {}

#else

/// Offsets are the arena's. Any thread may call it, for a buffer that it has pinned or owns. Only `fetch`, `discard`
/// and `send` may wait for the GPU.
class Mirror {
 public:
  virtual ~Mirror() = default;

  /// Brings the host's bytes up to date.
  virtual Error fetch(u64 offset, u64 bytes) = 0;
  /// Instead of that, for one who will write all of them.
  virtual void discard(u64 offset, u64 bytes) = 0;
  /// The host writes between these two.
  virtual void begin_writing(u64 offset, u64 bytes) = 0;
  virtual void end_writing(u64 offset, u64 bytes) = 0;
  /// Moves the bytes to the GPU, and frees the host's memory for them.
  virtual Error send(u64 offset, u64 bytes) = 0;
  /// Before the memory of a buffer with no pins is reused.
  virtual void forget(u64 offset, u64 bytes) = 0;
};

/// `work` must be a generic lambda, since a GPU's compiler knows no `Mirror`.
template <class Work>
inline void with_mirror(const World& world, Work work) {
  if (world.mirror != nullptr) [[unlikely]]
    work(*world.mirror);
}

#endif

}  // namespace troupe::detail
