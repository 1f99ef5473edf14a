// The end of a thin product: one thread adds up the warps' sums for an element, applies the formula and stores it.
#pragma once

#include <troupe/actors/tensor/cuda/relay.hpp>
#include <troupe/actors/tensor/cuda/thin_tiles.hpp>

namespace troupe::detail::tensor {

inline constexpr u32 kThinWarps = 16;
/// The depth that a warp takes at a time: a run for each of four lanes.
inline constexpr u32 kSlab = 4 * kRun;
/// From one row of a warp's sums to the next, which keeps rows out of one another's banks.
inline constexpr u32 kThinPitch = 2 * kThinColumns + 8;
inline constexpr u32 kThinRoom = kThinWarps * kThinRows * kThinPitch * sizeof(float);

inline constexpr u32 kFirstOther = 3;
inline constexpr u32 kOthers = kPosition - kFirstOther;

/// A task's form: how a thin product ends.
class ThinForm {
 public:
  /// What is left of the formula after the adds.
  enum class Rest : u32 { none, relu, unary, other };

  TROUPE_INLINE explicit ThinForm(u32 bits) : bits_(bits) {}

  TROUPE_INLINE static u32 of(const Task& task) {
    const Step& step = task.step;
    u32 adds = 0;
    while (adds < least<u32>(step.terms, kOthers) && step.formula[adds].op == Op::add &&
           step.formula[adds].operand == kFirstOther + adds)
      ++adds;
    const Op op = step.formula[adds].op;
    const Rest rest = step.terms == adds                       ? Rest::none
                      : step.terms > adds + 1 || is_binary(op) ? Rest::other
                      : op == Op::relu                         ? Rest::relu
                                                               : Rest::unary;
    u32 bits =
        adds | static_cast<u32>(rest) << 2 | (task.relay_out != nullptr ? 1U : 0U) << 4 | static_cast<u32>(op) << 24;
    TROUPE_ROLLED
    for (u32 number = 0; number < kPosition; ++number) {
      const DType dtype = step.operands[number].dtype;
      bits |= (dtype == DType::f16 ? 1U : dtype == DType::bf16 ? 2U : 0U) << (8 + 2 * number);
    }
    return bits;
  }

  /// So many terms at the formula's start add the other inputs, in their order.
  [[nodiscard]] TROUPE_INLINE u32 adds() const { return bits_ & 3; }
  [[nodiscard]] TROUPE_INLINE Rest rest() const { return static_cast<Rest>(bits_ >> 2 & 3); }
  [[nodiscard]] TROUPE_INLINE Op unary() const { return static_cast<Op>(bits_ >> 24); }
  [[nodiscard]] TROUPE_INLINE bool relays() const { return (bits_ & 1U << 4) != 0; }
  [[nodiscard]] TROUPE_INLINE bool is_half(u32 number) const { return (bits_ & 3U << (8 + 2 * number)) != 0; }
  [[nodiscard]] TROUPE_INLINE bool is_f16(u32 number) const { return (bits_ & 1U << (8 + 2 * number)) != 0; }

 private:
  u32 bits_;
};

/// All that follows the wait for the inputs is one warp's chain of instructions, so it has few branches and few looks
/// at the task.
template <class Gang, class Offset>
class ThinElement {
 public:
  TROUPE_INLINE ThinElement(const Job& job, const Patch& patch) : job_(job), form_(job.task().form) {
    const u32 shift = patch.columns > kThinColumns ? 5 : 4;
    if ((Gang::thread() - lane<Gang>()) >> shift >= patch.rows) return;
    const u32 row = Gang::thread() >> shift;
    const u32 column = Gang::thread() & low_bits(shift);
    works_ = true;
    kept_ = Near<const float>(reinterpret_cast<const float*>(job.room()) + row * kThinPitch + column);
    if (row >= patch.rows || column >= patch.columns) return;
    const PatchRow<Offset> line(job, patch, row);
    const auto address = [&](u32 number) {
      return patch.corners[number] + (line.offset(job, number, column) << (form_.is_half(number) ? 1 : 2));
    };
    if (!form_.relays()) {
      result_ = address(kResult);
    } else if (const u32 element = row * static_cast<u32>(job.size()) + patch.column + column; element % 4 == 0) {
      result_ = reinterpret_cast<std::byte*>(job.task().relay_out + element / 4);
    }
    TROUPE_UNROLLED
    for (u32 i = 0; i < kOthers; ++i) {
      if (patch.corners[kFirstOther + i] != nullptr) sources_[i] = address(kFirstOther + i);
    }
  }

  /// Starts loading the formula's inputs.
  TROUPE_INLINE void fetch() {
    TROUPE_UNROLLED
    for (u32 i = 0; i < kOthers; ++i) {
      const bool real = sources_[i] != nullptr;
      if (real && form_.is_half(kFirstOther + i)) others_[i] = read_as<u16>(sources_[i]);
      if (real && !form_.is_half(kFirstOther + i)) others_[i] = read_as<u32>(sources_[i]);
    }
  }

  /// Adds up what the warps have kept, in a fixed order.
  TROUPE_INLINE void finish() const {
    using Rest = ThinForm::Rest;
    if (!works_) return;
    const u64 stamp = job_.rota().stamp;
    float parts[kThinWarps];
    TROUPE_UNROLLED
    for (u32 warp = 0; warp < kThinWarps; ++warp) parts[warp] = kept_.get()[warp * kThinRows * kThinPitch];
    float others[kOthers];
    TROUPE_UNROLLED
    for (u32 i = 0; i < kOthers; ++i) {
      const float as_f16 = from_f16(others_[i]);
      const float as_other = float_from(others_[i] << (form_.is_half(kFirstOther + i) ? 16 : 0));
      others[i] = form_.is_f16(kFirstOther + i) ? as_f16 : as_other;
    }
    float sum = sum_of<kThinWarps>(parts);
    TROUPE_UNROLLED
    for (u32 i = 0; i < kOthers; ++i) sum = i < form_.adds() ? sum + others[i] : sum;
    if (form_.rest() == Rest::relu) sum = apply_known_unary(Op::relu, sum);
    if (form_.rest() >= Rest::unary) {
      const auto load = [&](u32 number) {
        return number == kFirstOther ? others[0] : number == kFirstOther + 1 ? others[1] : others[2];
      };
      sum =
          form_.rest() == Rest::unary ? apply_unary(form_.unary(), sum) : apply_formula(job_, sum, load, form_.adds());
    }
    const u32 half = to_halves(form_.is_f16(kResult) ? DType::f16 : DType::bf16, sum, 0);
    if (form_.relays()) return relay_out<Gang>(reinterpret_cast<Part*>(result_), stamp, half);
    if (result_ == nullptr) return;
    form_.is_half(kResult) ? write_as(result_, static_cast<u16>(half)) : write_as(result_, sum);
  }

 private:
  template <u32 kCount>
  TROUPE_INLINE static float sum_of(const float* parts) {
    if constexpr (kCount == 1) {
      return *parts;
    } else {
      return sum_of<kCount / 2>(parts) + sum_of<kCount / 2>(parts + kCount / 2);
    }
  }

  Job job_;
  ThinForm form_;
  bool works_ = false;  ///< The thread's warp has elements.
  Near<const float> kept_{};
  std::byte* result_ = nullptr;
  const std::byte* sources_[kOthers]{};
  u32 others_[kOthers]{};
};

}  // namespace troupe::detail::tensor
