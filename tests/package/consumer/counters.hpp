// Two pools in a namespace, for one target.
#pragma once

#include <step.hpp>
#include <troupe/actor.hpp>

namespace counters {

struct Tick {};

template <int Direction>
struct Counter {
  using Accepts = troupe::Messages<Tick>;
  int count = 0;

  TROUPE_FN int on(Tick /*tick*/) { return count += Direction * kStep; }
};

using Up = troupe::Pool<Counter<1>>;
using Down = troupe::Pool<Counter<-1>>;

}  // namespace counters
