#include <troupe/core/arena.hpp>

#include <spdlog/fmt/fmt.h>

#include <random>
#include <thread>

#include <troupe/core/error.hpp>
#include <troupe/kernels/address.hpp>

namespace troupe::detail {
namespace {

u64 checked_limit(const Device& device, u64 memory_limit) {
  constexpr u64 kSmallestArena = u64{1} << 20;
  // Slots and the smallest cells are numbered in 32 bits, and a cell's number has its generation added to it.
  constexpr u64 kLargestArena = u64{60} << 30;
  if (!device.usable || Access::opener(device) == nullptr) {
    fail(Error::device_unavailable, fmt::format("{} device {}: {}", device.backend, device.index, device.reason));
  }
  if (memory_limit < kSmallestArena) {
    fail(Error::out_of_memory, fmt::format("a runtime needs at least 1 MiB, and the limit is {} bytes", memory_limit));
  }
  if (memory_limit > kLargestArena) {
    fail(Error::invalid_argument, fmt::format("the memory limit is at most 60 GiB, not {} bytes", memory_limit));
  }
  return memory_limit;
}

}  // namespace

Arena::Arena(const Device& device, const Options& options)
    : plan_(checked_limit(device, options.memory_limit)), backend_(Access::opener(device)(device, plan_.bytes)) {
  plan_.lay_over(backend_->arena(), world_);
  world_.commons = reinterpret_cast<Commons*>(backend_->map(sizeof(Commons)));
  world_.mirror = backend_->mirror();
  world_.timeout = nanoseconds_of(options.timeout);
  const u64 ledger_pages = run_mask(0, kLedgerPages);
  backend_->upload(plan_.page_map, std::as_bytes(std::span(&ledger_pages, 1)));

  // Generations start at random, so that a Ref from another runtime is all but sure to be stale here.
  std::random_device entropy;
  std::uniform_int_distribution<u64> any;
  world_.salt = any(entropy);
  Ledger ledger{};
  ledger.budget = u64{world_.pages - kLedgerPages} << 32;
  ledger.rover = kLedgerPages;
  ledger.spawns = start_near_wrap ? kGenerations - 10 : entropy();
  ledger.serials = start_near_wrap ? ~0U - 10 : entropy();
  backend_->upload(0, std::as_bytes(std::span(&ledger, 1)));
  set_clock(Duration::zero());
}

void Arena::set_clock(Duration now) {
  // The first chore also loads its kernel, so the second is the one to go by.
  run(Chore::Op::clock, {});
  world_.epoch = run(Chore::Op::clock, {}).number - nanoseconds_of(now);
  epoch_ = Clock::now() - now;
}

std::shared_lock<std::shared_mutex> Arena::enter() {
  const std::scoped_lock lock(turnstile_);
  return std::shared_lock(users_);
}

std::unique_lock<std::shared_mutex> Arena::monopolise() {
  const std::scoped_lock lock(turnstile_);
  return std::unique_lock(users_);
}

void Arena::become(const World& restored, Duration now) {
  world_.salt = restored.salt;
  world_.incarnation = restored.incarnation;
  world_.moves = restored.moves;
  world_.move_slots = restored.move_slots;
  used_ = true;
  restored_at_ = now;
  set_clock(now);
}

Chore Arena::run(Chore chore) {
  if (chore.op == Chore::Op::spawn || chore.op == Chore::Op::allocate || chore.op == Chore::Op::supervise) used_ = true;
  backend_->perform(world_, chore);
  return chore;
}

Chore Arena::run(Chore::Op op, const Extent& extent) {
  Chore chore{};
  chore.op = op;
  chore.extent = extent;
  return run(chore);
}

Chore Arena::perform(Chore chore) {
  const auto use = enter();
  return run(chore);
}

Tally Arena::tally() {
  const auto use = enter();
  return run(Chore::Op::tally, {}).tally;
}

// A grid that waits for an encore keeps the last request's buffers pinned, so what was just freed may come back later.
Chore Arena::run_for_memory(const Chore& chore) {
  Chore done = run(chore);
  for (const int milliseconds : {1, 20}) {
    if (done.error != Error::out_of_memory) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
    done = run(chore);
  }
  return done;
}

void Arena::fail_for_memory(const std::string& what, u64 bytes) {
  const u64 free_bytes = run(Chore::Op::tally, {}).tally.free_bytes;
  fail(Error::out_of_memory,
       fmt::format("{} needs {} bytes in one piece, and {} of {} are free, some kept for messages", what, bytes,
                   free_bytes, plan_.bytes));
}

Address Arena::spawn(BufferId supervisor, const Brood& brood, const void* prototype) {
  const auto use = enter();
  const std::scoped_lock lock(prototype_mutex_);
  backend_->upload(plan_.prototype, {static_cast<const std::byte*>(prototype), brood.state_bytes});
  Chore chore{};
  chore.op = Chore::Op::spawn;
  chore.brood = brood;
  chore.number = plan_.prototype;
  chore.supervisor = supervisor;
  chore = run_for_memory(chore);
  if (chore.error == Error::out_of_memory) {
    fail_for_memory(fmt::format("spawning {} actors", brood.count), u64{brood.count} * (brood.stride + sizeof(u32)));
  }
  check(chore.error, "spawn");
  return chore.first;
}

Extent Arena::allocate(u64 bytes, Fill fill) {
  const auto use = enter();
  Chore chore{};
  chore.op = Chore::Op::allocate;
  chore.extent.bytes = bytes;
  chore = run_for_memory(chore);
  if (chore.error != Error::none) fail_for_memory("the buffer", bytes);
  if (bytes != 0 && fill == Fill::zeros) backend_->zero(data_offset(chore.extent.buffer.granule), bytes);
  return chore.extent;
}

void Arena::free(const Extent& extent) {
  const auto use = enter();
  check(run(Chore::Op::free, extent).error, "free");
}

template <class Copy>
void Arena::while_pinned(const Extent& extent, std::size_t bytes, const char* call, Copy copy) {
  const auto use = enter();
  check(run(Chore::Op::pin, extent).error, call);
  // A copy throws only when the device is lost, and then the pin no longer matters.
  if (bytes == extent.bytes && bytes != 0) copy(data_offset(extent.buffer.granule) + extent.offset);
  run(Chore::Op::unpin, extent);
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
