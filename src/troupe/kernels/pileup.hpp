// Whose backlog it is.
//
// Counting each message as it is sent would cost a second atomic for each. So a page that overflows is charged to the
// message that found it full, and its jump tells the reader whom to credit.
#pragma once

#include <troupe/kernels/meters.hpp>
#include <troupe/kernels/slot.hpp>

namespace troupe::detail {

TROUPE_INLINE constexpr bool is_for_handler(Header header) {
  return header.kind() == Kind::tell || header.kind() == Kind::ask;
}

/// The pool, type and id of a message, or zero if it is for no handler in a pool. Its id is then past any type's.
struct Label {
  u32 bits = 0;

  TROUPE_INLINE static constexpr Label of(u64 target, Header header) {
    if (!kCounts || !is_for_handler(header) || Address{target}.pool() == kHostPool) return {};
    return {(header.id() + 1) << 9 | (static_cast<u32>(target) & 511)};
  }
  TROUPE_INLINE static constexpr Label in(const Part& first) { return of(first.low, Header::in(first)); }
  [[nodiscard]] TROUPE_INLINE constexpr u32 pool() const { return Address{bits}.pool(); }
  [[nodiscard]] TROUPE_INLINE constexpr u32 type() const { return Address{bits}.type(); }
  [[nodiscard]] TROUPE_INLINE constexpr u32 id() const { return (bits >> 9) - 1; }
};

/// The type and the kind that a page is charged to, or zero.
struct Charge {
  u32 bits = 0;

  TROUPE_INLINE static Charge in(const Part* jump) { return {word_at(jump, 1)}; }
  [[nodiscard]] TROUPE_INLINE Pileup& of_type(PoolMeters& meters) const { return meters.pileups[bits % kMaxTypes]; }
  [[nodiscard]] TROUPE_INLINE Pileup& of_kind(PoolMeters& meters) const {
    return meters.kinds()[bits / kMaxTypes - 1].pileup;
  }
};

/// Charges one page, if the label is that of a handler.
TROUPE_INLINE Charge charge_page(const PoolGauges* gauges, Label label) {
  // Volatile, since the pool may be newer than what a cache holds.
  const volatile PoolGauges::Directory& directory = gauges[label.pool()].directory;
  const u32 first_kind = directory.first_kinds[label.type()];
  const u32 end_kind = directory.first_kinds[label.type() + 1];
  PoolMeters* meters = directory.meters.pool;
  if (label.id() >= end_kind - first_kind) return {};
  const Charge charge{(first_kind + label.id() + 1) * kMaxTypes + label.type()};
  bump(&charge.of_type(*meters).added, 1);
  bump(&charge.of_kind(*meters).added, 1);
  return charge;
}

/// Takes an amount from a pileup, if there is one. The peak is noted apart, so that other work can hide the wait.
class Removal {
 public:
  TROUPE_INLINE Removal(Pileup* pileup, u64 amount) : pileup_(pileup) {
    if (pileup == nullptr) return;
    added_ = load(&pileup->added);
    removed_ = fetch_add(in_device_memory(&pileup->removed), amount);
  }

  /// Notes the size that it had before. A race can make that too small.
  TROUPE_INLINE void note_peak() const {
    if (added_ > removed_) raise_to(&pileup_->most, added_ - removed_);
  }

 private:
  Pileup* pileup_;
  u64 added_ = 0;
  u64 removed_ = 0;
};

}  // namespace troupe::detail
