// The headers that NVRTC gets from troupe: its own and the toolkit's, which the build embeds, and the standard ones.
#pragma once

#include <troupe/backends/source/compiler.hpp>

namespace troupe::detail::cuda {

/// This alone unpacks them.
std::vector<SourceFile> supplied_headers();
bool is_supplied(std::string_view header);
/// Changes when any of them does.
std::string supplied_headers_digest();

}  // namespace troupe::detail::cuda
