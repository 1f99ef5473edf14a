// The one table of operations on elements.
#pragma once

#include <troupe/kernels/base.hpp>

// The name, and the result for the floats `x` and `y`. Checkpoints store the values, so a new unary operation goes
// at the end, and a new binary one needs a new version of `Worker::kSchema` and a migration.
#define TROUPE_BINARY_OPS(X) \
  X(add, x + y)              \
  X(sub, x - y)              \
  X(mul, (x) * (y))          \
  X(div, x / y)

#define TROUPE_UNARY_OPS(X)      \
  X(neg, -x)                     \
  X(sqrt, sqrtf(x))              \
  X(exp, expf(x))                \
  X(log, logf(x))                \
  X(sin, sinf(x))                \
  X(cos, cosf(x))                \
  X(tanh, tanhf(x))              \
  X(sigmoid, 1 / (1 + expf(-x))) \
  X(relu, x < 0 ? 0 : x)         \
  X(gelu, 0.5F * x * erfcf(-0.70710678F * x))

#define TROUPE_ROUNDING_OPS(X)         \
  X(to_f16, rounded_to(DType::f16, x)) \
  X(to_bf16, rounded_to(DType::bf16, x))

#define TROUPE_OPS(X) TROUPE_BINARY_OPS(X) TROUPE_ROUNDING_OPS(X) TROUPE_UNARY_OPS(X)

namespace troupe::detail::tensor {

enum class Op : u8 {
#define TROUPE_OP_NAME(name, result) name,
  TROUPE_OPS(TROUPE_OP_NAME)
#undef TROUPE_OP_NAME
};

TROUPE_INLINE constexpr bool is_binary(Op op) { return op < Op::to_f16; }

constexpr const char* name_of(Op op) {
  switch (op) {
#define TROUPE_OP_SPELLING(name, result) \
  case Op::name: return #name;
    TROUPE_OPS(TROUPE_OP_SPELLING)
#undef TROUPE_OP_SPELLING
  }
  return "";
}

/// What becomes of the elements along an axis. Checkpoints store the values.
enum class Fold : u8 {
  sum,
  squares,
  min,
  max,
  argmax,
  digest,  ///< A hash of the bits of elements and their positions; see `digest_of`.
  digests  ///< The sum of such hashes.
};

TROUPE_INLINE constexpr bool gives_float(Fold fold) { return fold < Fold::argmax; }

/// An element's share in a digest. For one position, no two values have the same.
TROUPE_INLINE constexpr u64 digest_of(u64 bits, u64 position) {
  const auto stir = [](u64 value) {
    value = (value ^ value >> 32) * 0xD6E8FEB86659FD93ULL;
    value = (value ^ value >> 32) * 0xD6E8FEB86659FD93ULL;
    return value ^ value >> 32;
  };
  return stir(bits + stir(position + 1));
}

}  // namespace troupe::detail::tensor
