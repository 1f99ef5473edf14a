#include <troupe/core/checkpoint/snapshot.hpp>

#include <algorithm>

namespace troupe::detail {
namespace {

constexpr u64 kCopyAlignment = 256;

/// Each copy has a cost of its own, so runs are joined across the smallest gaps until they are few.
std::vector<PageRun> joined(std::vector<PageRun> runs) {
  constexpr std::size_t kMostRuns = 16;
  for (u32 gap = 16; runs.size() > kMostRuns; gap *= 2) {
    std::vector<PageRun> fewer;
    for (const PageRun& run : runs) {
      if (fewer.empty() || run.first - fewer.back().end() > gap) fewer.push_back(run);
      fewer.back().count = run.end() - fewer.back().first;
    }
    runs = std::move(fewer);
  }
  return runs;
}

}  // namespace

/// The count is 0 if no gap is large enough, or if taking it would leave messages short.
PageRun Snapshot::find_room(const std::vector<PageRun>& runs, u64 budget) const {
  u64 bytes = 0;
  for (const ByteRun& piece : pieces_) bytes += round_up(piece.bytes, kCopyAlignment);
  const auto needed = static_cast<u32>(divide_up(bytes, kPageBytes));
  const std::int64_t left = free_pages(budget) - needed;
  if (left < needed / 16 + 2 * std::int64_t{mail_pages(budget)} + 32 * std::int64_t{kMailPages}) return {};
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const u32 next = i + 1 < runs.size() ? runs[i + 1].first : image_.world.pages;
    if (next - runs[i].end() >= needed) return {runs[i].end(), needed};
  }
  return {};
}

void Snapshot::take() {
  Backend& backend = arena_.backend();
  u64 budget = 0;
  backend.download(offsetof(Ledger, budget), std::as_writable_bytes(std::span(&budget, 1)));
  backend.download(image_.plan.page_map, std::as_writable_bytes(image_.page_map()));
  const std::vector<PageRun> runs = joined(taken_runs(image_.page_map()));
  for (const PageRun& run : runs) std::ranges::copy(image_.bytes_of(run), std::back_inserter(pieces_));

  room_ = find_room(runs, budget);
  if (room_.count == 0) {
    for (const ByteRun& piece : pieces_) backend.download(piece.offset, image_.bytes(piece));
    return;
  }
  for (u64 to = room_.offset(); const ByteRun& piece : pieces_) {
    backend.copy(std::exchange(to, to + round_up(piece.bytes, kCopyAlignment)), piece.offset, piece.bytes);
  }
  // A chore would take milliseconds to mark so many pages, and nobody else is using the map.
  std::vector<u64> page_map(image_.page_map().begin(), image_.page_map().end());
  mark_taken(page_map, room_);
  budget -= u64{room_.count} << 32;
  backend.upload(image_.plan.page_map, std::as_bytes(std::span(page_map)));
  backend.upload(offsetof(Ledger, budget), std::as_bytes(std::span(&budget, 1)));
}

void Snapshot::fetch() {
  if (room_.count == 0) return;
  for (u64 from = room_.offset(); const ByteRun& piece : pieces_) {
    arena_.backend().download(std::exchange(from, from + round_up(piece.bytes, kCopyAlignment)), image_.bytes(piece));
  }
  // No copy of a seal may be left for a stale name to find.
  arena_.backend().zero(room_.offset(), room_.bytes());
  Chore chore{};
  chore.op = Chore::Op::give_run;
  chore.extent = {{room_.first * kPageGranules}, 0, room_.bytes()};
  arena_.perform(chore);
}

}  // namespace troupe::detail
