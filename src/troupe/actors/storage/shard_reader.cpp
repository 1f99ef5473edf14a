#include <troupe/actors/storage/shard_reader.hpp>

#include <spdlog/fmt/fmt.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <troupe/actors/storage/format/refusal.hpp>
#include <troupe/actors/storage/staging.hpp>
#include <troupe/actors/storage/system_calls.hpp>
#include <troupe/core/system.hpp>

namespace troupe::detail::storage {

ShardReader::ShardReader(const Shard& shard, Arrivals& arrivals)
    : shard_(shard),
      arrivals_(arrivals),
      mapping_(mmap(nullptr, shard.bytes, PROT_NONE, MAP_SHARED, shard.file.get(), 0)) {}

ShardReader::~ShardReader() {
  if (mapping_ != MAP_FAILED) munmap(mapping_, shard_.bytes);
}

bool ShardReader::is_cached(const Chunk& chunk) const {
  static const auto page = static_cast<u64>(sysconf(_SC_PAGESIZE));
  const auto holds = [&](u64 offset) { return is_in_memory(static_cast<std::byte*>(mapping_) + offset / page * page); };
  return mapping_ == MAP_FAILED || (holds(chunk.offset + chunk.bytes / 2) && holds(chunk.offset + chunk.bytes - 1));
}

/// Negative if `O_DIRECT` has been refused. The caller holds the mutex.
int ShardReader::direct_descriptor() {
  if (!direct_ && direct_refusal_.empty()) {
    const int number = reopen_for_direct_reads(shard_.file.get());
    if (number < 0) direct_refusal_ = "opening the file with O_DIRECT: " + std::generic_category().message(errno);
    direct_ = Descriptor(number);
  }
  return direct_refusal_.empty() ? direct_.get() : -1;
}

bool ShardReader::read_to_device(const Chunk& chunk, const OpenDeviceReader& open, bool insist, std::byte* arena,
                                 const std::function<u64()>& place) {
  std::unique_lock lock(mutex_);
  if (device_refused_) return false;
  u64 got = 0;
  try {
    if (direct_descriptor() < 0) fail(Error::file_error, direct_refusal_);
    if (!device_) device_ = open(direct_.get(), insist);
    lock.unlock();
    got = device_->read(chunk.offset, round_up(chunk.bytes, kDiskBlock), arena, place());
  } catch (const Exception& error) {
    if (!lock) lock.lock();
    device_refused_ = true;
    arrivals_.note_refusal(DiskPath::gpudirect, particulars_of(error));
    return false;
  }
  check_whole(chunk, got);
  return true;
}

bool ShardReader::read_direct(const Chunk& chunk, std::byte* to) {
  std::unique_lock lock(mutex_);
  if (const int file = direct_descriptor(); file >= 0) {
    lock.unlock();
    const Moved moved = read_at(file, chunk.offset, {to, round_up(chunk.bytes, kDiskBlock)}, chunk.bytes);
    // An ordinary read tells a short file, or a bad disk, from a path that does not work.
    if (moved.bytes >= chunk.bytes || moved.error == 0) return moved.bytes >= chunk.bytes;
    lock.lock();
    direct_refusal_ = "reading with O_DIRECT: " + std::generic_category().message(moved.error);
  }
  arrivals_.note_refusal(DiskPath::direct, direct_refusal_);
  return false;
}

void ShardReader::read_cached(const Chunk& chunk, std::byte* to) const {
  const Moved moved = read_at(shard_.file.get(), chunk.offset, {to, chunk.bytes}, chunk.bytes);
  if (moved.error != 0) {
    fail(Error::file_error, fmt::format("reading {} at byte {}: {}", quote_path(shard_.path),
                                        chunk.offset + moved.bytes, std::generic_category().message(moved.error)));
  }
  check_whole(chunk, moved.bytes);
}

void ShardReader::check_whole(const Chunk& chunk, u64 got) const {
  if (got >= chunk.bytes) return;
  fail(Error::file_error, fmt::format("{} shrank during the load: it had {} bytes, and has none at {}",
                                      quote_path(shard_.path), shard_.bytes, chunk.offset + got));
}

void ShardReader::check_unchanged() const {
  struct stat now{};
  if (fstat(shard_.file.get(), &now) != 0) {
    fail(Error::file_error,
         fmt::format("reading {}: {}", quote_path(shard_.path), std::generic_category().message(errno)));
  }
  const timespec modified = modified_at(now);
  if (modified.tv_sec == shard_.modified.tv_sec && modified.tv_nsec == shard_.modified.tv_nsec) return;
  fail(Error::file_error,
       fmt::format("{} was written to during the load; wait until it is complete", quote_path(shard_.path)));
}

}  // namespace troupe::detail::storage
