#include <troupe/core/atomic_file.hpp>

#include <fcntl.h>
#include <spdlog/fmt/fmt.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

#include <troupe/core/error.hpp>
#include <troupe/core/system.hpp>

namespace troupe::detail {

void AtomicFile::require(bool succeeded, const char* step) const {
  if (succeeded) return;
  const int cause = errno;
  fail(cause == ENOSPC || cause == EDQUOT ? Error::disk_full : Error::file_error,
       fmt::format("{} {}: {}", step, path_.string(), std::generic_category().message(cause)));
}

AtomicFile::AtomicFile(const std::filesystem::path& path, const GiveUp& give_up, Readers readers) {
  // Through a symbolic link, it is the file that is replaced and not the link.
  std::error_code error;
  path_ = std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  if (error || !path_.has_filename()) fail(Error::file_error, fmt::format("'{}' cannot name a file", path.string()));
  const auto status = std::filesystem::status(path_, error);
  if (exists(status) && !is_regular_file(status)) {
    fail(Error::file_error, fmt::format("{} is not a regular file", path_.string()));
  }
  partial_ = path_.string() + ".partial";
  while (!lock_partial(give_up, exists(status) ? Readers::owner : readers)) {
  }
}

/// False if the writer that it waited for has renamed or removed the file.
bool AtomicFile::lock_partial(const GiveUp& give_up, Readers readers) {
  const mode_t mode = readers == Readers::owner ? 0600 : 0666;
  file_ = Descriptor(open(partial_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, mode));
  require(file_.get() >= 0, "creating");
  while (uninterrupted([&] { return flock(file_.get(), give_up ? LOCK_EX | LOCK_NB : LOCK_EX); }) != 0) {
    require(errno == EWOULDBLOCK && !give_up(), "locking");
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  struct stat locked{};
  struct stat named{};
  require(fstat(file_.get(), &locked) == 0, "creating");
  if (stat(partial_.c_str(), &named) != 0 || named.st_ino != locked.st_ino) return false;
  require(ftruncate(file_.get(), 0) == 0, "creating");
  return true;
}

AtomicFile::~AtomicFile() {
  if (!committed_) unlink(partial_.c_str());
}

void AtomicFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = uninterrupted([&] { return ::write(file_.get(), bytes.data(), bytes.size()); });
    require(written >= 0, "writing");
    bytes = bytes.subspan(static_cast<std::size_t>(written));
  }
}

void AtomicFile::commit() {
  if (struct stat old{}; stat(path_.c_str(), &old) == 0)
    require(fchmod(file_.get(), old.st_mode | S_IWUSR) == 0, "writing");
  const Descriptor folder(open(path_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  require(folder.get() >= 0, "opening the folder of");
  require(fsync(file_.get()) == 0, "writing");
  require(rename(partial_.c_str(), path_.c_str()) == 0, "replacing");
  committed_ = true;
  require(fsync(folder.get()) == 0, "syncing the folder of");
}

}  // namespace troupe::detail
