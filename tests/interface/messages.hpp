// The messages of the actors in actors.hpp, and the two plainest of those.
#pragma once

#include <troupe/actor.hpp>

namespace user {

using troupe::Error;
using Number = std::int64_t;

inline constexpr Error kBroken = troupe::kApplicationError<1>;

struct Add {
  static constexpr troupe::Schema kSchema{.name = "user.Add", .version = 1};
  Number amount;
};
struct Divide {
  Number by;
};
struct Expect {
  Number total;
};
struct Break {};
struct Stamp {
  static constexpr troupe::Schema kSchema{"user.Stamp"};
  troupe::HybridTime at;
};

/// A handler for each kind of reply, and the hooks without a context.
struct Counter {
  using Accepts = troupe::Messages<Add, Divide, Expect, Break, Stamp>;
  static constexpr troupe::Schema kSchema{"user.Counter", 2};

  Number total = 0;
  Number starts = 0;

  TROUPE_FN Number on(Add add) { return total += add.amount; }
  TROUPE_FN troupe::Result<Number> on(const Divide& divide) const {
    if (divide.by == 0) return Error::invalid_argument;
    return total / divide.by;
  }
  TROUPE_FN Error on(Expect expect) const { return total == expect.total ? Error::none : Error::refused; }
  TROUPE_FN void on(Break /*order*/, troupe::Context& context) const { context.fail(kBroken); }
  TROUPE_FN troupe::HybridTime on(Stamp stamp) const { return stamp.at; }

  TROUPE_FN void start() { ++starts; }
  TROUPE_FN void restart(const Counter& old, Error cause) { starts += cause == kBroken ? old.starts : 0; }
  TROUPE_FN void stop(Error /*reason*/) { total = 0; }
};

/// It hands its total to the archive when it stops.
struct Session {
  using Accepts = troupe::Messages<Add, troupe::Idle>;
  static constexpr troupe::Schema kSchema{"user.Session", 1};
  struct Settings {
    troupe::Ref<Counter> archive;
  };

  troupe::Key key;
  Settings settings;
  Number total = 0;

  TROUPE_FN Number on(Add add) { return static_cast<Number>(key.value) + (total += add.amount); }
  TROUPE_FN bool on(troupe::Idle /*question*/) const { return true; }
  TROUPE_FN void stop(Error /*reason*/, troupe::Context& context) const { context.tell(settings.archive, Add{total}); }
};

/// A keyed actor that has a constructor and no settings.
struct Badge {
  using Accepts = troupe::Messages<Add>;
  static constexpr troupe::Schema kSchema{"user.Badge", 1};

  TROUPE_FN explicit Badge(troupe::Key key) : number(static_cast<Number>(key.value)) {}
  TROUPE_FN Number on(Add add) const { return number + add.amount; }

  Number number;
};

struct Tour {
  troupe::Ref<Counter> counter;
  troupe::Range<Counter> victims;
  troupe::KeyedRef<Session> session;
  troupe::Supervisor supervisor;
  troupe::Topic<Add> topic;
  troupe::Topic<troupe::DeadLetters> dead_letters;
};
struct Relay {
  troupe::Recipient<Add, Number> to;
};
struct Leave {};
struct Look {};
/// What an actor has seen so far.
struct Diary {
  std::uint32_t failed_line = 0;
  std::uint32_t replies = 0;
  std::uint32_t downs = 0;
  std::uint32_t dead_letters = 0;
  Number sum = 0;
};

struct Build {
  troupe::Ref<Counter> counter;
};
struct Fill {
  troupe::View<Number> view;
};
struct Pop {};
struct Copy {
  troupe::File file;
  troupe::View<std::byte> bytes;
};
struct Score {
  troupe::Program program;
};
struct Examine {
  troupe::Ref<troupe::ProfilerActor> profiler;
};

struct OnBlock {
  troupe::View<Number> values;
  troupe::Ref<Counter> counter;
};
struct OnGrid : OnBlock {};

}  // namespace user
