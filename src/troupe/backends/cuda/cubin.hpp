// Reads compiled code without a GPU. A cubin is an ELF file.
#pragma once

#include <string_view>

namespace troupe::detail::cuda {

/// The bytes that the variable with that name starts with; none if all are zero. Throws `compile_error` if it is
/// absent.
std::string_view initial_value(std::string_view cubin, std::string_view variable);

}  // namespace troupe::detail::cuda
