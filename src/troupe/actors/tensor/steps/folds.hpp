// The routines that fold a chunk of an axis into one value. The order depends on the plan alone, and so do the bits.
#pragma once

#include <troupe/actors/tensor/steps/formula.hpp>

namespace troupe::detail::tensor {

/// One thread's share in a chunk: a run out of every `team`.
struct Share {
  u64 offset;      ///< Of input 1 at depth 0.
  u64 candidates;  ///< The same of input 2.
  u64 begin;
  u64 end;
  u32 team;

  template <class Work>
  TROUPE_INLINE void each_run(Work work) const {
    TROUPE_ROLLED
    for (u64 at = begin; at < end; at += team * kRun) work(at, run_within(at, end));
  }
  template <class Work>
  TROUPE_INLINE void each(Work work) const {
    each_run([&](u64 at, u32 count) {
      for (u32 i = 0; i < count; ++i) work(at + i);
    });
  }
};

TROUPE_INLINE float fold_two(Fold fold, float a, float b) {
  if (fold == Fold::sum || fold == Fold::squares) return a + b;
  // If `b` is NaN, the comparison fails.
  const float extreme = (fold == Fold::max ? a > b : a < b) ? a : b;
  return is_nan(a) ? a : extreme;
}

/// Takes the runs of a dense and aligned share a few at a time, so that their loads are under way together. Returns
/// what is left of it.
template <class Crew, DType kDType, class Take>
TROUPE_INLINE Share take_plain_runs(const Job& job, Share share, Take take) {
  constexpr u32 kTogether = 4;
  constexpr u32 kBytes = kDType == DType::f32 ? 4 : 2;
  constexpr u32 kApart = Crew::kLanes * kRun;
  const std::byte* from = job.data(1) + (share.offset + share.begin) * kBytes;
  if (job.operand(1).deep != 1 || !suits<Quad>(from)) return share;
  TROUPE_ROLLED
  for (; share.begin + (kTogether - 1) * kApart + kRun <= share.end; share.begin += kTogether * kApart) {
    Floats runs[kTogether];
    TROUPE_UNROLLED
    for (u32 i = 0; i < kTogether; ++i) runs[i] = load_plain(from + i * kApart * kBytes, kDType);
    from += kTogether * kApart * kBytes;
    TROUPE_UNROLLED
    for (const Floats& run : runs) take(run, kRun);
  }
  return share;
}

template <class Crew, Fold kFold>
TROUPE_INLINE float fold_floats(const Job& job, const Share& share) {
  constexpr u32 kNeutral = kFold == Fold::min ? kF32Infinity : kFold == Fold::max ? kF32Infinity | 1U << 31 : 0;
  const u64 deep = job.operand(1).deep;
  Floats folded = changed(Floats{}, [](float /*zero*/) { return float_from(kNeutral); });
  const auto take = [&](const Floats& run, u32 count) {
    TROUPE_UNROLLED
    for (u32 i = 0; i < kRun; ++i) {
      if (i >= count) continue;
      float& own = folded.at[i];
      own = kFold == Fold::squares ? fmaf(run.at[i], run.at[i], own) : fold_two(kFold, own, run.at[i]);
    }
  };
  const DType dtype = job.operand(1).dtype;
  const Share rest = dtype == DType::f32    ? take_plain_runs<Crew, DType::f32>(job, share, take)
                     : dtype == DType::bf16 ? take_plain_runs<Crew, DType::bf16>(job, share, take)
                     : dtype == DType::f16  ? take_plain_runs<Crew, DType::f16>(job, share, take)
                                            : share;
  rest.each_run([&](u64 at, u32 count) { take(load_run(job, 1, share.offset + at * deep, deep, count), count); });
  TROUPE_UNROLLED
  for (u32 i = 1; i < kRun; ++i) folded.at[0] = fold_two(kFold, folded.at[0], folded.at[i]);
  return folded.at[0];
}

struct Candidate {
  u64 rank;  ///< 0 for none.
  u64 index;
};

/// The one at that depth.
TROUPE_INLINE Candidate candidate_at(const Job& job, u64 offset, u64 candidates, u64 at) {
  const u64 index =
      job.data(2) == nullptr ? at : read_index(job.data(2), DType::i64, candidates + at * job.operand(2).deep);
  if (index >= job.step().limit.size) return {0, ~u64{0}};
  return {rank_of(read_float(job.data(1), job.operand(1).dtype, offset + index * job.operand(1).deep)), index};
}

TROUPE_INLINE Candidate better(const Candidate& a, const Candidate& b) {
  return a.rank > b.rank || (a.rank == b.rank && a.index < b.index) ? a : b;
}

/// A crew of one, whatever the gang.
struct Alone {
  static constexpr u32 kLanes = 1;
  TROUPE_INLINE static u32 thread() { return 0; }
  TROUPE_INLINE static u32 from_lane(u32 value, u32 /*lane*/) { return value; }
};

template <class Crew>
TROUPE_INLINE u64 fold_wholes(const Job& job, const Share& share) {
  if (job.step().fold == Fold::argmax) {
    Candidate best{0, ~u64{0}};
    share.each([&](u64 at) { best = better(best, candidate_at(job, share.offset, share.candidates, at)); });
    return across_crew<Crew>(best, [](const Candidate& a, const Candidate& b) { return better(a, b); }).index;
  }
  const u32 size = size_of(job.operand(1).dtype);
  u64 total = 0;
  share.each([&](u64 at) {
    const u64 bits = read_bits(job.data(1) + (share.offset + at * job.operand(1).deep) * size, size);
    total += job.step().fold == Fold::digest ? digest_of(bits, at) : bits;
  });
  return across_crew<Crew>(total, [](u64 a, u64 b) { return a + b; });
}

template <class Crew>
TROUPE_INLINE void fold_item(const Job& job, u64 item) {
  const Fold fold = job.step().fold;
  const Offsets offsets = locate(job.step(), 0, item);
  const u64 position = offsets.of[kPosition];
  const Share share{offsets.of[1], offsets.of[2], position + lane<Crew>() * kRun, position + job.chunk_at(position),
                    Crew::kLanes};
  if (!gives_float(fold)) {
    const u64 whole = fold_wholes<Crew>(job, share);
    if (lane<Crew>() == 0) write_as(job.data(kResult) + 8 * offsets.of[kResult], whole);
    return;
  }
  const float own = fold == Fold::sum       ? fold_floats<Crew, Fold::sum>(job, share)
                    : fold == Fold::squares ? fold_floats<Crew, Fold::squares>(job, share)
                    : fold == Fold::min     ? fold_floats<Crew, Fold::min>(job, share)
                                            : fold_floats<Crew, Fold::max>(job, share);
  const float all = across_crew<Crew>(own, [&](float a, float b) { return fold_two(fold, a, b); });
  const Divided place = divide(item, job.size());
  if (lane<Crew>() == 0) finish_in_row(job, place.quotient, place.remainder, 1, {{all}});
}

template <class Gang>
TROUPE_COLD void run_fold_crews(Job job) {
  for_each_crew_item<Gang>(job, count_outer(job.step(), 0), [&](u64 item) { fold_item<Gang>(job, item); });
}

template <class Gang>
TROUPE_COLD void run_fold_alone(Job job) {
  for_each_item<Gang>(job, count_outer(job.step(), 0), [&](u64 item) { fold_item<Alone>(job, item); });
}

}  // namespace troupe::detail::tensor
