#include "answers.hpp"

#include <utility>

namespace bench::field {
namespace {

std::uint64_t fibonacci_number(std::uint32_t n) {
  std::uint64_t number = 0;
  for (std::uint64_t next = 1; n != 0; --n) number = std::exchange(next, next + number);
  return number;
}

/// Adds up `term(index, random)` over the first `length` numbers of each of `count` random sequences.
template <class Term>
std::uint64_t sum_over(const Work& work, std::uint32_t count, std::uint64_t length, Term term) {
  std::uint64_t sum = 0;
  for (std::uint32_t index = 0; index < count; ++index) {
    std::uint64_t random = work.seed_of(index);
    for (std::uint64_t i = 0; i < length; ++i) sum += term(index, random = next_random(random));
  }
  return sum;
}

/// A pair passes its value on unchanged but for the step; a ring's members also mix in their places.
std::uint64_t answer_of_chains(const Work& work) {
  const std::uint32_t places = work.program == Program::ring ? work.members : 1;
  std::uint64_t answer = 0;
  for (std::uint32_t copy = 0; copy < work.copies; ++copy) {
    std::uint64_t value = work.seed_of(copy);
    for (std::uint32_t hop = 1; hop <= work.rounds; ++hop) value = next_random(value ^ hop % places);
    answer += digest(copy * places + work.rounds % places, value);
  }
  return answer;
}

std::uint64_t answer_of_banks(const Work& work) {
  return sum_over(work, work.copies, work.rounds, [&](std::uint32_t bank, std::uint64_t random) {
    const auto [from, to, cents] = payment_for(random, work.members);
    const std::uint32_t first = bank * work.members;
    return digest(first + to, cents) - digest(first + from, cents) + digest(bank, 1);
  });
}

}  // namespace

std::uint64_t actors_in(const Work& work) {
  const std::uint64_t copies = work.copies;
  switch (work.program) {
    case Program::ping_pong:
    case Program::counting: return 2 * copies;
    case Program::fibonacci: return 2 * fibonacci_number(work.rounds) - 1;
    case Program::banking: return copies * (work.members + 1);
    default: return copies * work.members;
  }
}

std::uint64_t messages_in(const Work& work) {
  const std::uint64_t rounds = work.rounds;
  switch (work.program) {
    case Program::ping_pong: return 2 * rounds * work.copies;
    case Program::ring:
    case Program::counting: return rounds * work.copies;
    case Program::fibonacci: return 2 * actors_in(work);
    case Program::big: return 2 * rounds * work.members;
    case Program::banking: return 4 * rounds * work.copies;
    case Program::crowd: return (rounds + 1) * work.members;  // With the message that starts each actor.
    default: return rounds * work.members;
  }
}

std::uint64_t answer_to(const Work& work) {
  switch (work.program) {
    case Program::ping_pong:
    case Program::ring: return answer_of_chains(work);
    case Program::counting: return sum_over(work, work.copies, work.rounds, digest);
    case Program::fork_join:
      return sum_over(work, 1, messages_in(work), [&, sent = 0U](std::uint32_t, std::uint64_t random) mutable {
        return digest(sent++ % work.members, squared_sine(random));
      });
    case Program::fibonacci: return digest(0, fibonacci_number(work.rounds));
    case Program::big:
      return sum_over(work, work.members, work.rounds, [&](std::uint32_t member, std::uint64_t random) {
        return digest(member, random_below(random, work.members) + 1);
      });
    case Program::banking: return answer_of_banks(work);
    case Program::crowd: break;
  }
  // A `Runner` seeds its baton with its index alone.
  return sum_over(Work{}, work.members, work.rounds, [&](std::uint32_t, std::uint64_t random) {
    return digest(random_below(random, work.members), random + 1);
  });
}

}  // namespace bench::field
