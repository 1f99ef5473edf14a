// Reads a source and all that it includes, once, so that what is hashed is what is compiled.
#pragma once

#include <troupe/backends/compile.hpp>
#include <troupe/backends/source/compiler.hpp>

namespace troupe::detail {

/// Of a source together with the application's headers.
inline constexpr std::size_t kMaxSourceBytes = std::size_t{16} << 20;

/// Each file gets a name of its own, by which the others include it, and a `#line` with its path. A header that is
/// nowhere is left for the compiler to miss. Throws `file_error` or `invalid_argument`.
Unit gather(const Source& source, const Compiler& compiler);

}  // namespace troupe::detail
