// The compiled forms of a pool.
#pragma once

#include <span>
#include <vector>

#include <troupe/kernels/base.hpp>

namespace troupe::detail {

struct Lease;
struct TypeInfo;

struct PoolImage {
  const char* name;
  /// Runs one block's part of a lease on the calling thread.
  void (*serve)(const Lease& lease, u32 block);
  /// A fatbin with the kernel `troupe_pool`; empty in a build without CUDA.
  std::span<const unsigned char> fatbin;
  std::vector<TypeInfo> (*describe)() = nullptr;
};

/// Defined in the file that `troupe_add_pool` generates. If the linker misses it, the pool is not in CMakeLists.txt.
template <class P>
const PoolImage& image_from_troupe_add_pool();

}  // namespace troupe::detail
