// Counting: a producer floods a counter, and then asks for the total.
#pragma once

#include "go.hpp"

namespace bench::field {

struct Increase {
  std::uint64_t amount;
};
struct Retrieve {};

struct Tally {
  using Accepts = troupe::Messages<Increase, Retrieve>;
  std::uint64_t result = 0;

  TROUPE_FN void on(Increase increase) { result += increase.amount; }
  [[nodiscard]] TROUPE_FN std::uint64_t on(Retrieve /*retrieve*/) const { return result; }
};

struct Producer {
  using Accepts = troupe::Messages<Go, troupe::Reply<std::uint64_t>>;
  Cue cue;
  troupe::Range<Tally> tallies;
  std::uint64_t random = 0;
  std::uint32_t sent = 0;
  std::uint64_t result = 0;

  TROUPE_FN void start(troupe::Context& context) {
    random = cue.work.seed_of(context.index());
    context.subscribe(*this, cue.go);
  }
  TROUPE_FN void on(Go go, troupe::Context& context) {
    const troupe::Ref<Tally> tally = tallies[context.index()];
    do {
      random = next_random(random);
      context.tell(tally, Increase{random});
      ++sent;
    } while (sent != cue.work.rounds && sent % kBurst != 0);
    if (sent != cue.work.rounds) {
      context.tell(context.self(*this), go);
    } else {
      context.ask(*this, tally, Retrieve{});
    }
  }
  TROUPE_FN void on(troupe::Reply<std::uint64_t> total) { result = total.value; }
};

}  // namespace bench::field
