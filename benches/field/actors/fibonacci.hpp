// Fibonacci: an actor for each call of the recursion, which stops once it has answered.
#pragma once

#include "counting.hpp"

namespace bench::field {

struct Compute {
  std::uint32_t n;
};

struct Term {
  using Accepts = troupe::Messages<Compute, Increase>;
  troupe::Recipient<Increase> parent;
  std::uint64_t first = 0;  ///< No term is 0.

  TROUPE_FN void on(Compute compute, troupe::Context& context) const {
    if (compute.n <= 2) return finish(1, context);
    const auto children = context.spawn<Term>(2, context.self(*this));
    context.tell((*children)[0], Compute{compute.n - 1});
    context.tell((*children)[1], Compute{compute.n - 2});
  }
  TROUPE_FN void on(Increase part, troupe::Context& context) {
    if (first != 0) finish(first + part.amount, context);
    first = part.amount;
  }
  TROUPE_FN void finish(std::uint64_t value, troupe::Context& context) const {
    context.tell(parent, Increase{value});
    context.stop();
  }
};

}  // namespace bench::field
