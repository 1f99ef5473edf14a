// What an application chooses about a runtime and its pools, and what it can read back.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>

#include <troupe/core/deadline.hpp>

namespace troupe {

struct Options {
  /// The ceiling on device memory: actors, buffers and queued messages together. At most 60 GiB.
  /// A GPU sets all of it aside at the start; on the CPU, pages are committed as they are used.
  std::size_t memory_limit = std::size_t{1} << 30;
  /// The ceiling on messages queued on the host, for host actors or for a full lane. At least 4 KiB.
  /// The host's timers may take as much again.
  std::size_t host_memory_limit = std::size_t{64} << 20;
  /// How long a call waits if it names no timeout of its own.
  Duration timeout = std::chrono::seconds(30);
  /// How long a pool goes on polling after its last message, before it gives up its processors.
  Duration park_after = std::chrono::milliseconds(10);
  /// A handler or a lease that takes longer than this makes `Runtime::health` say that the runtime is stalled.
  Duration watchdog = std::chrono::seconds(1);
};

struct PoolOptions {
  /// The pool's share: SMs, or threads on the CPU. Zero means the device's default, which is a few.
  unsigned processors = 0;
  /// The blocks in a cluster, from 1 to 8, for grid actors on a device that has clusters. It must divide the share.
  unsigned cluster = 1;
};

struct KeyedOptions {
  /// The most actors that the group holds at once, from 1 to 2³² - 1. They take memory only once they start.
  std::size_t capacity = std::size_t{1} << 20;
  /// An actor that has had no message by its key for this long, or up to twice as long, is asked `Idle`.
  Duration idle_after = Duration::max();
};

/// Counters since the runtime started. They are exact while it is quiet.
struct Stats {
  std::uint64_t handled = 0;  ///< Messages whose handler has run.
  std::uint64_t dead_letters = 0;
  std::map<Error, std::uint64_t> dead_letters_by_reason;
  std::size_t memory_used = 0;  ///< Of `Options::memory_limit`, in whole pages.
};

namespace detail {

/// What began before this time has outlasted the watchdog.
inline Clock::time_point watchdog_limit(const Options& options, Clock::time_point now) {
  return now - Duration(nanoseconds_of(options.watchdog));
}

}  // namespace detail
}  // namespace troupe
