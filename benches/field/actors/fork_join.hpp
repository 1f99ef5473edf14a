// Fork-join throughput: the host deals small jobs to workers in turn.
#pragma once

#include "go.hpp"

namespace bench::field {

struct Angle {
  std::uint64_t random;
};

struct Hand {
  using Accepts = troupe::Messages<Angle>;
  std::uint64_t result = 0;

  TROUPE_FN void on(Angle angle) { result += squared_sine(angle.random); }
};

}  // namespace bench::field
