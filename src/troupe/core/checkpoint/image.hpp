// A copy of an arena in host memory, on which the code of kernels/ works as it does on the CPU back end.
#pragma once

#include <array>
#include <span>
#include <vector>

#include <troupe/core/arena_plan.hpp>
#include <troupe/core/host_memory.hpp>

namespace troupe::detail {

struct PageRun {
  u32 first;
  u32 count;

  [[nodiscard]] u32 end() const { return first + count; }
  [[nodiscard]] u64 offset() const { return u64{first} * kPageBytes; }
  [[nodiscard]] u64 bytes() const { return u64{count} * kPageBytes; }
};

/// The runs of pages that are taken.
inline std::vector<PageRun> taken_runs(std::span<const u64> page_map) {
  std::vector<PageRun> runs;
  for (u32 word = 0; word < page_map.size(); ++word) {
    for (auto left = static_cast<u32>(page_map[word]); left != 0;) {
      const u32 bit = first_bit(left);
      const u32 length = first_bit64(~u64{left >> bit});
      if (runs.empty() || runs.back().end() != 32 * word + bit) runs.push_back({32 * word + bit, 0});
      runs.back().count += length;
      left &= ~low_bits(bit + length);
    }
  }
  return runs;
}

/// Marks pages as taken, and as no longer zero.
inline void mark_taken(std::span<u64> page_map, PageRun run) {
  for (u32 at = run.first; at < run.end(); at = (at | 31) + 1)
    page_map[at / 32] |= run_mask(at, run.end()) * 0x1'0000'0001U;
}

struct ByteRun {
  u64 offset;
  u64 bytes;
};

class Image {
 public:
  explicit Image(const ArenaPlan& its_plan) : plan(its_plan), memory_(plan.bytes) {
    plan.lay_over(memory_.data(), world);
  }

  [[nodiscard]] std::span<u64> page_map() const { return {world.page_map, world.pages / 32}; }
  [[nodiscard]] std::span<std::byte> bytes(ByteRun run) const { return {world.arena + run.offset, run.bytes}; }

  /// Where a run of pages lies, and what the tables say of it.
  [[nodiscard]] std::array<ByteRun, 3> bytes_of(PageRun run) const {
    return {{{run.offset(), run.bytes()},
             {plan.slabs + run.first * sizeof(u64), run.count * sizeof(u64)},
             {plan.origins + run.first * sizeof(u32), run.count * sizeof(u32)}}};
  }

  const ArenaPlan plan;
  World world{};

 private:
  HostMemory memory_;
};

}  // namespace troupe::detail
