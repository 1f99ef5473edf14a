// The compiled forms of a pool.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include <troupe/kernels/base.hpp>

namespace troupe::detail {

struct Lease;
struct TypeInfo;

struct PoolImage {
  const char* name;
  /// Runs one block's part of a lease on the calling thread. Null for a pool from source.
  void (*serve)(const Lease& lease, u32 block);
  /// A fatbin or cubin with the kernel `troupe_pool`; empty in a build without CUDA.
  std::span<const unsigned char> fatbin;
  std::vector<TypeInfo> (*describe)() = nullptr;
  /// Keeps the name and the code alive, unless they are part of the program.
  std::shared_ptr<const void> owner{};
};

/// Defined in the file that `troupe_add_pool` generates. If the linker misses it, the pool is not in CMakeLists.txt.
template <class P>
const PoolImage& image_from_troupe_add_pool();

}  // namespace troupe::detail
