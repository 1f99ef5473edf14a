// Stand-ins for the standard headers, of which NVRTC has none.
#pragma once

#include <troupe/backends/source/compiler.hpp>

namespace troupe::detail::cuda {

/// Each makes libcu++'s version of the header visible in `std`.
const std::vector<SourceFile>& standard_headers();

}  // namespace troupe::detail::cuda
