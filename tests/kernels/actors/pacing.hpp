// Ways for a test to decide how long a handler runs.
#pragma once

#include <troupe/actor.hpp>

namespace cast {

using u32 = std::uint32_t;
using u64 = std::uint64_t;
using troupe::Context;
using troupe::Error;

TROUPE_FN inline void spin(u64 ns) {
  if (ns == 0) return;
  for (const u64 began = troupe::detail::now_ns(); troupe::detail::now_ns() - began < ns;) {
  }
}

/// Two words that a running handler shares with the host: whether it has arrived, and whether it may go on.
struct Latch {
  troupe::View<u64> words;

  /// It gives up in the end, so that a failed test cannot hang the device.
  TROUPE_FN void wait(Context& context) const {
    constexpr u64 kPatienceNs = 8'000'000'000;
    const auto open = context.open(words);
    troupe::detail::store(open.data(), 1);
    for (const u64 began = troupe::detail::now_ns(); troupe::detail::now_ns() - began < kPatienceNs;) {
      if (troupe::detail::load(open.data() + 1) != 0) return;  // Pairs with the write in `Hold::release`.
      troupe::detail::pause(1000);
    }
  }
};

/// Spreads nearby numbers over 64 bits.
TROUPE_FN constexpr u64 mix(u64 value) {
  value = (value + 0x9E3779B97F4A7C15ULL) * 0xBF58476D1CE4E5B9ULL;
  value = (value ^ value >> 29) * 0x94D049BB133111EBULL;
  return value ^ value >> 32;
}

}  // namespace cast
