// How the programs begin, and how their senders keep handlers short.
#pragma once

#include <troupe/actor.hpp>

#include "../work.hpp"

namespace bench::field {

/// The host publishes it once the actors exist. A sender also tells it to itself, to go on after a burst.
struct Go {};

/// The most sends in one handler, since no lease can end while a handler runs.
inline constexpr std::uint32_t kBurst = 256;

/// What the actors that begin a program are spawned with.
struct Cue {
  Work work;
  troupe::Topic<Go> go;
};

}  // namespace bench::field
