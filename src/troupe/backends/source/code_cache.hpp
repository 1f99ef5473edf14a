// Compiled code on disk, shared by processes.
#pragma once

#include <optional>

#include <troupe/backends/compile.hpp>

namespace troupe::detail {

/// An entry is the file KEY.pool: a digest of the key and the code, and then the code. It appears whole, by a rename,
/// so readers take no lock. Its time of modification is that of its last use. What fails is logged, and never thrown.
class CodeCache {
 public:
  explicit CodeCache(const CacheOptions& options);

  /// Nothing if the entry is missing or damaged. A key is a digest.
  [[nodiscard]] std::optional<std::string> find(const std::string& key) const;
  /// Also removes the oldest entries that are over the limit.
  void keep(const std::string& key, std::string_view code) const;

 private:
  [[nodiscard]] std::filesystem::path path_of(const std::string& key) const;
  void trim(const std::filesystem::path& newest) const;

  std::filesystem::path folder_;
  std::size_t limit_;
};

}  // namespace troupe::detail
