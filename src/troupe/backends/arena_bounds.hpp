// The check that every back end makes before it touches its arena.
#pragma once

#include <spdlog/fmt/fmt.h>

#include <troupe/core/error.hpp>

namespace troupe::detail {

/// Throws `out_of_range` unless those bytes lie inside an arena of that size.
inline void check_arena_bounds(u64 offset, u64 bytes, u64 arena_bytes) {
  if (offset > arena_bytes || bytes > arena_bytes - offset) {
    fail(Error::out_of_range, fmt::format("{} bytes at offset {} of an arena of {}", bytes, offset, arena_bytes));
  }
}

}  // namespace troupe::detail
