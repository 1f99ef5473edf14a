// An array in the heap that grows, and is named by its granule; 0 is the empty one. One thread uses it at a time.
//
// Its items name things that others may end without telling it. Those are dropped when the row is full, so a row is
// never much larger than its live items have needed.
#pragma once

#include <troupe/kernels/heap.hpp>

namespace troupe::detail {

template <class T>
struct alignas(16) Row {
  u32 size;
  u32 capacity;
  u32 active;  ///< For the user of the row.

  TROUPE_INLINE T& operator[](u32 index) { return reinterpret_cast<T*>(this + 1)[index]; }
  TROUPE_INLINE static u64 bytes(u32 capacity) { return sizeof(Row) + u64{capacity} * sizeof(T); }
};

template <class T>
TROUPE_INLINE Row<T>& row_at(const World& world, u32 granule) {
  return *world.granule<Row<T>>(granule);
}

/// Returns 0 if there is no memory. The capacity is rounded up to fill the block.
template <class T>
TROUPE_INLINE u32 make_row(const World& world, u32 capacity, u32 seed) {
  const u64 bytes = round_up(Row<T>::bytes(capacity), kGranuleBytes);
  const u32 granule = allocate_block(world, bytes, seed);
  if (granule != 0) row_at<T>(world, granule) = {0, static_cast<u32>((bytes - sizeof(Row<T>)) / sizeof(T)), 0};
  return granule;
}

template <class T>
TROUPE_INLINE void free_row(const World& world, u32 granule) {
  if (granule != 0) free_block(world, granule, Row<T>::bytes(row_at<T>(world, granule).capacity));
}

template <class T>
TROUPE_INLINE bool has_room(const World& world, u32 granule) {
  return granule != 0 && row_at<T>(world, granule).size < row_at<T>(world, granule).capacity;
}

/// Makes room for one more in a full row. The items for which `keep` holds stay in order. False if there is no memory.
template <class T, class Keep>
TROUPE_INLINE bool make_room(const World& world, u32& granule, u32 seed, Keep keep) {
  if (granule == 0) return (granule = make_row<T>(world, 1, seed)) != 0;
  Row<T>& row = row_at<T>(world, granule);
  u32 kept = 0;
  TROUPE_ROLLED
  for (u32 i = 0; i < row.size; ++i) {
    if (const T item = row[i]; keep(item)) row[kept++] = item;
  }
  row.size = kept;
  if (2 * kept <= row.capacity) return true;
  const u32 larger = make_row<T>(world, 2 * row.capacity, seed);
  if (larger == 0) return kept < row.capacity;
  Row<T>& to = row_at<T>(world, larger);
  TROUPE_ROLLED
  for (u32 i = 0; i < kept; ++i) to[i] = row[i];
  to.size = kept;
  free_row<T>(world, granule);
  granule = larger;
  return true;
}

}  // namespace troupe::detail
