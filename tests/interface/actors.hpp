// Actors that make every call of a context or a team, and the one pool of this test.
#pragma once

#include <troupe/actor.hpp>

#include "messages.hpp"

/// In a handler: notes the first line whose condition does not hold.
#define USER_CHECK(condition) (diary.failed_line = (condition) || diary.failed_line != 0 ? diary.failed_line : __LINE__)

namespace user {

inline constexpr Error kNone = Error::none;

/// Makes the calls that `Context` and `HostContext` share.
template <class Context>
struct Tourist {
  using Accepts = troupe::Messages<Tour, Relay, Expect, Divide, Leave, Break, Look, Add, troupe::Reply<Number>,
                                   troupe::Reply<void>, troupe::Down, troupe::DeadLetters>;
  static constexpr troupe::Schema kSchema{"user.Tourist", 1};

  Diary diary{};
  troupe::Topic<Add> topic{};
  troupe::Ref<Counter> heir{};

  TROUPE_FN void on(const Tour& tour, Context& context) {
    const auto touring = context.mark("tour");
    const troupe::Duration hour = std::chrono::hours(1);
    USER_CHECK(context.now() >= troupe::Duration::zero());
    USER_CHECK(context.tell(tour.counter, Add{1}) == kNone);
    USER_CHECK(context.ask(*this, tour.counter, Add{1}) == kNone);
    USER_CHECK(context.ask(*this, tour.counter, Expect{2}, 7) == kNone);
    USER_CHECK(context.ask(*this, tour.counter, Add{1}, 1, hour) == kNone);

    USER_CHECK(context.tell_after(std::chrono::microseconds(1), context.self(*this), Add{10}));
    const troupe::Result<troupe::Timer> timer = context.tell_every(hour, tour.counter, Add{1});
    USER_CHECK(*timer && *timer != troupe::Timer() && context.cancel(*timer) == kNone);

    topic = tour.topic;
    heir = tour.counter;
    USER_CHECK(context.subscribe(*this, topic) == kNone && context.subscribe(*this, tour.dead_letters) == kNone);
    USER_CHECK(context.publish(topic, Add{100}) == kNone);

    const troupe::Result<troupe::Monitor> monitor = context.monitor(*this, tour.counter);
    USER_CHECK(*monitor && *monitor != troupe::Monitor() && context.cancel(*monitor) == kNone);
    USER_CHECK(context.monitor(*this, tour.victims[0], 9) && context.stop(tour.victims[0]) == kNone);
    USER_CHECK(context.kill(tour.victims[1]) == kNone && context.stop(tour.session) == kNone);
    context.stop(tour.supervisor);
  }
  TROUPE_FN void on(Relay relay, troupe::Request<Number> request, Context& context) {
    USER_CHECK(request && context.forward(request, relay.to, Add{0}) == kNone);
  }
  TROUPE_FN void on(Expect expect, troupe::Request<void> request, Context& context) {
    USER_CHECK((expect.total == diary.sum ? context.answer(request) : context.answer(request, kBroken)) == kNone);
  }
  TROUPE_FN void on(Divide divide, troupe::Request<Number> request, Context& context) const {
    divide.by != 0 ? context.answer(request, diary.sum / divide.by) : context.answer(request, kBroken);
  }
  TROUPE_FN void on(Leave /*order*/, Context& context) const {
    context.unsubscribe(topic);
    context.stop();
  }
  TROUPE_FN void on(Break /*order*/, Context& context) const { context.fail(kBroken); }
  TROUPE_FN Diary on(Look /*look*/) const { return diary; }

  TROUPE_FN void on(Add add) { diary.sum += add.amount; }
  TROUPE_FN void on(const troupe::Reply<Number>& reply) {
    USER_CHECK(reply.error == kNone && reply.value == 2 + static_cast<Number>(reply.tag));
    ++diary.replies;
  }
  TROUPE_FN void on(troupe::Reply<void> reply) { diary.replies += reply.tag == 7 && reply.error == kNone ? 1 : 0; }
  TROUPE_FN void on(troupe::Down down) { diary.downs += down.tag == 9 && down.reason == kNone ? 1 : 0; }
  TROUPE_FN void on(troupe::DeadLetters dead) {
    if (dead.reason == Error::no_such_actor && dead.target) diary.dead_letters += dead.count;
  }

  TROUPE_FN void start(Context& context) { USER_CHECK(context.self(*this)); }
  TROUPE_FN void restart(const Tourist& old, Error cause, Context& /*context*/) {
    *this = old;
    USER_CHECK(cause == kBroken);
  }
  TROUPE_FN void stop(Error /*reason*/, Context& context) const { context.tell(heir, Add{diary.sum}); }
};

/// Makes the calls that only a pool has, and uses the built-in actors.
struct Builder {
  using Accepts = troupe::Messages<Build, Fill, Add, Pop, Copy, Score, Examine, Look, troupe::Reply<troupe::Transfer>,
                                   troupe::Reply<troupe::Output>, troupe::Reply<troupe::Vitals>>;
  static constexpr troupe::Schema kSchema{"user.Builder", 1};

  Diary diary{};
  troupe::Queue<Number> queue{};

