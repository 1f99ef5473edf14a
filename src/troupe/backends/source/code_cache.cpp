#include <troupe/backends/source/code_cache.hpp>

#include <fcntl.h>
#include <spdlog/logger.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>

#include <troupe/backends/source/digest.hpp>
#include <troupe/backends/source/read_file.hpp>
#include <troupe/core/atomic_file.hpp>
#include <troupe/core/log.hpp>
#include <troupe/core/system.hpp>

namespace troupe::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kEntrySuffix = ".pool";
constexpr std::string_view kPartialSuffix = ".pool.partial";
/// A writer takes milliseconds, so a partial file of this age is a dead one's.
constexpr std::chrono::minutes kAbandonedAfter{10};

/// Empty if the environment names none. A relative path counts as unset, as the XDG specification says.
fs::path default_folder() {
  for (const auto& [variable, below] : {std::pair{"XDG_CACHE_HOME", "troupe"}, {"HOME", ".cache/troupe"}}) {
    const char* const value = environment_variable(variable);
    if (value != nullptr && value[0] == '/') return fs::path(value) / below;
  }
  return {};
}

/// The folder may hold other files, which are left alone.
bool is_key_with(std::string_view suffix, const fs::path& path) {
  const std::string name = path.filename().string();
  return name.size() == kDigestLetters + suffix.size() && name.ends_with(suffix) &&
         name.find_first_not_of("0123456789abcdef") == kDigestLetters;
}

}  // namespace

CodeCache::CodeCache(const CacheOptions& options)
    : folder_(options.folder.empty() ? default_folder() : options.folder), limit_(options.limit) {
  if (!folder_.empty() || limit_ == 0) return;
  logger()->warn("compiled code is not cached, since neither XDG_CACHE_HOME nor HOME is set");
  limit_ = 0;
}

fs::path CodeCache::path_of(const std::string& key) const { return folder_ / (key + std::string(kEntrySuffix)); }

std::optional<std::string> CodeCache::find(const std::string& key) const {
  const fs::path path = path_of(key);
  if (std::error_code error; limit_ == 0 || !fs::exists(path, error)) return std::nullopt;
  try {
    const std::string entry = read_file(path, limit_);
    std::string code = entry.substr(std::min(entry.size(), kDigestLetters));
    if (entry.starts_with(digest_of({key, code}))) {
      utimensat(AT_FDCWD, path.c_str(), nullptr, 0);  // A cache that is only readable still serves.
      return code;
    }
    logger()->warn("{} is damaged, so its pool is compiled again", path.string());
  } catch (const std::runtime_error& error) {
    logger()->warn("a cached pool is compiled again: {}", error.what());
  }
  return std::nullopt;
}

void CodeCache::keep(const std::string& key, std::string_view code) const try {
  if (limit_ == 0) return;
  if (kDigestLetters + code.size() > limit_) {
    logger()->warn("compiled code of {} bytes is not cached, since the cache's limit is {}", code.size(), limit_);
    return;
  }
  if (fs::create_directories(folder_)) fs::permissions(folder_, fs::perms::owner_all);
  const std::string digest = digest_of({key, code});
  // Whoever has the lock is writing the same entry, and may have been stopped.
  AtomicFile file(path_of(key), [] { return true; });
  file.write(std::as_bytes(std::span(digest)));
  file.write(std::as_bytes(std::span(code)));
  file.commit();
  trim(path_of(key));
} catch (const std::runtime_error& error) {
  logger()->warn("compiled code is not cached: {}", error.what());
}

/// Other processes add and remove files meanwhile. Each trims after it adds, so the last to do so sees them all.
void CodeCache::trim(const fs::path& newest) const {
  struct Entry {
    fs::file_time_type used;
    std::uintmax_t bytes;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::uintmax_t total = 0;
  std::error_code gone;
  for (const fs::path& path : fs::directory_iterator(folder_)) {
    const fs::file_time_type used = fs::last_write_time(path, gone);
    if (gone) continue;
    if (is_key_with(kPartialSuffix, path) && used < fs::file_time_type::clock::now() - kAbandonedAfter) {
      fs::remove(path, gone);
    } else if (const std::uintmax_t bytes = fs::file_size(path, gone); !gone && is_key_with(kEntrySuffix, path)) {
      entries.push_back({path == newest ? fs::file_time_type::max() : used, bytes, path});
      total += bytes;
    }
  }
  std::ranges::sort(entries, {}, &Entry::used);
  for (const Entry& entry : entries) {
    if (total <= limit_) break;
    fs::remove(entry.path, gone);
    total -= entry.bytes;
  }
}

}  // namespace troupe::detail
