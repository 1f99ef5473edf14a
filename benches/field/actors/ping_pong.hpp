// Ping-pong: two actors pass one message back and forth.
#pragma once

#include "go.hpp"

namespace bench::field {

struct Pinger;

struct Ping {
  troupe::Ref<Pinger> from;
  std::uint64_t value;
};
struct Pong {
  std::uint64_t value;
};

struct Ponger {
  using Accepts = troupe::Messages<Ping>;

  TROUPE_FN static void on(Ping ping, troupe::Context& context);
};

struct Pinger {
  using Accepts = troupe::Messages<Pong, Go>;
  Cue cue;
  troupe::Range<Ponger> pongers;
  troupe::Ref<Ponger> partner{};
  std::uint32_t pings = 0;
  std::uint64_t result = 0;

  TROUPE_FN void start(troupe::Context& context) {
    partner = pongers[context.index()];
    context.subscribe(*this, cue.go);
  }
  TROUPE_FN void on(Go /*go*/, troupe::Context& context) { on(Pong{cue.work.seed_of(context.index())}, context); }
  TROUPE_FN void on(Pong pong, troupe::Context& context) {
    result = pong.value;
    if (pings++ != cue.work.rounds) context.tell(partner, Ping{context.self(*this), pong.value});
  }
};

TROUPE_FN inline void Ponger::on(Ping ping, troupe::Context& context) {
  context.tell(ping.from, Pong{next_random(ping.value)});
}

}  // namespace bench::field
