// The work that the actors, their baselines and the checks all do, and the random numbers that they do it on.
#pragma once

#include <troupe/kernels/base.hpp>

namespace bench {

/// A xorshift step: cheap enough not to show in a rate, and the same on the host and the device.
TROUPE_FN inline std::uint64_t next_random(std::uint64_t x) {
  x ^= x << 13;
  x ^= x >> 7;
  return x ^ x << 17;
}

TROUPE_FN inline std::uint64_t seed_for(std::uint64_t number) { return (number + 1) * 0x9E3779B97F4A7C15ULL; }

TROUPE_FN inline std::uint32_t random_below(std::uint64_t random, std::size_t limit) {
  return static_cast<std::uint32_t>((random >> 32) * static_cast<std::uint32_t>(limit) >> 32);
}

struct Payload {
  std::uint64_t a, b, c, d;
  bool operator==(const Payload&) const = default;
};

TROUPE_FN inline Payload payload_of(std::uint64_t random) { return {random, random >> 7, random << 9, random >> 31}; }

struct Totals {
  std::uint64_t count = 0;
  std::uint64_t sum = 0;
  bool operator==(const Totals&) const = default;

  TROUPE_FN void add(const Payload& payload) {
    ++count;
    sum += payload.a + payload.b + payload.c + payload.d;
  }
  TROUPE_FN Payload answer(const Payload& payload) {
    add(payload);
    return {count, sum, payload.a, payload.d};
  }
};

}  // namespace bench
