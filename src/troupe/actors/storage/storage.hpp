// The storage actor as the host holds it.
#pragma once

#include <troupe/actors/storage/file.hpp>
#include <troupe/actors/storage/model.hpp>
#include <troupe/core/runtime.hpp>

namespace troupe {

namespace detail::storage {
class Depot;
}

struct StorageOptions {
  /// The share of its pool. Zero means the device's default.
  unsigned processors = 0;
  /// The host's threads that read models, up to 256. Zero means all its cores but one, from 2 to 16.
  unsigned threads = 0;
  /// The pinned host memory through which models pass: from 256 KiB to 1 GiB.
  std::size_t staging_bytes = std::size_t{48} << 20;
  /// The page cache of open files, at least 64 KiB. The first `open` takes it from under the memory ceiling.
  std::size_t cache_bytes = std::size_t{64} << 20;
};

struct SaveOptions {
  /// Goes into the file's header.
  Metadata metadata{};
};

enum class OpenMode : std::uint8_t {
  read,
  update,   ///< To read and write. The file is made if it is missing.
  replace,  ///< The same, and it is emptied.
};

/// Starts a pool that loads and saves models, and serves files to actors. Any thread may call it, and it throws
/// `troupe::Exception`. To restore a checkpoint, make it where that pool's `start` would come. The pool and the pinned
/// memory last as long as the runtime, so make one and keep it.
class Storage {
 public:
  explicit Storage(Runtime& runtime, const StorageOptions& options = {});
  Storage(const Storage&) = delete;
  Storage(Storage&&) = delete;
  Storage& operator=(const Storage&) = delete;
  Storage& operator=(Storage&&) = delete;
  /// Cancels unfinished loads and saves, and closes the files. Tensors that are loaded stay. It drops queued writes
  /// only in a handler, where it cannot wait, or if the disk does nothing for `Options::timeout`.
  ~Storage();

  /// Starts loading a safetensors file, the index of a sharded checkpoint, or a folder that holds either.
  /// It does not touch the disk itself, so what is wrong with the files shows in the `Model`.
  [[nodiscard]] Model load(const std::filesystem::path& path, const LoadOptions& options = {});

  /// Writes a safetensors file, and replaces the old one atomically. After an exception the file is whole: the old one,
  /// unless only the syncing of its folder has failed.
  void save(const std::filesystem::path& path, const Tensors& tensors, const SaveOptions& options = {});
  /// Completes with `(ErrorCode)`, and logs the particulars of an error. After a cancellation the file may be the old
  /// one or the new.
  template <class Token = boost::asio::use_awaitable_t<>>
  auto async_save(const std::filesystem::path& path, const Tensors& tensors, const SaveOptions& options,
                  Token&& token = {}) {
    return boost::asio::async_initiate<Token, void(ErrorCode)>(saver(path, tensors, options.metadata), token);
  }
  template <class Token = boost::asio::use_awaitable_t<>>
    requires(!std::is_convertible_v<Token, SaveOptions>)
  auto async_save(const std::filesystem::path& path, const Tensors& tensors, Token&& token = {}) {
    return async_save(path, tensors, SaveOptions{}, std::forward<Token>(token));
  }

  /// Opens a file or a device for `ReadFile`, `WriteFile` and `FlushFile`. Up to 1024 can be open.
  [[nodiscard]] File open(const std::filesystem::path& path, OpenMode mode = OpenMode::read);
  /// Waits for the requests that have reached the actor. Like `FlushFile` it reports a failed write that was only told,
  /// but it does not wait for the disk.
  void close(File file);

 private:
  detail::storage::StartCall<void> saver(const std::filesystem::path& path, const Tensors& tensors,
                                         const Metadata& metadata);

  std::shared_ptr<detail::storage::Depot> depot_;
};

}  // namespace troupe
