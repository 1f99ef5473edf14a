// The thin layer of loads, stores and atomics under the protocol.
//
// On the CPU every operation here acquires and releases, which is the form that ThreadSanitizer understands. On the
// GPU they are relaxed, and the protocol calls `release_fence` and `acquire_fence` where plain data changes hands.
#pragma once

#include <troupe/kernels/base.hpp>

namespace troupe::detail {

/// Sixteen bytes that appear at once: a reader who sees `high` sees `low`.
struct alignas(16) Part {
  u64 low;
  u64 high;
};

#ifdef __CUDA_ARCH__

template <class T>
using Native = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;

#define TROUPE_ATOMIC(name, device, host)                                           \
  template <class T>                                                                \
  TROUPE_INLINE T name(T* at, std::type_identity_t<T> value) {                      \
    return device(reinterpret_cast<Native<T>*>(at), static_cast<Native<T>>(value)); \
  }

template <class T>
TROUPE_INLINE T load(const T* at) {
  return *static_cast<const volatile T*>(at);
}

template <class T>
TROUPE_INLINE void store(T* at, std::type_identity_t<T> value) {
  *static_cast<volatile T*>(at) = value;
}

/// Returns what it found.
template <class T>
TROUPE_INLINE T compare_swap(T* at, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
  return atomicCAS(reinterpret_cast<Native<T>*>(at), static_cast<Native<T>>(expected), static_cast<Native<T>>(value));
}

/// Cheaper than `fetch_add` and a fence: it does not wait for this thread's earlier stores.
TROUPE_INLINE u64 fetch_add_acquire(u64* at, u64 value) {
  u64 old;
  asm volatile("atom.acquire.gpu.global.add.u64 %0, [%1], %2;" : "=l"(old) : "l"(at), "l"(value) : "memory");
  return old;
}

/// The same for `compare_swap`.
TROUPE_INLINE u64 compare_swap_acquire(u64* at, u64 expected, u64 value) {
  u64 old;
  asm volatile("atom.acquire.gpu.global.cas.b64 %0, [%1], %2, %3;"
               : "=l"(old)
               : "l"(at), "l"(expected), "l"(value)
               : "memory");
  return old;
}

/// Reads a word that only this block writes, so its L1 cache may serve it. The compiler cannot delay it.
TROUPE_INLINE u64 load_own(const u64* at) {
  u64 value;
  asm volatile("ld.relaxed.cta.global.u64 %0, [%1];" : "=l"(value) : "l"(at) : "memory");
  return value;
}

TROUPE_INLINE void store_own(u64* at, u64 value) { *at = value; }

/// Spares the memory a store of what is there. The test is in assembly since a value may be padding, on which a branch
/// would be undefined.
TROUPE_INLINE void store_changed(u64* at, u64 was, u64 value) {
  asm volatile("{.reg .pred p; setp.ne.u64 p, %1, %2; @p st.global.u64 [%0], %2;}" ::"l"(at), "l"(was), "l"(value)
               : "memory");
}

TROUPE_INLINE Part load_part(const Part* at) {
  Part part;
  asm volatile("{.reg .b128 t; ld.relaxed.sys.global.b128 t, [%2]; mov.b128 {%0,%1}, t;}"
               : "=l"(part.low), "=l"(part.high)
               : "l"(at)
               : "memory");
  return part;
}

TROUPE_INLINE void store_part(Part* at, Part part) {
  asm volatile("{.reg .b128 t; mov.b128 t, {%1,%2}; st.relaxed.sys.global.b128 [%0], t;}" ::"l"(at), "l"(part.low),
               "l"(part.high)
               : "memory");
}

TROUPE_INLINE void release_fence() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }
TROUPE_INLINE void acquire_fence() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }
/// The same for a load whose value has been used. From Hopper on it does not wait for this thread's stores.
TROUPE_INLINE void acquire_after_load() {
#if __CUDA_ARCH__ >= 900
  asm volatile("fence.acquire.gpu;" ::: "memory");
#else
  acquire_fence();
#endif
}
TROUPE_INLINE void release_to_host() { asm volatile("fence.acq_rel.sys;" ::: "memory"); }

/// Reads a part from the block's shared memory. Left to itself, the compiler would use a slower, generic load.
TROUPE_INLINE Part load_staged(const Part* at) {
  Part part;
  const auto from = static_cast<u32>(__cvta_generic_to_shared(at));
  asm volatile("ld.shared.v2.u64 {%0,%1}, [%2];" : "=l"(part.low), "=l"(part.high) : "r"(from) : "memory");
  return part;
}

/// Takes a flag in the block's shared memory. Acquires from `give_flag`.
TROUPE_INLINE bool take_flag(u32* flag) {
  u32 old;
  const auto at = static_cast<u32>(__cvta_generic_to_shared(flag));
  asm volatile("atom.acquire.cta.shared.exch.b32 %0, [%1], 1;" : "=r"(old) : "r"(at) : "memory");
  return old == 0;
}

TROUPE_INLINE void give_flag(u32* flag) {
  const auto at = static_cast<u32>(__cvta_generic_to_shared(flag));
  asm volatile("st.release.cta.shared.u32 [%0], 0;" ::"r"(at) : "memory");
}

#else

#define TROUPE_ATOMIC(name, device, host)                      \
  template <class T>                                           \
  TROUPE_INLINE T name(T* at, std::type_identity_t<T> value) { \
    return host(at, value, __ATOMIC_ACQ_REL);                  \
  }

template <class T>
TROUPE_INLINE T load(const T* at) {
  return __atomic_load_n(at, __ATOMIC_ACQUIRE);
}

