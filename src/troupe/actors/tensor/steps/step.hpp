// One step of a program: a routine, the index space of its result, and how each operand lies in that space.
// Steps are stored in checkpoints, so a change here needs a new version of the worker's schema.
#pragma once

#include <troupe/actors/data/dtype.hpp>
#include <troupe/actors/tensor/ops.hpp>

namespace troupe::detail::tensor {

/// A shape's eight, the batch, the chunks of a long axis, and the one along which a product's rows share an input.
inline constexpr u32 kDims = 11;
inline constexpr u32 kOperands = 7;
inline constexpr u32 kTerms = 8;
/// Steps come in groups. A step waits for those that it names in its own group, and for all of the group before.
inline constexpr u32 kGroup = 10;

inline constexpr u32 kResult = 0;
/// Has no memory. Its offset is where the chunk starts along the depth.
inline constexpr u32 kPosition = kOperands - 1;

/// What a size is multiplied by in a run.
enum class Scale : u8 { fixed, length, batch };

struct Dim {
  u64 size = 1;
  Scale scale = Scale::fixed;

  TROUPE_INLINE constexpr bool operator==(const Dim& other) const { return size == other.size && scale == other.scale; }
};

/// Inputs are numbered from 1. The depth is an axis that the result lacks. Checkpoints store the values, and the
/// questions below go by their order.
#define TROUPE_ROUTINES(X)                                                                                       \
  X(carry_in)   /* From the requests of a batch to the program's own memory. */                                  \
  X(carry_out)  /* And back. */                                                                                  \
  X(map)        /* The formula, of input 1. */                                                                   \
  X(move)       /* The bits of input 1. */                                                                       \
  X(transpose)  /* The same, where input 1 is dense along the last dimension but one. */                         \
  X(gather)     /* Input 1, at the depth that input 2 gives. */                                                  \
  X(mark)       /* The result, at the depth that input 1 gives, becomes at least the position plus one. */       \
  X(overlay)    /* Input 1 at the depth that input 2 gives less one, or where that is zero input 3. */           \
  X(fold_crews) /* Folds a chunk of input 1, by a crew. For an argmax, input 2 may list the candidates. */       \
  X(fold_alone) /* The same by a thread. */                                                                      \
  X(top)        /* The indices of the largest in a chunk, with the inputs of an argmax; -1 past the last. */     \
  X(softmax)    /* These two along the last dimension of input 1. */                                             \
  X(normalise)                                                                                                   \
  X(attention) /* Queries, keys, values and perhaps a mask. The depth is the keys, and the chunk their width. */ \
  X(product)   /* Of a chunk of inputs 1 and 2. Input 2 is the same all along the last dimension but two. */

enum class Routine : u8 {
#define TROUPE_ROUTINE_NAME(name) name,
  TROUPE_ROUTINES(TROUPE_ROUTINE_NAME)
#undef TROUPE_ROUTINE_NAME
};

TROUPE_INLINE constexpr bool carries(Routine routine) { return routine <= Routine::carry_out; }
TROUPE_INLINE constexpr bool copies_bits(Routine routine) {
  return routine >= Routine::move && routine <= Routine::overlay;
}
TROUPE_INLINE constexpr bool is_indexed(Routine routine) {
  return routine >= Routine::gather && routine <= Routine::overlay;
}
/// Whether it makes an element from several.
TROUPE_INLINE constexpr bool combines(Routine routine) { return routine >= Routine::fold_crews; }
/// Whether one item of work covers the result's last dimension, or a tile of it.
TROUPE_INLINE constexpr bool takes_rows(Routine routine) { return routine >= Routine::top; }
TROUPE_INLINE constexpr bool is_costly_in_rows(Routine routine) { return routine > Routine::top; }
TROUPE_INLINE constexpr bool has_product(Routine routine) { return routine >= Routine::attention; }

/// A formula changes each element of the result by one term after another, in F32.
struct Term {
  static constexpr u8 kConstant = 0;
  static constexpr u8 kLength = 255;

  Op op = Op::add;
  u8 operand = kConstant;  ///< The other side of a binary op: an input, or one of those two.
  bool reversed = false;   ///< The other side is the left.
  float constant = 0;
};

enum class Home : u8 { none, weight, port, temporary };

struct Operand {
  Home home = Home::none;
  DType dtype = DType::f32;
  u32 index = 0;   ///< Which weight or port.
  u64 offset = 0;  ///< In bytes. A temporary's counts from the start of the program's memory.
  u64 deep = 0;    ///< The stride along the depth. Strides are in elements.
  u64 strides[kDims]{};
};

struct alignas(16) Step {
  Routine routine = Routine::map;
  Fold fold = Fold::sum;
  u8 rank = 0;
  u8 terms = 0;
  bool portable = false;    ///< See `ComputeOptions::portable_matmul`.
  std::uint16_t waits = 0;  ///< The steps of its group whose results it reads, as bits.
  float parameter = 0;      ///< The epsilon of `normalise`, or the scale of `attention`.
  u64 chunk = 0;
  u64 relay =
      0;  ///< Unless 0, where in the program's memory it may hand its result to the next step: see `cuda/relay.hpp`.
  Dim depth{};
  Dim limit{};  ///< Indices must be below this.
  Dim dims[kDims]{};
  Term formula[kTerms]{};
  Operand operands[kOperands]{};
};

/// A relay has at most so many rows and elements, and takes so many bytes for each.
inline constexpr u32 kRelayRows = 16;
inline constexpr u32 kRelayElements = 4096;
inline constexpr u32 kRelayElementBytes = 4;

inline constexpr u32 kTopChunk = 4096;
inline constexpr u32 kMaxHeadWidth = 128;

}  // namespace troupe::detail::tensor
