// Actors that set timers, and that subscribe and publish. All of them also run on the host.
#pragma once

#include "questions.hpp"
#include "workers.hpp"

namespace cast {

struct Tick {
  u32 number;
  Duration due;
};
/// Has a sleeper set timers for ticks that are numbered from 0, and reply with the last.
struct Schedule {
  troupe::Recipient<Tick> to;
  Duration delay;
  bool periodic = false;
  u32 count = 1;
  Duration spread{};  ///< Each delay is longer by a random part of this.
};
struct Cancel {
  troupe::Timer timer;
};
struct AskWithin {
  Answerer to;
  Duration timeout;  ///< Zero for the default.
};

struct Ticks {
  u32 count = 0;
  u32 early = 0;
  u32 in_order = 0;  ///< Those whose number was the count before them.
};

template <class AContext>
struct BasicSleeper {
  using Accepts = troupe::Messages<Schedule, Cancel, Tick, Get, Break, AskWithin, troupe::Reply<u64>>;
  static constexpr troupe::Schema kSchema{"cast.Sleeper"};

  Ticks ticks{};
  troupe::Request<u64> waiting{};

  TROUPE_FN troupe::Result<troupe::Timer> on(const Schedule& order, AContext& context) const {
    troupe::Result<troupe::Timer> timer = Error::refused;
    for (u32 i = 0; i < order.count; ++i) {
      const Duration delay = order.delay + order.spread / 1024 * static_cast<int>(mix(i) % 1024);
      const Tick tick{i, context.now() + delay};
      timer = order.periodic ? context.tell_every(delay, order.to, tick) : context.tell_after(delay, order.to, tick);
      if (!timer) break;
    }
    return timer;
  }
  TROUPE_FN Error on(Cancel cancel, AContext& context) const { return context.cancel(cancel.timer); }
  TROUPE_FN void on(Tick tick, AContext& context) {
    constexpr Duration kClockSkew(200'000);
    ticks.early += context.now() + kClockSkew < tick.due ? 1 : 0;
    ticks.in_order += tick.number == ticks.count++ ? 1 : 0;
  }
  TROUPE_FN Ticks on(Get /*get*/) const { return ticks; }
  TROUPE_FN void on(Break /*order*/, AContext& context) const { context.fail(kBroken); }
  TROUPE_FN void on(AskWithin ask, troupe::Request<u64> request, AContext& context) {
    waiting = request;
    ask.timeout.count() == 0 ? context.ask(*this, ask.to, Question{1})
                             : context.ask(*this, ask.to, Question{1}, 0, ask.timeout);
  }
  TROUPE_FN void on(troupe::Reply<u64> reply, AContext& context) const {
    reply.error == Error::none ? context.answer(waiting, reply.value) : context.answer(waiting, reply.error);
  }
};
using Sleeper = BasicSleeper<Context>;

/// As large as a message can be. Each word of the filling is the number.
struct News {
  u32 publisher;
  u32 number;
  u32 filling[58];

  TROUPE_FN static News of(u32 publisher, u32 number) {
    News news{publisher, number, {}};
    for (u32& word : news.filling) word = number;
    return news;
  }
};
struct Join {};
struct Leave {};
struct Announce {
  u32 publisher;
  u32 count;
};

struct Heard {
  u32 count = 0;
  u32 faults = 0;  ///< News that was torn, or was not its publisher's next.
  bool operator==(const Heard&) const = default;
};

/// It subscribes as it starts.
template <class AContext>
struct BasicListener {
  using Accepts = troupe::Messages<Join, Leave, Announce, Get, News>;
  static constexpr troupe::Schema kSchema{"cast.Listener"};

  troupe::Topic<News> topic;
  u32 leaves_after = ~0U;
  Heard heard{};
  u32 next[4] = {};

  TROUPE_FN void start(AContext& context) const { context.subscribe(*this, topic); }
  TROUPE_FN Error on(Join /*join*/, AContext& context) const { return context.subscribe(*this, topic); }
  TROUPE_FN void on(Leave /*leave*/, AContext& context) const { context.unsubscribe(topic); }
  TROUPE_FN Error on(Announce announce, AContext& context) const {
    Error error = Error::none;
    for (u32 i = 0; i < announce.count && error == Error::none; ++i) {
      error = context.publish(topic, News::of(announce.publisher, i));
    }
    return error;
  }
  TROUPE_FN Heard on(Get /*get*/) const { return heard; }
  TROUPE_FN void on(const News& news, AContext& context) {
    heard.faults += news.number != next[news.publisher % 4] || news.filling[57] != news.number ? 1 : 0;
    next[news.publisher % 4] = news.number + 1;
    if (++heard.count == leaves_after) context.unsubscribe(topic);
  }
};
using Listener = BasicListener<Context>;

/// Another type of subscriber, for which the news has another id.
struct Skimmer {
  using Accepts = troupe::Messages<News, Get>;
  static constexpr troupe::Schema kSchema{"cast.Skimmer"};

  troupe::Topic<News> topic;
  u64 count = 0;

  TROUPE_FN void start(Context& context) const { context.subscribe(*this, topic); }
  TROUPE_FN void on(const News& /*news*/) { ++count; }
  TROUPE_FN u64 on(Get /*get*/) const { return count; }
};

/// The pool for supervision, time, topics and checkpoints.
using Trials = troupe::Pool<Worker, Watcher, Founder, Hog, Sleeper, Listener, Skimmer>;

}  // namespace cast
