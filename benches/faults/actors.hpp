// The actors whose restarts, timers and checkpoints are timed.
#pragma once

#include <troupe/actor.hpp>

#include "../totals.hpp"

namespace bench {

struct Trip {};
struct CountRestarts {};

struct Fuse {
  using Accepts = troupe::Messages<Trip, CountRestarts>;
  static constexpr troupe::Schema kSchema{"bench.Fuse"};
  std::uint64_t restarts = 0;

  TROUPE_FN void restart(const Fuse& old, troupe::Error /*cause*/) { restarts = old.restarts + 1; }
  TROUPE_FN static void on(Trip /*trip*/, troupe::Context& context) { context.fail(troupe::kApplicationError<0>); }
  TROUPE_FN std::uint64_t on(CountRestarts /*count*/) const { return restarts; }
};

struct Ring {};

/// As it starts, it sets a timer for a random moment of the second that begins at `due`.
struct Sleeper {
  using Accepts = troupe::Messages<Ring>;
  static constexpr troupe::Schema kSchema{"bench.Sleeper"};
  std::uint64_t seed;
  troupe::Duration due;
  troupe::Duration lateness{};
  std::uint32_t rings = 0;

  TROUPE_FN void start(troupe::Context& context) {
    due += troupe::Duration(random_below(next_random(seed_for(seed + context.index())), 1'000'000'000));
    if (!context.tell_after(due - context.now(), context.self(*this), Ring{})) context.stop();
  }
  TROUPE_FN void on(Ring /*ring*/, troupe::Context& context) {
    lateness = context.now() - due;
    ++rings;
  }
};

struct Touch {};

/// 256 bytes of random state.
struct Record {
  using Accepts = troupe::Messages<Touch>;
  static constexpr troupe::Schema kSchema{"bench.Record"};
  std::uint64_t touches = 0;
  std::uint64_t words[31] = {};

  TROUPE_FN explicit Record(std::uint64_t seed) { words[0] = seed; }
  TROUPE_FN void fill(std::uint64_t index) {
    std::uint64_t random = seed_for(words[0] + index);
    for (std::uint64_t& word : words) word = random = next_random(random);
  }
  TROUPE_FN void start(troupe::Context& context) { fill(context.index()); }
  TROUPE_FN std::uint64_t on(Touch /*touch*/) { return ++touches; }
};

using Service = troupe::Pool<Fuse, Sleeper, Record>;

}  // namespace bench
