// The host's side of each program on troupe.
#include <memory>
#include <troupe/troupe.hpp>

#include "../actors.hpp"
#include "../timing.hpp"
#include "actors/savina.hpp"
#include "answers.hpp"
#include "contender.hpp"

namespace bench::field {
namespace {

/// The homes of the default share of a GPU. A program with more actors gets the whole card.
constexpr std::uint64_t kFewActors = 128;

template <class P>
class Stage {
 public:
  Stage(const troupe::Device& device, const Work& work)
      : runtime_(device, {.memory_limit = std::size_t{4} << 30, .timeout = std::chrono::seconds(kLimitSeconds)}),
        pool_(runtime_.start<P>({device.backend != "cpu" && actors_in(work) <= kFewActors ? 0 : device.processors})),
        cue_{work, runtime_.topic<Go>("go")} {}

  [[nodiscard]] const Cue& cue() const { return cue_; }
  [[nodiscard]] const troupe::RunningPool<P>& pool() const { return pool_; }
  troupe::Runtime& runtime() { return runtime_; }

  /// The actors last until the end of the run.
  template <class A, class... Args>
  troupe::Range<A> spawn(std::size_t count, const Args&... args) {
    const auto actors = pool_.template spawn<A>(count, args...);
    stops_.emplace_back([this, actors] { runtime_.stop(actors); });
    return actors;
  }

  /// Times from the first message until the pool is quiet.
  template <class Begin>
  double time(Begin begin) {
    runtime_.wait_quiet();
    return time_us([&] {
      begin();
      runtime_.wait_quiet();
    });
  }
  double time_from_go() {
    return time([&] { runtime_.publish(cue_.go, {}); });
  }

  template <class A, class Result>
  std::uint64_t answer_of(troupe::Range<A> actors, Result result) {
    std::uint64_t answer = 0;
    for (std::size_t index = 0; const A& actor : runtime_.read(actors))
      answer += digest(index++, std::invoke(result, actor));
    return answer;
  }
  template <class A>
  std::uint64_t answer_of(troupe::Range<A> actors) {
    return answer_of(actors, &A::result);
  }

  void end_run() {
    require(runtime_.stats().dead_letters == 0, "messages were lost");
    for (const auto& stop : std::exchange(stops_, {})) stop();
    runtime_.wait_quiet();
  }

 private:
  troupe::Runtime runtime_;
  troupe::RunningPool<P> pool_;
  Cue cue_;
  std::vector<std::function<void()>> stops_;
};

Outcome play_fork_join(Stage<Savina>& stage, const Work& work) {
  const auto hands = stage.spawn<Hand>(work.members);
  troupe::Port port = stage.pool().open_port();
  const double us = stage.time([&] {
    std::uint64_t random = work.seed_of(0);
    for (std::uint32_t round = 0; round < work.rounds; ++round) {
      for (std::uint32_t i = 0; i < work.members; ++i) port.tell(hands[i], Angle{random = next_random(random)});
    }
  });
  return {us, stage.answer_of(hands)};
}

Outcome play_fibonacci(Stage<Savina>& stage, const Work& work) {
  const auto total = stage.spawn<Tally>(1);
  const auto root = stage.pool().spawn_one<Term>(total[0]);
  return {stage.time([&] { stage.runtime().tell(root, Compute{work.rounds}); }), stage.answer_of(total)};
}

Outcome play_banking(Stage<Savina>& stage, const Work& work) {
  const auto accounts = stage.spawn<Account>(std::size_t{work.copies} * work.members);
  const auto tellers = stage.spawn<Teller>(work.copies, stage.cue(), accounts);
  std::vector<Account> states(accounts.size());
  for (std::size_t i = 0; i < states.size(); ++i) states[i].teller = tellers[i / work.members];
  stage.runtime().write(accounts, states);
  return {stage.time_from_go(), stage.answer_of(accounts) + stage.answer_of(tellers)};
}

Outcome play(Stage<Savina>& stage, const Work& work) {
  const auto led_by = [&](auto actors) { return Outcome{stage.time_from_go(), stage.answer_of(actors)}; };
  const Cue& cue = stage.cue();
  switch (work.program) {
    case Program::ping_pong: return led_by(stage.spawn<Pinger>(work.copies, cue, stage.spawn<Ponger>(work.copies)));
    case Program::ring: return led_by(stage.spawn<Link>(actors_in(work), cue));
    case Program::counting: return led_by(stage.spawn<Producer>(work.copies, cue, stage.spawn<Tally>(work.copies)));
    case Program::fork_join: return play_fork_join(stage, work);
    case Program::fibonacci: return play_fibonacci(stage, work);
    case Program::big: return led_by(stage.spawn<Neighbour>(work.members, cue));
    default: return play_banking(stage, work);
  }
}

/// A `Runner` sets off as it is born, so here the time includes the spawning.
Outcome play(Stage<Crowd>& stage, const Work& work) {
  troupe::Range<Runner> crowd;
  const double us = stage.time([&] { crowd = stage.spawn<Runner>(work.members, work.rounds); });
  return {us, stage.answer_of(crowd, [](const Runner& runner) { return runner.totals.sum + runner.totals.count; })};
}

template <class P>
Runs runs_in(const troupe::Device& device, const Work& work) {
  return [stage = std::make_shared<Stage<P>>(device, work), work] {
    const Outcome outcome = play(*stage, work);
    stage->end_run();
    return outcome;
  };
}

}  // namespace

Runs on_troupe(const troupe::Device& device, const Work& work) {
  return work.program == Program::crowd ? runs_in<Crowd>(device, work) : runs_in<Savina>(device, work);
}

}  // namespace bench::field
