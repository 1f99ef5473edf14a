// The host's side of the reply cells. A cell is taken before an ask and given back only after its reply has come, even
// if the ask timed out long before, so a late reply reaches nobody else.
#pragma once

#include <array>
#include <atomic>
#include <optional>

#include <troupe/core/call.hpp>
#include <troupe/kernels/link.hpp>

namespace troupe::detail {

class ReplyCells {
 public:
  /// Set aside for bulk reads and writes.
  static constexpr u32 kBulkCell = 0;

  explicit ReplyCells(Commons& commons) : commons_(commons) { taken_[kBulkCell].flag = true; }

  /// A free cell, or nothing if a few tries find none.
  std::optional<u32> take() {
    // Threads start far apart and keep to their cell, so they rarely meet.
    thread_local u32 hint = next_hint();
    for (u32 tries = 0; tries < 8; ++tries, hint = (hint + 1) % kReplyCells) {
      if (!taken_[hint].flag.exchange(true, std::memory_order_acquire)) return hint;  // Pairs with `give`.
    }
    return std::nullopt;
  }

  void give(u32 cell) { taken_[cell].flag.store(false, std::memory_order_release); }

  /// Moves a reply out of its cell if it is whole, which leaves the cell blank. Pairs with `fill_cell`.
  bool collect(u32 cell, Outcome& outcome) {
    Part* from = commons_.cells[cell].parts;
    const auto stamped = [](u64 high) { return stamp_in(high) != 0; };
    Part parts[kMaxMessageWords / 3];
    if (!load_part_if(from, parts[0], stamped)) return false;
    const Header header = Header::in(parts[0]);
    for (u32 i = 1; i < header.id(); ++i) {
      if (!load_part_if(from + i, parts[i], stamped)) return false;
    }
    outcome.error = header.error();
    for (u32 i = 0; i < header.id(); ++i) {
      std::memcpy(&outcome.words[std::size_t{3} * i], &parts[i], 3 * sizeof(u32));
      store(&from[i].high, 0);
    }
    return true;
  }

 private:
  struct alignas(64) Taken {
    std::atomic<bool> flag{false};
  };

  static u32 next_hint() {
    static std::atomic<u32> threads{0};
    return (threads.fetch_add(1, std::memory_order_relaxed) * 37 + 1) % kReplyCells;
  }

  Commons& commons_;
  std::array<Taken, kReplyCells> taken_;
};

}  // namespace troupe::detail
