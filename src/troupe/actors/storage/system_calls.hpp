// Reads and writes that carry on after a part, or after a signal.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <span>

#include <troupe/core/system.hpp>
#include <troupe/kernels/base.hpp>

namespace troupe::detail::storage {

struct Moved {
  u64 bytes = 0;
  int error = 0;  ///< From `errno`.
};

/// Stops at the end of the file, or once it has `enough`: with `O_DIRECT`, reading on from the end is an error.
inline Moved read_at(int file, u64 offset, std::span<std::byte> to, u64 enough) {
  Moved moved;
  while (moved.bytes < enough) {
    const ssize_t got = uninterrupted([&] {
      return pread(file, &to[moved.bytes], to.size() - moved.bytes, static_cast<off_t>(offset + moved.bytes));
    });
    if (got <= 0) return {moved.bytes, got == 0 ? 0 : errno};
    moved.bytes += static_cast<u64>(got);
  }
  return moved;
}

inline Moved write_at(int file, u64 offset, std::span<const std::byte> from) {
  Moved moved;
  while (moved.bytes < from.size()) {
    const ssize_t put = uninterrupted([&] {
      return pwrite(file, &from[moved.bytes], from.size() - moved.bytes, static_cast<off_t>(offset + moved.bytes));
    });
    if (put <= 0) return {moved.bytes, put == 0 ? ENOSPC : errno};
    moved.bytes += static_cast<u64>(put);
  }
  return moved;
}

}  // namespace troupe::detail::storage
