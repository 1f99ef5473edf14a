// Actors that fail, restart and watch each other. The templates also run on the host.
#pragma once

#include "counter.hpp"

namespace cast {

using troupe::Duration;

inline constexpr Error kBroken = troupe::kApplicationError<7>;

/// Makes the handler fail with `kBroken`, after it has added one.
struct Break {};
/// The same in a handler that takes a request.
struct BreakWhileAsked {};
struct Inspect {};
/// Has a worker pass something on to another.
struct Pass {
  troupe::Recipient<Add> to;
  Add add;
};

struct Life {
  u64 total = 0;
  u32 restarts = 0;
  u64 last_total = 0;  ///< That of the state before the last restart.
  Error last_cause = Error::none;
  bool operator==(const Life&) const = default;
};

/// What a worker tells its diary from its hooks.
struct Entry {
  bool started;
  Error reason;
  Duration when;
};

template <class AContext>
struct BasicWorker {
  using Accepts = troupe::Messages<Add, Fold, Get, Quit, Break, BreakWhileAsked, Inspect, SlowIncrement, Pass>;
  static constexpr troupe::Schema kSchema{"cast.Worker"};

  troupe::Recipient<Entry> diary{};
  bool fails_at_start = false;
  troupe::Recipient<Add> greeted{};  ///< It gets one at each start.
  Life life{};

  TROUPE_FN void start(AContext& context) const {
    if (diary) context.tell(diary, Entry{true, Error::none, context.now()});
    if (greeted) context.tell(greeted, Add{1});
    if (fails_at_start) context.fail(kBroken);
  }
  TROUPE_FN void restart(const BasicWorker& old, Error cause) {
    life = {life.total, old.life.restarts + 1, old.life.total, cause};
  }
  TROUPE_FN void stop(Error reason, AContext& context) const {
    if (diary) context.tell(diary, Entry{false, reason, context.now()});
  }

  TROUPE_FN u64 on(Add add) { return life.total += add.amount; }
  TROUPE_FN void on(Fold fold) { life.total = mix(life.total) + fold.value; }
  TROUPE_FN u64 on(Get /*get*/) const { return life.total; }
  TROUPE_FN void on(Quit /*quit*/, AContext& context) const { context.stop(); }
  TROUPE_FN u64 on(Break /*order*/, AContext& context) {
    context.fail(kBroken);
    return ++life.total;
  }
  TROUPE_FN void on(BreakWhileAsked /*order*/, troupe::Request<u64> /*request*/, AContext& context) const {
    context.fail(kBroken);
  }
  TROUPE_FN Life on(Inspect /*inspect*/) const { return life; }
  TROUPE_FN void on(SlowIncrement increment) {
    spin(increment.ns);
    ++life.total;
  }
  TROUPE_FN void on(Pass pass, AContext& context) const { context.tell(pass.to, pass.add); }
};
using Worker = BasicWorker<Context>;

struct Watch {
  troupe::AnyRef actor;
  u64 tag;
};
struct Unwatch {
  troupe::Monitor monitor;
};
struct Kill {
  troupe::AnyRef actor;
};
struct Disband {
  troupe::Supervisor supervisor;
};

struct Downs {
  u64 count = 0;
  u64 tags = 0;  ///< Their sum.
  Error reason = Error::none;
  bool operator==(const Downs&) const = default;
};

template <class AContext>
struct BasicWatcher {
  using Accepts = troupe::Messages<Watch, Unwatch, Kill, Disband, troupe::Down, Get>;
  static constexpr troupe::Schema kSchema{"cast.Watcher"};

  Downs downs{};

  TROUPE_FN troupe::Result<troupe::Monitor> on(Watch watch, AContext& context) const {
    return context.monitor(*this, watch.actor, watch.tag);
  }
  TROUPE_FN Error on(Unwatch unwatch, AContext& context) const { return context.cancel(unwatch.monitor); }
  TROUPE_FN Error on(Kill kill, AContext& context) const { return context.kill(kill.actor); }
  TROUPE_FN void on(Disband disband, AContext& context) const { context.stop(disband.supervisor); }
  TROUPE_FN void on(troupe::Down down) { downs = {downs.count + 1, downs.tags + down.tag, down.reason}; }
  TROUPE_FN Downs on(Get /*get*/) const { return downs; }
};
using Watcher = BasicWatcher<Context>;

struct Found {
  troupe::Supervisor parent;
  troupe::Supervision policy;
  u32 workers;
};
struct Crew {
  troupe::Supervisor supervisor;
  troupe::Range<Worker> workers;
};
struct Holdings {
  troupe::View<u64> kept;
  troupe::View<u64> scratch;
};

/// Makes supervised crews on the device. It owns two buffers, and keeps one of them across restarts.
struct Founder {
  using Accepts = troupe::Messages<Found, Break, Get, Latch>;
  static constexpr troupe::Schema kSchema{"cast.Founder"};

  Holdings holdings{};

  TROUPE_FN void start(Context& context) { holdings = {*context.allocate<u64>(4), *context.allocate<u64>(1000)}; }
  TROUPE_FN void restart(const Founder& old, Error /*cause*/, Context& context) {
    context.free(holdings.kept);
    holdings.kept = old.holdings.kept;
    context.adopt(holdings.kept);
  }

  TROUPE_FN troupe::Result<Crew> on(const Found& found, Context& context) const {
    const auto supervisor = context.supervise({found.parent}, found.policy);
    if (!supervisor) return supervisor.error();
    return Crew{*supervisor, *context.spawn<Worker>(troupe::Under{*supervisor}, found.workers)};
  }
  TROUPE_FN void on(Break /*order*/, Context& context) const { context.fail(kBroken); }
  TROUPE_FN Holdings on(Get /*get*/) const { return holdings; }
  TROUPE_FN void on(Latch latch, Context& context) const { latch.wait(context); }
};

/// Sends itself two messages for each that it gets, so it keeps the store at its ceiling until it is killed.
struct Hog {
  using Accepts = troupe::Messages<Get>;
  static constexpr troupe::Schema kSchema{"cast.Hog"};

  TROUPE_FN void on(Get get, Context& context) const {
    for (int i = 0; i < 2; ++i) context.tell(context.self(*this), get);
  }
};

}  // namespace cast
