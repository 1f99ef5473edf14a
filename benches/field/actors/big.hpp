// Big: every actor pings a random one, and waits for the answer before it pings again.
#pragma once

#include "go.hpp"

namespace bench::field {

struct Neighbour;

struct Hail {
  troupe::Ref<Neighbour> from;
};
struct Greeting {
  std::uint32_t index;
};

struct Neighbour {
  using Accepts = troupe::Messages<Hail, Greeting, Go>;
  Cue cue;
  troupe::Range<Neighbour> all{};
  std::uint64_t random = 0;
  std::uint32_t index = 0;
  std::uint32_t answered = 0;
  std::uint64_t result = 0;

  TROUPE_FN void start(troupe::Context& context) {
    all = context.range(*this);
    index = context.index();
    random = cue.work.seed_of(index);
    context.subscribe(*this, cue.go);
  }
  TROUPE_FN void on(Go /*go*/, troupe::Context& context) { hail_someone(context); }
  TROUPE_FN void on(Hail hail, troupe::Context& context) const { context.tell(hail.from, Greeting{index}); }
  TROUPE_FN void on(Greeting greeting, troupe::Context& context) {
    result += greeting.index + 1;
    if (++answered != cue.work.rounds) hail_someone(context);
  }
  TROUPE_FN void hail_someone(troupe::Context& context) {
    random = next_random(random);
    context.tell(all[random_below(random, all.size())], Hail{context.self(*this)});
  }
};

}  // namespace bench::field
