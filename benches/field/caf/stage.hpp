// What the programs for CAF share: spawning, the clock, and gathering the answer.
#pragma once

#include <caf/all.hpp>
#include <latch>
#include <vector>

#include "../../timing.hpp"
#include "../work.hpp"

namespace bench::field::with_caf {

using Actors = std::vector<caf::actor>;
using Go = caf::atom_constant<caf::atom("go")>;

/// Actors read it in place, so that none has to copy a list of handles.
struct Stage {
  Work work;
  /// CAF cannot tell when a system is quiet. This costs its actors less than a message to a sink would.
  alignas(64) std::latch unfinished;
  alignas(64) Actors leaders{};  ///< Those that are told to begin.
  Actors others{};
  std::atomic<std::size_t> ready{0};
};

/// An actor with its place among its kind, and its part of the answer.
class Member : public caf::event_based_actor {
 public:
  Member(caf::actor_config& config, Stage* its_stage, std::uint32_t its_index)
      : event_based_actor(config), stage(*its_stage), index(its_index) {}

  Stage& stage;
  std::uint32_t index;
  std::uint64_t result = 0;

 protected:
  virtual caf::behavior handlers() = 0;
  void finish() const { stage.unfinished.count_down(); }

 private:
  caf::behavior make_behavior() final {
    caf::behavior made = handlers();
    ++stage.ready;
    return made;
  }
};

template <class A>
void spawn_into(Actors& actors, std::uint32_t count, caf::actor_system& system, Stage& stage) {
  actors.reserve(count);
  for (std::uint32_t index = 0; index < count; ++index) actors.push_back(system.spawn<A>(&stage, index));
}

/// Once all actors are ready, times from the first message until all is finished.
template <class Begin>
Outcome perform(Stage& stage, Begin begin) {
  while (stage.ready != stage.leaders.size() + stage.others.size()) std::this_thread::yield();
  const double us = time_us([&] {
    begin();
    stage.unfinished.wait();
  });
  std::uint64_t answer = 0;
  for (const Actors* actors : {&stage.leaders, &stage.others}) {
    for (const caf::actor& actor : *actors) {
      const auto* member = static_cast<const Member*>(caf::actor_cast<caf::abstract_actor*>(actor));
      answer += digest(member->index, member->result);
    }
  }
  return {us, answer};
}

}  // namespace bench::field::with_caf
