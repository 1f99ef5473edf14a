// Which release this is.
#pragma once

#include <string_view>

namespace troupe {

/// The version of the library that is linked, as "major.minor.patch". The text is static and ends in a null.
std::string_view version() noexcept;

}  // namespace troupe
