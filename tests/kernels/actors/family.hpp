// Actors that are about birth and death.
#pragma once

#include "counter.hpp"

namespace cast {

struct Greeting {
  u32 from;
};

/// Notes what its context says at its start, and greets its next sibling.
struct Child {
  using Accepts = troupe::Messages<Greeting, Get>;

  u64 gift;
  troupe::Ref<Child> self;
  u32 index = 0;
  u32 siblings = 0;
  u32 starts = 0;
  u32 greeted_by = ~0U;
  u32 greetings_after_start = 0;

  TROUPE_FN Child(u32 high, u32 low) : gift(u64{high} << 32 | low) {}

  TROUPE_FN void start(Context& context) {
    const auto range = context.range(*this);
    self = context.self(*this);
    index = context.index();
    siblings = static_cast<u32>(range.size());
    ++starts;
    context.tell(range[(index + 1) % siblings], Greeting{index});
  }
  TROUPE_FN void on(Greeting greeting) {
    greeted_by = greeting.from;
    greetings_after_start += starts;
  }
  TROUPE_FN u32 on(Get /*get*/) const { return starts; }
};

/// At its start it spawns two that are one level lower, or at the bottom adds one to a counter; then it stops.
struct Branch {
  using Accepts = troupe::Messages<>;

  troupe::Ref<Counter> leaves;
  u32 height;

  TROUPE_FN void start(Context& context) const {
    if (height == 0) {
      context.tell(leaves, Add{1});
    } else {
      static_cast<void>(context.spawn<Branch>(2, leaves, height - 1));
    }
    context.stop();
  }
};

/// No pool holds it.
struct Stranger {
  using Accepts = troupe::Messages<>;
};

struct Parent;

struct Beget {
  u32 count;
  u32 high;
  u32 low;
};
struct BegetStranger {};
/// Has a parent spawn a counter, and pass it to another, which asks it at once and then stops it.
struct Introduce {
  troupe::Ref<Parent> to;
  u64 total;
};
struct Meet {
  troupe::Ref<Counter> counter;
  u64 total;
};
/// Has a parent tell a counter something, stop it, and tell it something more.
struct Dismiss {
  troupe::Ref<Counter> counter;
};

struct Parent {
  using Accepts = troupe::Messages<Beget, BegetStranger, Introduce, Meet, troupe::Reply<u64>, Dismiss>;

  u64 found_constructed = 0;

  TROUPE_FN troupe::Result<troupe::Range<Child>> on(Beget beget, Context& context) const {
    return context.spawn<Child>(beget.count, beget.high, beget.low);
  }
  TROUPE_FN Error on(BegetStranger /*beget*/, Context& context) const { return context.spawn_one<Stranger>().error(); }
  TROUPE_FN void on(Introduce introduce, Context& context) const {
    context.tell(introduce.to, Meet{*context.spawn_one<Counter>(introduce.total), introduce.total});
  }
  TROUPE_FN void on(Meet meet, Context& context) const {
    context.ask(*this, meet.counter, Get{}, meet.total);
    context.stop(meet.counter);
  }
  TROUPE_FN void on(troupe::Reply<u64> reply) {
    if (reply.error == Error::none && reply.value == reply.tag) ++found_constructed;
  }
  TROUPE_FN void on(Dismiss dismiss, Context& context) const {
    context.tell(dismiss.counter, Add{1});
    context.stop(dismiss.counter);
    context.tell(dismiss.counter, Add{1});
  }
};

}  // namespace cast
