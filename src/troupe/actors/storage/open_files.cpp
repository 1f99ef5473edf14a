#include <troupe/actors/storage/open_files.hpp>

#include <fcntl.h>
#include <spdlog/logger.h>
#include <sys/stat.h>

#include <bitset>
#include <random>

#include <troupe/actors/storage/clerk.hpp>
#include <troupe/core/log.hpp>
#include <troupe/core/patience.hpp>

namespace troupe::detail::storage {
namespace {

std::shared_ptr<OpenFile> open_on_host(const std::filesystem::path& path, OpenMode mode) {
  const int access = mode == OpenMode::read ? O_RDONLY : O_RDWR | O_CREAT;
  // Without O_NONBLOCK, opening a pipe would wait for its other end. Files on a disk ignore it.
  Descriptor descriptor(::open(path.c_str(), access | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0666));
  struct stat status{};
  const bool opened = descriptor && fstat(descriptor.get(), &status) == 0 && lseek(descriptor.get(), 0, SEEK_CUR) >= 0;
  if (const int error = !opened ? errno : S_ISDIR(status.st_mode) ? EISDIR : 0; error != 0) {
    const std::string cause =
        error == ESPIPE ? "a pipe or a terminal has no offsets" : std::generic_category().message(error);
    fail(Error::file_error, fmt::format("opening {}: {}", path.string(), cause));
  }
  return std::make_shared<OpenFile>(OpenFile{{}, path, std::move(descriptor), {status.st_dev, status.st_ino}});
}

void enter_in(Register& open_files, const std::shared_ptr<OpenFile>& file) {
  const std::scoped_lock lock(open_files.mutex);
  const auto place = std::ranges::find(open_files.files, std::shared_ptr<OpenFile>());
  if (place == open_files.files.end()) {
    fail(Error::limit_reached, fmt::format("opening {}: {} files are open", file->path.string(), kMaxOpenFiles));
  }
  std::bitset<kMaxOpenFiles> taken;
  std::optional<u32> shared;
  for (const std::shared_ptr<OpenFile>& other : open_files.files) {
    if (other) taken.set(other->name.node);
    if (other && other->identity == file->identity) shared = other->name.node;
  }
  u32 vacant = 0;
  while (taken[vacant]) ++vacant;
  file->name = {++open_files.last_serial, static_cast<u32>(place - open_files.files.begin()), shared.value_or(vacant)};
  *place = file;
}

void strike_off(Register& open_files, const FileName& name) {
  const std::scoped_lock lock(open_files.mutex);
  open_files.files[name.opening] = nullptr;
}

}  // namespace

OpenFiles::OpenFiles(Hub& hub, Residents& residents, std::size_t cache_bytes)
    : hub_(hub), residents_(residents), cache_bytes_(cache_bytes), register_(std::make_shared<Register>()) {
  // At random, so that a `File` from another runtime or from before a checkpoint is all but sure to be stale.
  std::random_device entropy;
  register_->last_serial = std::uniform_int_distribution<u64>(1, u64{1} << 63)(entropy);
}

OpenFiles::~OpenFiles() {
  for (std::size_t i = 0; i < kMaxOpenFiles && hub_.failure() == Error::none;) {
    const std::shared_ptr<OpenFile> file = register_->files[i];
    const u64 errands = register_->errands;
    try {
      if (file) close(Access::make<File>(FileHandle{Access::inner(librarian_), file->name}));
    } catch (const Exception& error) {
      if (error.code() == Error::shut_down) {
        // Another thread's shutdown is draining, within its own deadline, and needs the clerks.
        for (Patience patience(Duration::max()); !in_handler && hub_.failure() == Error::none;) patience.wait();
        return;
      }
      const bool slow = error.code() == Error::timed_out;
      if (slow && register_->errands != errands) continue;
      logger()->warn("{}", error.what());
      if (slow) return;
    }
    ++i;
  }
}

Ref<Librarian> OpenFiles::attach() {
  const std::scoped_lock lock(attach_mutex_);
  if (librarian_) return librarian_;
  if (attachment_.staging == nullptr) attachment_.staging = hub_.arena.backend().map(kClerks * kClerkBytes);
  if (!threads_) threads_.emplace(kClerks);
  for (u32 i = 0; i < kClerks; ++i) {
    if (attachment_.clerks[i]) continue;
    auto clerk = std::make_unique<HostActorOf<Clerk>>(
        construct_on_host<Clerk>(register_, attachment_.staging + i * kClerkBytes));
    attachment_.clerks[i] =
        Access::make<Ref<Clerk>>(hub_.host_actors.spawn({}, threads_->get_executor(), std::move(clerk)));
  }
  const Ref<Librarian> librarian = residents_.librarian();
  Error error = ask_resident(hub_, librarian, attachment_);
  if (error == Error::stale_view) {
    const u64 bytes = sizeof(Jobs) + cache_bytes_ / (kCacheWays * kFilePageBytes) * PageCache::kSetBytes;
    try {
      attachment_.memory = Access::make<View<std::byte>>(hub_.arena.allocate(bytes));
    } catch (const Exception& failure) {
      throw Exception(failure.code(),
                      "making the page cache of StorageOptions::cache_bytes: " + particulars_of(failure));
    }
    error = ask_resident(hub_, librarian, attachment_);
  }
  check(error, "open");
  return librarian_ = librarian;
}

File OpenFiles::open(const std::filesystem::path& path, OpenMode mode) {
  check(in_handler ? Error::would_deadlock : hub_.refusal(), "open");
  const Ref<Librarian> librarian = attach();
  const std::shared_ptr<OpenFile> file = open_on_host(path, mode);
  enter_in(*register_, file);
  // Only now, so that a refusal leaves the file as it was. A device has nothing to empty, and says EINVAL.
  if (mode == OpenMode::replace && ftruncate(file->descriptor.get(), 0) != 0 && errno != EINVAL) {
    const std::string cause = std::generic_category().message(errno);
    strike_off(*register_, file->name);
    fail(Error::file_error, fmt::format("emptying {}: {}", path.string(), cause));
  }
  if (const Error error = ask_resident(hub_, librarian, Opened{file->name, mode != OpenMode::read});
      error != Error::none) {
    strike_off(*register_, file->name);
    fail(error, "opening " + path.string());
  }
  return Access::make<File>(FileHandle{Access::inner(librarian), file->name});
}

void OpenFiles::close(File file) {
  check(in_handler ? Error::would_deadlock : Error::none, "close");
  const FileName name = Access::inner(file).name;
  std::unique_lock lock(register_->mutex);
  const std::shared_ptr<OpenFile> open = register_->files[name.opening % kMaxOpenFiles];
  if (!open || open->name.serial != name.serial || std::exchange(open->closing, true))
    fail(Error::file_closed, "close");
  lock.unlock();
  const Error error = ask_resident(hub_, Access::make<Ref<Librarian>>(Access::inner(file).actor), Close{name});
  lock.lock();
  // After a timeout, or while a shutdown drains, its jobs may still run. So it keeps its place.
  if (error == Error::timed_out || (error == Error::shut_down && hub_.failure() == Error::none)) {
    open->closing = false;
  } else {
    register_->files[name.opening] = nullptr;
  }
  if (error != Error::none) fail(error, "closing " + open->path.string());
}

}  // namespace troupe::detail::storage
