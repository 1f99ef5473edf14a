// Reads a whole file of bounded size.
#pragma once

#include <filesystem>
#include <string>

namespace troupe::detail {

/// Throws `file_error`, and before it reads anything if the file is not a regular one or has more than `limit` bytes.
std::string read_file(const std::filesystem::path& path, std::size_t limit);

}  // namespace troupe::detail
