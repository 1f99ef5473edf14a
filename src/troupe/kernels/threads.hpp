// The threads of a block or of a grid, and what they can do together. All of them make each such call, in one order.
#pragma once

#include <troupe/kernels/site.hpp>

namespace troupe {
namespace detail {

template <class T>
TROUPE_INLINE void put_value(TeamValue& place, const T& value) {
  static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= sizeof(TeamValue),
                "What a team shares or reduces must be trivially copyable and fit in 64 bytes.");
  const WordsOf<T> from = to_words(value);
  for (u32 i = 0; i < kWordsOf<T>; ++i) place.words[i] = from.words[i];
}

template <class T>
TROUPE_INLINE T get_value(const TeamValue& place) {
  WordsOf<T> to;
  for (u32 i = 0; i < kWordsOf<T>; ++i) to.words[i] = place.words[i];
  return from_words<T>(to);
}

/// Combines the values of a crew's first `count` threads in their order. The first thread has the result.
template <class T, class Combine>
TROUPE_INLINE T fold_crew(T value, u32 count, Combine& combine) {
  for (u32 distance = 1; distance < crew::kWidth; distance *= 2) {
    WordsOf<T> later = to_words(value);
    for (u32& word : later.words) word = crew::from_later(word, distance);
    if (crew::rank() % (2 * distance) == 0 && crew::rank() + distance < count) {
      value = combine(value, from_words<T>(later));
    }
  }
  return value;
}

}  // namespace detail

/// The threads of one block: 640 on a GPU, and one on the CPU.
class BlockThreads {
 public:
  [[nodiscard]] TROUPE_INLINE std::uint32_t rank() const { return detail::crew::thread(); }
  [[nodiscard]] TROUPE_INLINE static constexpr std::uint32_t size() { return detail::kThreads; }
  /// Waits for all, and makes what they have written visible.
  TROUPE_INLINE void sync() const { detail::crew::sync_block(); }

  /// Combines everyone's value, in the order of ranks, and gives all the result. It includes a `sync`.
  /// `combine(a, b)` must be associative. Teams of the same size group the operands in the same way.
  template <class T, class Combine>
  [[nodiscard]] TROUPE_INLINE T reduce(const T& value, Combine combine) const {
    return reduce_first(size(), value, combine);
  }

#ifdef __CUDA_ARCH__
  [[nodiscard]] __device__ cooperative_groups::thread_block group() const {
    return cooperative_groups::this_thread_block();
  }
#endif

 protected:
  TROUPE_INLINE explicit BlockThreads(const detail::Site& site) : values_(site.block->muster.values) {}

  template <class T, class Make>
  TROUPE_INLINE T from_first(Make make) const {
    if (rank() == 0) detail::put_value<T>(values_[0], make());
    return collect<T>();
  }

 private:
  friend class GridThreads;

  template <class T>
  [[nodiscard]] TROUPE_INLINE T collect() const {
    sync();
    const T value = detail::get_value<T>(values_[0]);
    sync();  // Before anyone writes the next.
    return value;
  }

  template <class T, class Combine>
  TROUPE_INLINE T reduce_first(std::uint32_t count, const T& value, Combine& combine) const {
    namespace crew = detail::crew;
    const std::uint32_t first = rank() - crew::rank();
    const T ours = detail::fold_crew(value, count - detail::least(count, first), combine);
    if (crew::rank() == 0) detail::put_value(values_[first / crew::kWidth], ours);
    sync();
    if (first == 0) {
      const std::uint32_t crews = detail::divide_up(count, crew::kWidth);
      const T all = detail::fold_crew(detail::get_value<T>(values_[crew::rank() % crews]), crews, combine);
      crew::sync();
      if (rank() == 0) detail::put_value(values_[0], all);
    }
    return collect<T>();
  }

  detail::TeamValue* values_;
};

/// The threads of all a pool's blocks. The calls mean the same as a block's.
class GridThreads {
 public:
  GridThreads(const GridThreads&) = delete;
  GridThreads(GridThreads&&) = delete;
  GridThreads& operator=(const GridThreads&) = delete;
  GridThreads& operator=(GridThreads&&) = delete;
  ~GridThreads() = default;

  [[nodiscard]] TROUPE_INLINE std::uint32_t rank() const { return block_rank_ * BlockThreads::size() + block_.rank(); }
  [[nodiscard]] TROUPE_INLINE std::uint32_t size() const { return blocks_ * BlockThreads::size(); }
  TROUPE_INLINE void sync() const { detail::crew::sync_grid(&grid_->arrivals, blocks_, &grid_->broken); }

  template <class T, class Combine>
  [[nodiscard]] TROUPE_INLINE T reduce(const T& value, Combine combine) {
    detail::TeamValue* row = next_row();
    const T ours = block_.reduce(value, combine);
    if (block_.rank() == 0) detail::put_value(row[block_rank_], ours);
    sync();
    const std::uint32_t each = detail::divide_up(blocks_, BlockThreads::size());
    const std::uint32_t first = block_.rank() * each;
    T mine = first < blocks_ ? detail::get_value<T>(row[first]) : ours;
    for (std::uint32_t i = first + 1; i < detail::least(first + each, blocks_); ++i) {
      mine = combine(mine, detail::get_value<T>(row[i]));
    }
    return block_.reduce_first(detail::divide_up(blocks_, each), mine, combine);
  }

  /// This thread's block, and its place among the grid's.
  [[nodiscard]] TROUPE_INLINE const BlockThreads& block() const { return block_; }
  [[nodiscard]] TROUPE_INLINE std::uint32_t block_rank() const { return block_rank_; }
  [[nodiscard]] TROUPE_INLINE std::uint32_t blocks() const { return blocks_; }
  /// The blocks in a cluster: `PoolOptions::cluster` where the device has clusters, and otherwise 1.
  [[nodiscard]] TROUPE_INLINE std::uint32_t cluster_size() const { return detail::crew::cluster_size(); }

#ifdef __CUDA_ARCH__
  /// Its ranks start at the first block, and the team's at the actor's home block.
  [[nodiscard]] __device__ cooperative_groups::grid_group group() const { return cooperative_groups::this_grid(); }
#endif

 protected:
  /// The site is the actor's, and the block is this thread's.
  TROUPE_INLINE explicit GridThreads(const detail::Site& site)
      : block_(site),
        grid_(site.lease->grid),
        blocks_(site.lease->blocks),
        block_rank_(site.block->number - site.block_number() +
                    (site.block->number < site.block_number() ? blocks_ : 0)) {}

  template <class T, class Make>
  TROUPE_INLINE T from_first(Make make) {
    detail::TeamValue* row = next_row();
    if (rank() == 0) detail::put_value<T>(row[0], make());
    sync();
    return detail::get_value<T>(row[0]);
  }

 private:
  /// With two rows in turn, a barrier lies between the last read of one and its next write.
  TROUPE_INLINE detail::TeamValue* next_row() { return grid_->values() + (row_ = blocks_ - row_); }

  BlockThreads block_;
  detail::GridMuster* grid_;
  std::uint32_t blocks_;
  std::uint32_t block_rank_;
  std::uint32_t row_ = 0;
};

}  // namespace troupe
