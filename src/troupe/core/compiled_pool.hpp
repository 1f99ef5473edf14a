// The code of a pool that was compiled at run time.
#pragma once

#include <string>
#include <utility>

#include <troupe/core/pool_image.hpp>
#include <troupe/kernels/slot.hpp>

namespace troupe {
namespace detail {

struct Compiled {
  PoolImage image;
  std::string backend;
  std::string model;  ///< The name of the device that it is for.
  bool cached;
};

}  // namespace detail

/// What `troupe::compile` returns and `Runtime::start` takes. It is cheap to copy, and need not outlive its pools.
template <class P>
class CompiledPool {
 public:
  /// True if the code came from the cache.
  [[nodiscard]] bool cached() const { return inner_.cached; }

 private:
  friend detail::Access;
  explicit CompiledPool(detail::Compiled compiled) : inner_(std::move(compiled)) {}

  detail::Compiled inner_;
};

}  // namespace troupe
