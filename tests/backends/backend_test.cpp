#include <troupe/core/backend.hpp>

#include <unistd.h>

#include <algorithm>
#include <future>
#include <vector>

#include "on_each_backend.hpp"

namespace troupe::detail {
namespace {

using Bytes = std::vector<std::byte>;

constexpr std::size_t kArenaBytes = std::size_t{8} << 20;

Bytes pattern(std::size_t size, std::size_t seed) {
  Bytes bytes(size);
  for (std::size_t at = 0; at < size; ++at) bytes[at] = static_cast<std::byte>(((at + seed) % 251) + 1);
  return bytes;
}

Bytes read(Backend& backend, u64 offset, std::size_t size) {
  Bytes bytes(size, std::byte{0xFF});
  backend.download(offset, bytes);
  return bytes;
}

class OpenedBackend : public OnEachBackend {
 protected:
  [[nodiscard]] std::unique_ptr<Backend> open(std::size_t bytes = kArenaBytes) const {
    return troupe::detail::Access::opener(device())(device(), bytes);
  }
};
TROUPE_ON_EACH_BACKEND(OpenedBackend);

TEST_P(OpenedBackend, StartsWithAZeroedAlignedArenaEvenInReusedMemory) {
  open()->upload(0, pattern(kArenaBytes, 0));
  const auto backend = open();
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(backend->arena()) % 256, 0U);
  EXPECT_TRUE(read(*backend, 0, kArenaBytes) == Bytes(kArenaBytes));
}

TEST_P(OpenedBackend, TouchesExactlyTheBytesAskedForAtAnyAlignment) {
  const auto backend = open();
  Bytes expected(kArenaBytes);
  const Bytes written = pattern(5'000'003, 0);
  backend->upload(3, written);
  std::ranges::copy(written, expected.begin() + 3);
  backend->zero(13, 1001);
  std::fill_n(expected.begin() + 13, 1001, std::byte{});
  EXPECT_TRUE(read(*backend, 0, kArenaBytes) == expected);
  EXPECT_EQ(read(*backend, 5, 7), Bytes(expected.begin() + 5, expected.begin() + 12));
}

TEST_P(OpenedBackend, KeepsTheCopiesOfSeveralThreadsApart) {
  const auto backend = open();
  const auto round_trips = [&backend](std::size_t part) {
    for (std::size_t round = 0; round < 100; ++round) {
      const Bytes bytes = pattern(4096, part + round);
      backend->upload(part * bytes.size(), bytes);
      if (read(*backend, part * bytes.size(), bytes.size()) != bytes) return false;
    }
    return true;
  };
  auto other = std::async(std::launch::async, round_trips, 1);
  EXPECT_TRUE(round_trips(0));
  EXPECT_TRUE(other.get());
}

TEST_P(OpenedBackend, RefusesBytesOutsideTheArena) {
  const auto backend = open();
  EXPECT_NO_THROW(backend->zero(kArenaBytes, 0));
  EXPECT_THAT([&] { backend->upload(kArenaBytes - 1, Bytes(2)); }, FailsWith(Error::out_of_range, "2 bytes"));
  EXPECT_THAT([&] { read(*backend, kArenaBytes + 1, 0); }, FailsWith(Error::out_of_range, "0 bytes"));
  EXPECT_THAT([&] { backend->zero(8, UINT64_MAX); }, FailsWith(Error::out_of_range, "offset 8"));
}

TEST_P(OpenedBackend, MapsZeroedPages) {
  const auto backend = open();
  for (const std::size_t size : {1, 100, 70'000}) {
    const std::byte* const start = backend->map(size);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(start) % sysconf(_SC_PAGESIZE), 0U);
    EXPECT_TRUE(Bytes(start, start + size) == Bytes(size));
  }
}

TEST_P(OpenedBackend, SaysHowMuchItCouldNotAllocate) {
  constexpr std::size_t kTooMuch = std::size_t{1} << 50;
  EXPECT_THAT([&] { return open(kTooMuch); }, FailsWith(Error::out_of_memory, std::to_string(kTooMuch)));
}

TEST_P(OpenedBackend, HasADefaultShareThatFits) {
  const u32 blocks = open()->traits().default_blocks;
  EXPECT_GE(blocks, 1U);
  EXPECT_LE(blocks, device().processors);
}

}  // namespace
}  // namespace troupe::detail
