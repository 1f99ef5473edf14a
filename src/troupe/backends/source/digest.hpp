// SHA-256 of a list of texts.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace troupe::detail {

inline constexpr std::size_t kDigestLetters = 64;

/// In hexadecimal. Each field goes in as its length in decimal, a colon and its bytes, so no two lists read alike.
std::string digest_of(const std::vector<std::string_view>& fields);

}  // namespace troupe::detail
