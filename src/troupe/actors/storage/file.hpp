// Open files, and the messages with which any actor, or the host, reads and writes them.
#pragma once

#include <troupe/kernels/ref.hpp>
#include <troupe/kernels/view.hpp>

namespace troupe {

struct StorageActor;

namespace detail::storage {

struct FileName {
  u64 serial = 0;
  u32 opening = 0;  ///< Its place among the open files.
  u32 node = 0;     ///< All openings of one file on the disk share this, and so their cached pages.
};

struct FileHandle {
  Address actor;
  FileName name;
};

}  // namespace detail::storage

/// A file that `Storage::open` has opened. It is a plain value; once the file is closed, using it gives `file_closed`.
class File {
 public:
  File() = default;
  /// False for the empty `File`. It does not tell whether the file is still open.
  TROUPE_INLINE explicit operator bool() const { return inner_.actor.bits != 0; }
  /// Where to send the messages for this file.
  [[nodiscard]] TROUPE_INLINE Ref<StorageActor> actor() const {
    return detail::Access::make<Ref<StorageActor>>(inner_.actor);
  }

 private:
  friend detail::Access;
  TROUPE_INLINE explicit File(const detail::storage::FileHandle& handle) : inner_(handle) {}
  detail::storage::FileHandle inner_;
};

/// Fills a view from the file. It sees every write that reached the storage actor before it. Like the next, an ask that
/// times out, or fails with `out_of_memory` for want of a deadline, may still use its view afterwards.
struct ReadFile {
  File file;
  std::uint64_t offset;
  View<std::byte> into;
};

/// Writes a view to the file. Leave the bytes as they are until the reply. After an error, some may have been written.
struct WriteFile {
  File file;
  std::uint64_t offset;
  View<const std::byte> from;
};

/// Answers once the earlier writes are on the disk. It also reports the first failure of a write that was only told.
struct FlushFile {
  File file;
};

struct Transfer {
  std::uint64_t bytes;   ///< Fewer than the view has only if a read met the end of the file.
  std::uint64_t cached;  ///< How many of them came from the cache in device memory.
};

/// The storage actor as its senders see it.
struct StorageActor {
  using Accepts = Messages<ReadFile, WriteFile, FlushFile>;

  TROUPE_FN void on(ReadFile, Request<Transfer>);
  TROUPE_FN void on(WriteFile, Request<Transfer>);
  TROUPE_FN void on(FlushFile, Request<void>);
};

}  // namespace troupe
