// The life of a buffer.
//
// Whoever uses a buffer pins it first and checks its seal second. Freeing clears the seal and hangs the buffer on its
// pin word, and the last to unpin returns the memory. Pin words lie outside the buffers, so a stale view writes
// nowhere.
#pragma once

#include <troupe/kernels/heap.hpp>
#include <troupe/kernels/mirror.hpp>

namespace troupe::detail {

struct BufferId {
  u32 granule = 0;
  u32 serial = 0;

  [[nodiscard]] TROUPE_INLINE u64 name() const { return u64{granule} << 32 | serial; }
  TROUPE_INLINE static BufferId named(u64 name) { return {static_cast<u32>(name >> 32), static_cast<u32>(name)}; }
};

/// A stretch of a buffer, in bytes.
struct Extent {
  BufferId buffer;
  u64 offset = 0;
  u64 bytes = 0;
};

/// The bytes follow it. Several blocks use the fields, so all access is atomic.
struct BufferHeader {
  u64 seal;
  u64 bytes;
  u64 owner;     ///< An actor's address, or 0 if anyone may free it.
  u32 previous;  ///< Neighbours in the owner's list. Once freed, `next` links the pin word's list.
  u32 next;
};

inline constexpr u64 kFreedOwner = ~u64{0};

TROUPE_INLINE u64 seal_of(const World& world, BufferId id) { return ~id.name() ^ world.salt; }
TROUPE_INLINE BufferHeader& header_of(const World& world, u32 granule) { return *world.granule<BufferHeader>(granule); }
TROUPE_INLINE u64 data_offset(u32 granule) { return u64{granule} * kGranuleBytes + sizeof(BufferHeader); }

/// The number of pins, and in the high half the first freed buffer that waits for them to go. Buffers may share one.
TROUPE_INLINE u64* pin_word(const World& world, u32 granule) {
  return &world.pins[pick(scatter(granule), world.pages)];
}

TROUPE_COLD void reclaim(const World& world, u64* word, u64 waiting) {
  if (compare_swap(word, waiting, 0) != waiting) return;  // Someone has pinned it since, and will do this.
  for (auto granule = static_cast<u32>(waiting >> 32); granule != 0;) {
    const BufferHeader& header = header_of(world, granule);
    const u32 next = load(&header.next);
    with_mirror(world, [&](auto& mirror) { mirror.forget(data_offset(granule), load(&header.bytes)); });
    free_block(world, granule, sizeof(BufferHeader) + load(&header.bytes));
    granule = next;
  }
}

TROUPE_INLINE void unpin(const World& world, u32 granule) {
  u64* word = pin_word(world, granule);
  release_fence();  // Pairs with the acquire in `pin`, and keeps our accesses ahead of the memory's reuse.
  const u64 left = fetch_sub(word, 1) - 1;
  if (static_cast<u32>(left) == 0 && left != 0) reclaim(world, word, left);
}

/// Pins a buffer if it is alive and contains the extent.
TROUPE_INLINE Error pin(const World& world, const Extent& extent) {
  const u32 granule = extent.buffer.granule;
  if (granule == 0 || granule >= world.pages * kPageGranules) return Error::stale_view;
  fetch_add_acquire(pin_word(world, granule), 1);
  const BufferHeader& header = header_of(world, granule);
  const u64 seal = peek(&header.seal);
  const u64 bytes = peek(&header.bytes);
  const Error error = seal != seal_of(world, extent.buffer)                           ? Error::stale_view
                      : extent.offset > bytes || extent.bytes > bytes - extent.offset ? Error::out_of_range
                                                                                      : Error::none;
  if (error != Error::none) unpin(world, granule);
  return error;
}

/// The same for code that will use the bytes where they lie.
TROUPE_INLINE Error pin_and_fetch(const World& world, const Extent& extent) {
  Error error = pin(world, extent);
  with_mirror(world, [&](auto& mirror) {
    if (error != Error::none) return;
    error = mirror.fetch(data_offset(extent.buffer.granule) + extent.offset, extent.bytes);
    if (error != Error::none) unpin(world, extent.buffer.granule);
  });
  return error;
}

/// Makes a buffer with no owner and unknown contents. Its granule is 0 if there is no memory.
TROUPE_INLINE BufferId make_buffer(const World& world, u64 bytes, u32 seed) {
  const u32 granule = bytes > world.bytes ? 0 : allocate_block(world, sizeof(BufferHeader) + bytes, seed);
  if (granule == 0) return {};
  const BufferId id{granule, next_serial(world)};
  BufferHeader& header = header_of(world, granule);
  store(&header.bytes, bytes);
  store(&header.owner, 0);
  store(&header.seal, seal_of(world, id));
  return id;
}

/// The same with zeroed contents, which the caller must release.
TROUPE_INLINE BufferId make_zeroed_buffer(const World& world, u64 bytes, u32 seed) {
  const BufferId id = make_buffer(world, bytes, seed);
  if (id.granule == 0) return id;
  auto* data = world.at<Part>(data_offset(id.granule));
  TROUPE_ROLLED
  for (u64 i = 0; i < divide_up(bytes, sizeof(Part)); ++i) data[i] = {};
  return id;
}

/// Ends a buffer that the caller has pinned and has the sole right to free.
TROUPE_INLINE void condemn(const World& world, u32 granule) {
  BufferHeader& header = header_of(world, granule);
  store(&header.seal, 0);
  u64* word = pin_word(world, granule);
  for (u64 expected = load(word);;) {
    store(&header.next, static_cast<u32>(expected >> 32));
    release_fence();  // Whoever pins after this swap sees the cleared seal.
    const u64 seen = compare_swap(word, expected, u64{granule} << 32 | static_cast<u32>(expected));
    if (seen == expected) return;
    expected = seen;
  }
}

/// An actor as the owner of buffers, or with address 0 the host. Only its home uses the list.
struct Owner {
  u64 address;
  u32* first;
  u32* legacy = nullptr;  ///< During a restart: the first in the list that the new state has not adopted.
};

TROUPE_INLINE void enlist(const World& world, Owner owner, u32 granule) {
  BufferHeader& header = header_of(world, granule);
  store(&header.previous, 0);
  store(&header.next, *owner.first);
  if (*owner.first != 0) store(&header_of(world, *owner.first).previous, granule);
  *owner.first = granule;
}

TROUPE_INLINE void delist(const World& world, Owner owner, u32 granule) {
  const BufferHeader& header = header_of(world, granule);
  const u32 previous = load(&header.previous);
  const u32 next = load(&header.next);
  if (owner.legacy != nullptr && *owner.legacy == granule) *owner.legacy = next;
  if (next != 0) store(&header_of(world, next).previous, previous);
  if (previous != 0) {
    store(&header_of(world, previous).next, next);
  } else {
    *owner.first = next;
  }
}

/// Gives a buffer that is the caller's, or nobody's, to `heir`: the caller, 0 for nobody, or `kFreedOwner`.
TROUPE_COLD Error hand_over(const World& world, BufferId id, Owner caller, u64 heir) {
  Error error = pin(world, {id});
  if (error != Error::none) return error;
  u64* owner = &header_of(world, id.granule).owner;
  if (caller.address != 0 && load(owner) == caller.address) {
    delist(world, caller, id.granule);
    release_fence();  // The next owner's links must land after ours.
    store(owner, heir);
  } else if (const u64 seen = compare_swap(owner, 0, heir); seen != 0) {
    error = seen == kFreedOwner ? Error::stale_view : Error::not_owner;
  }
  if (error == Error::none && heir == kFreedOwner) condemn(world, id.granule);
  if (error == Error::none && heir != 0 && heir == caller.address) enlist(world, caller, id.granule);
  unpin(world, id.granule);
  return error;
}

/// Frees a whole list, when its owner stops.
TROUPE_COLD void free_owned(const World& world, u32 granule) {
  while (granule != 0) {
    BufferHeader& header = header_of(world, granule);
    const u32 next = load(&header.next);
    fetch_add_acquire(pin_word(world, granule), 1);
    store(&header.owner, kFreedOwner);
    condemn(world, granule);
    unpin(world, granule);
    granule = next;
  }
}

/// Frees the rest of an owner's list.
TROUPE_COLD void free_from(const World& world, Owner owner, u32 granule) {
  if (const u32 previous = load(&header_of(world, granule).previous)) {
    store(&header_of(world, previous).next, 0);
  } else {
    *owner.first = 0;
  }
  free_owned(world, granule);
}

}  // namespace troupe::detail
