// What every contender is asked to do, and the arithmetic that they share.
#pragma once

#include <array>
#include <cmath>

#include "../totals.hpp"

namespace bench::field {

enum class Program : std::uint8_t { ping_pong, ring, counting, fork_join, fibonacci, big, banking, crowd };
inline constexpr std::array kProgramNames{"ping_pong", "ring", "counting", "fork_join",
                                          "fibonacci", "big",  "banking",  "crowd"};
inline const char* name_of(Program program) { return kProgramNames.at(static_cast<std::size_t>(program)); }

struct Work {
  Program program;
  std::uint32_t copies;   ///< Independent pairs, rings or banks. The other programs have one.
  std::uint32_t members;  ///< The actors of a ring, the accounts of a bank, or those of fork-join, big or the crowd.
  std::uint32_t rounds;   ///< Pings, hops or transfers for each copy or member, or the argument of Fibonacci.
  std::uint64_t seed = 0;

  /// Where the random numbers of one copy, or of one member of big, begin.
  [[nodiscard]] TROUPE_FN std::uint64_t seed_of(std::uint32_t index) const { return seed_for(seed + index); }
};

/// One run of one contender.
struct Outcome {
  double us;
  std::uint64_t answer;
};

/// An answer is the sum of these over the actors, so it changes if the wrong actor got a message.
inline std::uint64_t digest(std::size_t index, std::uint64_t result) { return (seed_for(index) | 1) * result; }

/// Fork-join's work for one message. It is cut to an integer, on which all maths libraries agree.
TROUPE_FN inline std::uint32_t squared_sine(std::uint64_t random) {
  const double sine = std::sin(static_cast<double>(random >> 48) / 1024);
  return static_cast<std::uint32_t>(sine * sine * 1000);
}

struct Payment {
  std::uint32_t from, to, cents;
};

/// Money goes to a higher account, so no accounts wait for each other in a circle.
TROUPE_FN inline Payment payment_for(std::uint64_t random, std::uint32_t accounts) {
  const std::uint32_t from = random_below(random, accounts * 4 / 5);
  return {from, from + 1 + random_below(random << 20, accounts - from - 1), 1 + random_below(random << 40, 100'000)};
}

}  // namespace bench::field