template <class T>
TROUPE_INLINE void store(T* at, std::type_identity_t<T> value) {
  __atomic_store_n(at, value, __ATOMIC_RELEASE);
}

template <class T>
TROUPE_INLINE T compare_swap(T* at, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
  __atomic_compare_exchange_n(at, &expected, value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
  return expected;
}

TROUPE_INLINE u64 fetch_add_acquire(u64* at, u64 value) { return __atomic_fetch_add(at, value, __ATOMIC_ACQ_REL); }
TROUPE_INLINE u64 compare_swap_acquire(u64* at, u64 expected, u64 value) { return compare_swap(at, expected, value); }
TROUPE_INLINE void store_own(u64* at, u64 value) { __atomic_store_n(at, value, __ATOMIC_RELAXED); }

TROUPE_INLINE void store_part(Part* at, Part part) {
  at->low = part.low;
  store(&at->high, part.high);
}

TROUPE_INLINE void release_fence() {}
TROUPE_INLINE void acquire_fence() {}
TROUPE_INLINE void acquire_after_load() {}
TROUPE_INLINE void release_to_host() {}

TROUPE_INLINE Part load_staged(const Part* at) { return *at; }
TROUPE_INLINE void store_changed(u64* at, u64 /*was*/, u64 value) { *at = value; }

// One thread runs a whole block, so nothing contends for its flags.
TROUPE_INLINE bool take_flag(u32* /*flag*/) { return true; }
TROUPE_INLINE void give_flag(u32* /*flag*/) {}

#endif

TROUPE_ATOMIC(fetch_add, atomicAdd, __atomic_fetch_add)
TROUPE_ATOMIC(fetch_or, atomicOr, __atomic_fetch_or)
TROUPE_ATOMIC(fetch_and, atomicAnd, __atomic_fetch_and)
TROUPE_ATOMIC(exchange, atomicExch, __atomic_exchange_n)
#undef TROUPE_ATOMIC

template <class T>
TROUPE_INLINE T fetch_sub(T* at, std::type_identity_t<T> value) {
  return fetch_add(at, T{0} - value);
}

/// Puts `item`, whose link is `next`, at the front of a list that is only ever taken whole.
TROUPE_INLINE void push_front(u32* first, u32 item, u32& next) {
  for (u32 expected = load(first);;) {
    next = expected;
    release_fence();  // Pairs with the fence of whoever takes the list.
    const u32 seen = compare_swap(first, expected, item);
    if (seen == expected) return;
    expected = seen;
  }
}

/// Reads two aligned words that change independently, the second no later than the first.
TROUPE_INLINE Part load_pair(const u64* at) {
#ifdef __CUDA_ARCH__
  return load_part(reinterpret_cast<const Part*>(at));
#else
  const u64 high = load(at + 1);
  return {load(at), high};
#endif
}

/// Tells the compiler that it is not in the block's memory, which a function that is not inlined cannot see. An atomic
/// then holds up its warp only where its result is used.
template <class T>
TROUPE_INLINE T* in_device_memory(T* at) {
#ifdef __CUDA_ARCH__
  __builtin_assume(__isGlobal(at));
#endif
  return at;
}

/// Adds to a counter in device memory that has one writer at a time, in the way that costs that writer least.
TROUPE_INLINE void add_own(u64* at, u64 value) {
#ifdef __CUDA_ARCH__
  // If the compiler could not tell which memory it is in, `atomicAdd` would wait for an answer.
  asm volatile("red.relaxed.gpu.global.add.u64 [%0], %1;" ::"l"(at), "l"(value));
#else
  store(at, load(at) + value);
#endif
}

/// Adds to a counter in device memory that orders nothing, and has any number of writers.
TROUPE_INLINE void bump(u64* at, u64 value) {
#ifdef __CUDA_ARCH__
  add_own(at, value);
#else
  __atomic_fetch_add(at, value, __ATOMIC_RELAXED);
#endif
}

/// Makes a word of the block's memory at most that.
TROUPE_INLINE void lower_to(u32* at, u32 value) {
#ifdef __CUDA_ARCH__
  atomicMin(at, value);
#else
  *at = least(*at, value);
#endif
}

/// Makes a counter at least that, in no order with anything else.
TROUPE_INLINE void raise_to(u64* at, u64 value) {
#ifdef __CUDA_ARCH__
  asm volatile("red.relaxed.gpu.global.max.u64 [%0], %1;" ::"l"(at), "l"(value));
#else
  u64 seen = __atomic_load_n(at, __ATOMIC_RELAXED);
  while (seen < value && !__atomic_compare_exchange_n(at, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
#endif
}

/// Reads a part if `stamped(high)` holds. Pairs with `store_part`.
template <class Stamped>
TROUPE_INLINE bool load_part_if(const Part* at, Part& part, Stamped stamped) {
#ifdef __CUDA_ARCH__
  part = load_part(at);
  return stamped(part.high);
#else
  part.high = load(&at->high);
  if (!stamped(part.high)) return false;
  part.low = at->low;
  return true;
#endif
}

/// Reads the word where a seal once was. For a stale handle that memory may now be anyone's, and in use; the read is
/// then a race by design, and yields a value that is not the seal.
#ifdef __CUDA_ARCH__
TROUPE_INLINE u64 peek(const u64* at) { return load(at); }
#else
__attribute__((no_sanitize("thread"))) TROUPE_FN inline u64 peek(const u64* at) {
  const u64 value = *static_cast<const volatile u64*>(at);
  return value;
}
TROUPE_INLINE u64 load_own(const u64* at) { return peek(at); }
#endif

}  // namespace troupe::detail
