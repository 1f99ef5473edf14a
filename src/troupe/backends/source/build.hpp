// From a source to its code, by way of the cache.
#pragma once

#include <troupe/backends/compile.hpp>
#include <troupe/backends/source/compiler.hpp>

namespace troupe::detail {

struct Built {
  std::string pool;
  std::string code;
  bool cached;
};

Built build(const Compiler& compiler, const Source& source, const CacheOptions& options);

}  // namespace troupe::detail
