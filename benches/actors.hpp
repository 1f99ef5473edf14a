// The actors that the suites time.
#pragma once

#include <troupe/actor.hpp>

#include "totals.hpp"

namespace bench {

struct Add : Payload {};
struct Query : Payload {};

/// Sixteen bytes of state, for asks and tells from the host.
struct Counter {
  using Accepts = troupe::Messages<Query, Add>;
  Totals totals;

  TROUPE_FN Payload on(const Query& query) { return totals.answer(query); }
  TROUPE_FN void on(const Add& add) { totals.add(add); }
};

/// Sixteen bytes of state that each actor must work out for itself.
struct Numbered {
  using Accepts = troupe::Messages<>;
  std::uint64_t base = 0;
  std::uint64_t number = 0;

  TROUPE_FN void start(troupe::Context& context) { number = base + context.index(); }
};

using Counters = troupe::Pool<Counter, Numbered>;

struct Baton {
  std::uint64_t random;
  std::uint64_t hops;
};

/// Starts one baton, and passes on each that it gets to a random member of its range.
struct Runner {
  using Accepts = troupe::Messages<Baton>;
  std::uint64_t hops = 0;
  troupe::Range<Runner> crowd{};
  Totals totals{};

  TROUPE_FN void start(troupe::Context& context) {
    crowd = context.range(*this);
    pass({seed_for(context.index()), hops}, context);
  }
  TROUPE_FN void on(Baton baton, troupe::Context& context) {
    ++totals.count;
    totals.sum += baton.random;
    if (baton.hops != 0) pass(baton, context);
  }
  TROUPE_FN void pass(Baton baton, troupe::Context& context) const {
    const std::uint64_t random = next_random(baton.random);
    context.tell(crowd[random_below(random, crowd.size())], Baton{random, baton.hops - 1});
  }
};

using Crowd = troupe::Pool<Runner>;

struct Emit {
  std::uint64_t random;
  std::uint64_t left;
  troupe::Recipient<Add> to;
};

struct Emitter {
  using Accepts = troupe::Messages<Emit>;

  TROUPE_FN void on(Emit emit, troupe::Context& context) const {
    emit.random = next_random(emit.random);
    context.tell(emit.to, Add{payload_of(emit.random)});
    if (--emit.left != 0) context.tell(context.self(*this), emit);
  }
};

struct Player;
struct Where {};
struct Ball {
  troupe::Ref<Player> back;
  std::uint64_t left;
};

struct Player {
  using Accepts = troupe::Messages<Ball, Where>;
  std::uint64_t hits = 0;

  TROUPE_FN void on(Ball ball, troupe::Context& context) {
    ++hits;
    if (ball.left != 0) context.tell(ball.back, Ball{context.self(*this), ball.left - 1});
  }
  TROUPE_FN static std::uint32_t on(Where /*where*/, troupe::Context& context) { return context.processor(); }
};

struct Fill {
  std::uint64_t random;
  std::uint64_t count;
};
struct Item {
  std::uint64_t value;
};
struct Clock {};

/// Gives itself a backlog, and notes the device's time as it starts on it and as it finishes.
struct Worker {
  using Accepts = troupe::Messages<Item, Fill, Clock>;
  std::uint64_t left = 0;
  std::uint64_t hash = 0;
  std::uint64_t began_ns = 0;
  std::uint64_t ended_ns = 0;

  TROUPE_FN void absorb(Item item) { hash = hash * 31 + item.value; }
  TROUPE_FN void on(Item item, troupe::Context& context) {
    absorb(item);
    if (--left == 0) ended_ns = context.now().count();
  }
  TROUPE_FN void on(Fill fill, troupe::Context& context) {
    for (left = 0; left < fill.count; ++left) {
      fill.random = next_random(fill.random);
      context.tell(context.self(*this), Item{fill.random});
    }
    began_ns = context.now().count();
  }
  TROUPE_FN static std::uint64_t on(Clock /*clock*/, troupe::Context& context) { return context.now().count(); }
};

using Talkers = troupe::Pool<Worker, Player, Emitter>;

}  // namespace bench
