// Compares the program's view of a pool with what was compiled.
#pragma once

#include <string_view>

namespace troupe::detail {

/// Takes each side's `interface_text`. Throws `interface_mismatch`, with the first difference.
void check_agreement(std::string_view pool, std::string_view program, std::string_view source);

}  // namespace troupe::detail
