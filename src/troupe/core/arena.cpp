#include <troupe/core/arena.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <random>
#include <utility>
#include <vector>

#include <troupe/core/error.hpp>

namespace troupe::detail {
namespace {

constexpr u64 kSmallestArena = u64{1} << 20;
// Slots and the smallest cells are numbered in 32 bits, and a cell's number has its generation added to it.
constexpr u64 kLargestArena = u64{60} << 30;

}  // namespace

Arena::Arena(const Device& device, std::size_t memory_limit) {
  if (!device.usable || device.detail_open == nullptr) {
    fail(Error::device_unavailable, fmt::format("{} device {}: {}", device.backend, device.index, device.reason));
  }
  if (memory_limit < kSmallestArena) {
    fail(Error::out_of_memory, fmt::format("a runtime needs at least 1 MiB, and the limit is {} bytes", memory_limit));
  }
  if (memory_limit > kLargestArena) {
    fail(Error::invalid_argument, fmt::format("the memory limit is at most 60 GiB, not {} bytes", memory_limit));
  }
  world_.pages = static_cast<u32>(memory_limit / kPageBytes / 32 * 32);
  world_.bytes = u64{world_.pages} * kPageBytes;
  backend_ = device.detail_open(device, world_.bytes);
  world_.arena = backend_->arena();
  world_.commons = reinterpret_cast<Commons*>(backend_->map(sizeof(Commons)));

  u64 used = sizeof(Ledger);
  const auto take = [&](u64 bytes) { return std::exchange(used, used + round_up(bytes, 128)); };
  world_.page_map = world_.at<u64>(take(world_.pages / 32 * sizeof(u64)));
  world_.slabs = world_.at<u64>(take(world_.pages * sizeof(u64)));
  world_.pins = world_.at<u64>(take(world_.pages * sizeof(u64)));
  world_.origins = world_.at<u32>(take(world_.pages * sizeof(u32)));
  prototype_ = take(kMaxStateBytes);
  staging_bytes_ = std::clamp<u64>(world_.bytes / 256, 4 * u64{kMaxStateBytes}, u64{16} << 20);
  staging_ = take(staging_bytes_);

  const auto fixed = static_cast<u32>(divide_up(used, kPageBytes));
  std::vector<u64> page_map(divide_up(fixed, 32));
  for (u32 page = 0; page < fixed; page += 32) page_map[page / 32] = run_mask(page, fixed);
  backend_->upload(offset_of(world_.page_map), std::as_bytes(std::span(page_map)));

  // Generations start at random, so that a Ref from another runtime is all but sure to be stale here.
  std::random_device entropy;
  std::uniform_int_distribution<u64> any;
  world_.salt = any(entropy);
  Ledger ledger{};
  ledger.budget = u64{world_.pages - fixed} << 32;
  ledger.rover = fixed;
  ledger.spawns = entropy();
  ledger.serials = entropy();
  backend_->upload(0, std::as_bytes(std::span(&ledger, 1)));
}

Chore Arena::perform(Chore chore) {
  backend_->perform(world_, chore);
  return chore;
}

Chore Arena::perform(Chore::Op op, const Extent& extent) {
  Chore chore{};
  chore.op = op;
  chore.extent = extent;
  return perform(chore);
}

void Arena::fail_for_memory(const std::string& what, u64 bytes) {
  const u64 free_bytes = perform(Chore::Op::tally, {}).tally.free_bytes;
  fail(Error::out_of_memory,
       fmt::format("{} needs {} bytes in one piece, and {} of {} are free, some kept for messages", what, bytes,
                   free_bytes, world_.bytes));
}

Address Arena::spawn(const Brood& brood, const void* prototype) {
  const std::scoped_lock lock(prototype_mutex_);
  backend_->upload(prototype_, {static_cast<const std::byte*>(prototype), brood.state_bytes});
  Chore chore{};
  chore.op = Chore::Op::spawn;
  chore.brood = brood;
  chore.prototype = prototype_;
  chore = perform(chore);
  if (chore.error != Error::none) {
    fail_for_memory(fmt::format("spawning {} actors", brood.count), u64{brood.count} * (brood.stride + sizeof(u32)));
  }
  return chore.first;
}

Extent Arena::allocate(u64 bytes) {
  const Chore chore = perform(Chore::Op::allocate, {{}, 0, bytes});
  if (chore.error != Error::none) fail_for_memory("the buffer", bytes);
  if (bytes != 0) backend_->zero(data_offset(chore.extent.buffer.granule), bytes);
  return chore.extent;
}

void Arena::free(const Extent& extent) { check(perform(Chore::Op::free, extent).error, "free"); }

template <class Copy>
void Arena::while_pinned(const Extent& extent, std::size_t bytes, const char* call, Copy copy) {
  check(perform(Chore::Op::pin, extent).error, call);
  // A copy throws only when the device is lost, and then the pin no longer matters.
  if (bytes == extent.bytes && bytes != 0) copy(data_offset(extent.buffer.granule) + extent.offset);
  perform(Chore::Op::unpin, extent);
  if (bytes != extent.bytes) {
    fail(Error::invalid_argument, fmt::format("{}: the view has {} bytes and the data {}", call, extent.bytes, bytes));
  }
}

void Arena::write(const Extent& extent, std::span<const std::byte> from) {
  while_pinned(extent, from.size(), "write", [&](u64 offset) { backend_->upload(offset, from); });
}

void Arena::read(const Extent& extent, std::span<std::byte> to) {
  while_pinned(extent, to.size(), "read", [&](u64 offset) { backend_->download(offset, to); });
}

}  // namespace troupe::detail