  TROUPE_FN bool on(Build build, troupe::Context& context) {
    USER_CHECK(context.range(*this)[context.index()] == context.self(*this) && context.processor() < 1024);
    USER_CHECK(context.reserve(1) == kNone && context.tell(build.counter, Add{1}) == kNone);
    const troupe::Result<troupe::Supervisor> root = context.supervise({.strategy = troupe::Strategy::resume});
    const troupe::Under under{.supervisor = *context.supervise(troupe::Under{*root}, {})};
    USER_CHECK(root.error() == kNone && under.supervisor && under.supervisor != *root);
    USER_CHECK(context.spawn<Counter>(2)->size() == 2 && context.spawn<Counter>(under, 3, Number{5})->size() == 3);
    USER_CHECK(context.spawn_one<Counter>() && context.spawn_one<Counter>(under, Number{5}));
    return context.on_gpu();
  }
  /// Replies with a buffer of the doubled values, and frees the one that it was given.
  TROUPE_FN troupe::View<const Number> on(Fill fill, troupe::Context& context) {
    const troupe::View<Number> doubled = *context.allocate<Number>(fill.view.size());
    {
      const troupe::Mark filling = context.mark("fill");
      const troupe::Span<const Number> from = context.open<const Number>(fill.view);
      const troupe::Span<Number> to = context.open(doubled);
      USER_CHECK(from && from.error() == kNone && from.data() == from.begin() && from.end() - from.begin() == 2);
      for (std::size_t i = 0; i < to.size(); ++i) to[i] = 2 * from[i];
    }
    USER_CHECK(context.adopt(fill.view) == kNone && context.free(fill.view) == kNone);
    USER_CHECK(context.disown(doubled) == kNone);
    return doubled;
  }
  TROUPE_FN std::size_t on(Add add, troupe::Context& context) {
    USER_CHECK(queue.push(add.amount, context) == kNone && !queue.empty());
    return queue.size();
  }
  TROUPE_FN troupe::Result<Number> on(Pop /*pop*/, troupe::Context& context) { return queue.pop(context); }

  TROUPE_FN void on(Copy copy, troupe::Context& context) const {
    context.ask(*this, copy.file.actor(), troupe::ReadFile{copy.file, 0, copy.bytes});
  }
  TROUPE_FN void on(Score score, troupe::Context& context) const {
    const float features[2] = {1, 1};
    context.ask(*this, score.program.actor(), troupe::Run(score.program, features));
  }
  TROUPE_FN void on(Examine examine, troupe::Context& context) const {
    context.ask(*this, examine.profiler, troupe::Inspect{context.self(*this)});
  }
  TROUPE_FN Diary on(Look /*look*/) const { return diary; }

  TROUPE_FN void on(const troupe::Reply<troupe::Transfer>& reply) { note(reply.error, reply.value.bytes); }
  TROUPE_FN void on(const troupe::Reply<troupe::Output>& reply) {
    note(reply.error, static_cast<Number>(reply.value.at(0)));
  }
  TROUPE_FN void on(const troupe::Reply<troupe::Vitals>& reply) { note(reply.error, reply.value.failures); }
  TROUPE_FN void note(Error error, Number value) {
    USER_CHECK(error == kNone);
    diary.sum += value;
    ++diary.replies;
  }

 private:
  // A private helper may have the name of a hook.
  TROUPE_FN void stop(int /*code*/) const {}
};

/// Sums a buffer with a block or a grid, and tells the counter twice.
struct Crew {
  using Accepts = troupe::Messages<OnBlock, OnGrid, Look>;
  static constexpr troupe::Schema kSchema{"user.Crew", 1};
  struct Scratch {
    Number sum;
  };

  Diary diary{};

  TROUPE_FN Number on(OnBlock job, troupe::BlockTeam& team) {
    USER_CHECK(team.size() == troupe::BlockThreads::size());
    return work(job, team);
  }
  TROUPE_FN Number on(OnGrid job, troupe::GridTeam& team) {
    const troupe::GridThreads& grid = team;
    const troupe::BlockThreads& block = grid.block();
    USER_CHECK(grid.rank() == grid.block_rank() * block.size() + block.rank() && grid.cluster_size() == 1);
    USER_CHECK(grid.size() == grid.blocks() * block.size());
    return work(job, team);
  }
  TROUPE_FN Diary on(Look /*look*/) const { return diary; }

  template <class Threads>
  TROUPE_FN Number work(OnBlock job, troupe::Team<Threads>& team) {
    const auto working = team.mark("work");
#ifdef __CUDA_ARCH__
    USER_CHECK(team.group().size() == team.size());
#endif
    const troupe::Span<Number> values = team.open(job.values);
    Number mine = 0;
    for (std::size_t i = team.rank(); i < values.size(); i += team.size()) mine += values[i];
    const Number sum = team.reduce(mine, [](Number a, Number b) { return a + b; });
    if (team.rank() == 0) team.scratch(*this).sum = sum;
    team.sync();
    if (team.rank() == 0) USER_CHECK(team.self(*this) && team.tell(job.counter, Add{sum}) == kNone);
    team.lead([&](troupe::Context& context) { context.tell(job.counter, Add{sum}); });
    return team.lead([&](troupe::Context& /*context*/) { return team.scratch(*this).sum; });
  }
};

using Everyone = troupe::Pool<Counter, Session, troupe::Directory<Session>, Badge, troupe::Directory<Badge>,
                              Tourist<troupe::Context>, Builder, Crew>;

}  // namespace user
