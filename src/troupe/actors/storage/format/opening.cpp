#include <troupe/actors/storage/format/opening.hpp>

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include <troupe/actors/storage/format/refusal.hpp>
#include <troupe/actors/storage/system_calls.hpp>
#include <troupe/core/system.hpp>

namespace troupe::detail::storage {
namespace {

std::filesystem::path with_ending(std::filesystem::path path, std::string_view ending) { return path += ending; }

bool is_present(const std::filesystem::path& path) { return access(path.c_str(), F_OK) == 0; }

[[noreturn]] void refuse_missing(const std::filesystem::path& path) {
  std::error_code not_a_link;
  const std::filesystem::path target = std::filesystem::read_symlink(path, not_a_link);
  if (!not_a_link) {
    const bool annexed = target.native().find("annex/objects/") != std::string::npos;
    refuse(Error::file_error, path,
           "is a link to " + quote_path(target) + ", which does not exist; " +
               (annexed ? "run `git annex get` on it"
                        : "download it again, or if it was copied or mounted from a cache, bring what it links to"));
  }
  for (const std::string_view ending : kUnfinishedEndings)
    if (const auto partial = with_ending(path, ending); is_present(partial))
      refuse(Error::file_error, path,
             "does not exist yet: " + quote_path(partial.filename()) + " is its unfinished download; let that finish");
  refuse(Error::file_error, path, "does not exist; check the path, or download it");
}

[[noreturn]] void refuse_unreadable(const std::filesystem::path& path, int cause) {
  if (cause == ENOENT) refuse_missing(path);
  std::string why = "cannot be read: " + std::generic_category().message(cause);
  if (cause == EACCES) why += "; check its permissions, and those of the folders above it";
  if (cause == EMFILE) why += "; every shard stays open during a load, so raise `ulimit -n`";
  refuse(Error::file_error, path, why);
}

void require_regular(const std::filesystem::path& path, const struct stat& status) {
  if (S_ISREG(status.st_mode)) return;
  if (S_ISDIR(status.st_mode)) refuse(Error::file_error, path, "is a folder, where a file was expected");
  const std::string kind = S_ISFIFO(status.st_mode) ? "a pipe" : S_ISSOCK(status.st_mode) ? "a socket" : "a device";
  refuse(Error::file_error, path, "is " + kind + ", where a regular file was expected; save the model to a file first");
}

std::string first_bytes(const Shard& file, u64 count) {
  std::string bytes(std::min(count, file.bytes), '\0');
  const Moved read = read_at(file.file.get(), 0, std::as_writable_bytes(std::span(bytes)), bytes.size());
  if (read.error != 0) refuse_unreadable(file.path, read.error);
  if (read.bytes < bytes.size())
    refuse(Error::file_error, file.path, "became shorter while it was read; try when nothing writes it");
  return bytes;
}

// Enough to tell what a file is, so that the wrong kind costs one small read.
std::string glimpse(const Shard& file) { return first_bytes(file, 1024); }

}  // namespace

Shard open_model_file(const std::filesystem::path& path) {
  // Merely opening a device can act on it, so look first. The flags and the second look cover a swap in between.
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) refuse_unreadable(path, errno);
  require_regular(path, status);
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
  if (!file || fstat(file.get(), &status) != 0) refuse_unreadable(path, errno);
  require_regular(path, status);
  if (fcntl(file.get(), F_SETFL, 0) != 0) refuse_unreadable(path, errno);

  // aria2 gives a file its full size and fills it out of order, so nothing in the file shows that weights are missing.
  if (const auto control = with_ending(path, ".aria2"); is_present(control))
    refuse(Error::bad_model, path,
           "seems to be an unfinished download, since " + quote_path(control.filename()) +
               " lies beside it; let aria2 finish, or remove that file if this one is whole");
  return {path, std::move(file), static_cast<u64>(status.st_size), modified_at(status)};
}

bool is_index(const Shard& file) { return file.path.extension() == ".json" && !starts_as_safetensors(glimpse(file)); }

Header read_header(const Shard& file) {
  try {
    return parse_header(first_bytes(file, end_of_header(glimpse(file), file.bytes)), file.bytes);
  } catch (const Flaw& flaw) {
    refuse(Error::bad_model, file.path, flaw.what());
  }
}

ShardIndex read_index(const Shard& file) {
  if (file.path.filename().native().find(".bin.index.") != std::string::npos)
    refuse(Error::bad_model, file.path,
           "seems to be the index of a pickled PyTorch checkpoint, where one of safetensors shards was expected; "
           "download the model's safetensors files, or convert these");
  try {
    check_start_of_index(glimpse(file), file.bytes);
    return parse_index(first_bytes(file, file.bytes));
  } catch (const Flaw& flaw) {
    refuse(Error::bad_model, file.path, flaw.what());
  }
}

}  // namespace troupe::detail::storage
