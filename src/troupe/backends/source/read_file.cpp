#include <troupe/backends/source/read_file.hpp>

#include <cerrno>
#include <fstream>

#include <troupe/core/error.hpp>

namespace troupe::detail {

std::string read_file(const std::filesystem::path& path, std::size_t limit) {
  const auto refuse = [&](const std::string& why) { fail(Error::file_error, "reading " + path.string() + ": " + why); };
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) refuse(error == std::errc::not_supported ? "it is not a regular file" : error.message());
  if (size > limit) refuse("it has " + std::to_string(size) + " bytes, and the limit is " + std::to_string(limit));

  std::ifstream file(path, std::ios::binary);
  if (!file) refuse(std::generic_category().message(errno));
  std::string bytes(size, '\0');
  if (!file.read(bytes.data(), static_cast<std::streamsize>(size))) refuse("it ends early");
  return bytes;
}

}  // namespace troupe::detail
