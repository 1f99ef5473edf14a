// The standard headers and the annotations that code inside a pool may use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#ifdef __CUDACC__
/// Marks a function that runs inside a pool: every handler, and everything that a handler calls.
#define TROUPE_FN __host__ __device__
#else
#define TROUPE_FN
#endif

#define TROUPE_INLINE TROUPE_FN inline __attribute__((always_inline))
// Rare paths stay out of line, so that they cost the common path neither registers nor instruction cache.
#define TROUPE_COLD TROUPE_FN inline __attribute__((noinline))

#ifdef __CUDA_ARCH__
// Goes before a loop that nvcc would unroll at a cost in registers and for no gain.
#define TROUPE_ROLLED _Pragma("unroll 1")
#else
#define TROUPE_ROLLED
#endif

// g++ mistakes the copying of a message's padding for a use of uninitialised data.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#define TROUPE_BEGIN_COPYING_PADDING                                                         \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wmaybe-uninitialized\"") \
      _Pragma("GCC diagnostic ignored \"-Wuninitialized\"")
#define TROUPE_END_COPYING_PADDING _Pragma("GCC diagnostic pop")
#else
#define TROUPE_BEGIN_COPYING_PADDING
#define TROUPE_END_COPYING_PADDING
#endif

namespace troupe::detail {

using u8 = std::uint8_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

template <class T>
TROUPE_INLINE constexpr T least(T a, T b) {
  return b < a ? b : a;
}

template <class T>
TROUPE_INLINE constexpr T divide_up(T value, std::type_identity_t<T> unit) {
  return (value + unit - 1) / unit;
}

template <class T>
TROUPE_INLINE constexpr T round_up(T value, std::type_identity_t<T> unit) {
  return divide_up(value, unit) * unit;
}

/// A mask of the lowest `count` bits, for a count from 0 to 32.
TROUPE_INLINE constexpr u32 low_bits(u32 count) { return count >= 32 ? ~0U : (1U << count) - 1; }

}  // namespace troupe::detail
