// Actors that send numbered messages and check their order. The templates also run on the host.
#pragma once

#include "counter.hpp"

namespace cast {

struct Numbered {
  u32 sender;
  u32 number;
};

/// The same in several slots. Every word of the filling is the number, so a torn message shows.
struct Bulky {
  Numbered numbered;
  u32 filling[25];

  TROUPE_FN static Bulky of(Numbered numbered) {
    Bulky bulky{numbered, {}};
    for (u32& word : bulky.filling) word = numbered.number;
    return bulky;
  }
};

struct Tally {
  u64 received = 0;
  u64 faults = 0;  ///< Messages that were torn, or were not their sender's next.

  bool operator==(const Tally&) const = default;
};

struct Checker {
  using Accepts = troupe::Messages<Numbered, Bulky, Get>;
  static constexpr u32 kSenders = 64;

  u64 delay_ns = 0;
  Tally tally{};
  u32 next[kSenders] = {};

  TROUPE_FN void on(Numbered numbered) {
    spin(delay_ns);
    ++tally.received;
    if (numbered.number != next[numbered.sender % kSenders]) ++tally.faults;
    next[numbered.sender % kSenders] = numbered.number + 1;
  }
  TROUPE_FN void on(const Bulky& bulky) {
    on(bulky.numbered);
    for (const u32 word : bulky.filling) tally.faults += word != bulky.numbered.number ? 1 : 0;
  }
  TROUPE_FN Tally on(Get /*get*/) const { return tally; }
};

/// Has a sender tell that many messages, some of them bulky, and stop at the first that fails.
struct Stream {
  troupe::Ref<Checker> to;
  u32 sender;
  u32 count;
  u32 first = 0;
};

/// Goes back and forth between two senders.
struct Ball {
  troupe::Recipient<Ball> to;
  troupe::Recipient<Ball> from;
  u32 hops;
};

template <class AContext>
struct BasicSender {
  using Accepts = troupe::Messages<Stream, Ball, Get>;

  u64 balls = 0;

  /// Replies with the number that were accepted.
  TROUPE_FN u32 on(Stream stream, AContext& context) const {
    for (u32 i = 0; i < stream.count; ++i) {
      const Numbered numbered{stream.sender, stream.first + i};
      const Error error = i % 7 == 6 ? context.tell(stream.to, Bulky::of(numbered)) : context.tell(stream.to, numbered);
      if (error != Error::none) return i;
    }
    return stream.count;
  }
  TROUPE_FN void on(Ball ball, AContext& context) {
    ++balls;
    if (ball.hops != 0) context.tell(ball.to, Ball{ball.from, ball.to, ball.hops - 1});
  }
  TROUPE_FN u64 on(Get /*get*/) const { return balls; }
};
using Sender = BasicSender<Context>;

struct Flooder;

/// Makes two more of its kind for the `other` actor, until sends have failed often enough.
struct Breed {
  troupe::Ref<Flooder> other;
};
/// Reserves that many sends, and makes all of them or none.
struct SendReserved {
  troupe::Ref<Checker> to;
  u32 count;
};

struct Flooder {
  using Accepts = troupe::Messages<Breed, SendReserved>;

  u64 sent = 0;
  u64 failed = 0;
  u64 handled = 0;

  TROUPE_FN void on(Breed breed, Context& context) {
    ++handled;
    for (int i = 0; i < 2 && failed < 100; ++i, ++sent) {
      if (context.tell(breed.other, Breed{context.self(*this)}) != Error::none) ++failed;
    }
  }
  TROUPE_FN Error on(SendReserved order, Context& context) {
    if (const Error error = context.reserve(order.count); error != Error::none) return error;
    for (u32 i = 0; i < order.count; ++i, ++sent) {
      if (context.tell(order.to, Bulky::of({0, i})) != Error::none) ++failed;
    }
    return Error::none;
  }
};

/// Wanders over a range of mixers, and now and then splits in two.
struct Walker {
  u64 value;
  u32 hops;
};

/// Its final state does not depend on how senders interleave.
struct Mixer {
  using Accepts = troupe::Messages<Walker>;

  u64 sum = 0;
  u64 visits = 0;

  TROUPE_FN void on(Walker walker, Context& context) {
    const auto all = context.range(*this);
    visit(walker, context.index(), [&](Walker next) { context.tell(all[next.value % all.size()], next); });
  }

  template <class Send>
  TROUPE_FN void visit(Walker walker, u32 index, Send send) {
    sum += mix(walker.value);
    ++visits;
    if (walker.hops == 0) return;
    send(Walker{mix(walker.value + index), walker.hops - 1});
    if (walker.value % 8 == 0) send(Walker{mix(~walker.value), walker.hops - 1});
  }
};

}  // namespace cast
