// Thread ring: one token goes round a ring of actors.
#pragma once

#include "go.hpp"

namespace bench::field {

struct Token {
  std::uint64_t value;
  std::uint32_t hops_left;
};

struct Link {
  using Accepts = troupe::Messages<Token, Go>;
  Cue cue;
  troupe::Ref<Link> next{};
  std::uint32_t place = 0;
  std::uint64_t result = 0;

  TROUPE_FN void start(troupe::Context& context) {
    place = context.index() % cue.work.members;
    next = context.range(*this)[context.index() - place + (place + 1) % cue.work.members];
    if (place == 0) context.subscribe(*this, cue.go);
  }
  TROUPE_FN void on(Go /*go*/, troupe::Context& context) const {
    context.tell(next, Token{cue.work.seed_of(context.index() / cue.work.members), cue.work.rounds - 1});
  }
  TROUPE_FN void on(Token token, troupe::Context& context) {
    const std::uint64_t value = next_random(token.value ^ place);
    if (token.hops_left == 0) {
      result = value;
    } else {
      context.tell(next, Token{value, token.hops_left - 1});
    }
  }
};

}  // namespace bench::field
