// Runs one program on CAF, and prints what `Peer` in contender.hpp describes.
#include <iostream>

#include "actors.hpp"

namespace {

using namespace bench::field;
using namespace bench::field::with_caf;

void spawn_cast(caf::actor_system& system, Stage& stage) {
  const Work& work = stage.work;
  const std::uint32_t members = work.copies * work.members;
  switch (work.program) {
    case Program::ping_pong:
      spawn_into<Ponger>(stage.others, work.copies, system, stage);
      return spawn_into<Pinger>(stage.leaders, work.copies, system, stage);
    case Program::ring: return spawn_into<Link>(stage.leaders, members, system, stage);
    case Program::counting:
      spawn_into<Tally>(stage.others, work.copies, system, stage);
      return spawn_into<Producer>(stage.leaders, work.copies, system, stage);
    case Program::fork_join: return spawn_into<Hand>(stage.leaders, members, system, stage);
    case Program::fibonacci: return spawn_into<Root>(stage.leaders, 1, system, stage);
    case Program::big: return spawn_into<Neighbour>(stage.leaders, members, system, stage);
    case Program::banking:
      spawn_into<Account>(stage.others, members, system, stage);
      return spawn_into<Teller>(stage.leaders, work.copies, system, stage);
    case Program::crowd: return spawn_into<Runner>(stage.leaders, members, system, stage);
  }
}

void begin(caf::actor_system& system, const Stage& stage) {
  const Work& work = stage.work;
  if (work.program == Program::fork_join) {
    std::uint64_t random = work.seed_of(0);
    for (std::uint32_t round = 0; round < work.rounds; ++round) {
      for (const caf::actor& hand : stage.leaders) caf::anon_send(hand, random = bench::next_random(random));
    }
    return;
  }
  const std::size_t step = work.program == Program::ring ? work.members : 1;
  // Each worker starts a share, since one thread would take long over a million.
  const std::size_t chains = stage.leaders.size() / step;
  const std::size_t shares = std::min(system.scheduler().num_workers(), chains);
  for (std::size_t share = 0; share < shares; ++share) {
    system.spawn([=, &stage](caf::event_based_actor* self) {
      for (std::size_t i = chains * share / shares; i < chains * (share + 1) / shares; ++i)
        self->send(stage.leaders[i * step], Go::value);
    });
  }
}

void run_once(caf::actor_system& system, const Work& work) {
  const bool each_member_finishes =
      work.program == Program::fork_join || work.program == Program::big || work.program == Program::crowd;
  Stage stage{work, std::latch(each_member_finishes ? work.members : work.copies)};
  spawn_cast(system, stage);
  const Outcome outcome = perform(stage, [&] { begin(system, stage); });
  std::cout << std::fixed << outcome.us << ' ' << outcome.answer << '\n' << std::flush;
  // An actor ends with its last handle, but a handler that is still returning may be using one of these.
  for (const Actors* actors : {&stage.leaders, &stage.others}) {
    for (const caf::actor& actor : *actors) caf::anon_send_exit(actor, caf::exit_reason::user_shutdown);
  }
  system.await_all_actors_done();
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto* name = words.size() == 8 ? std::ranges::find(kProgramNames, words[2]) : kProgramNames.end();
  if (name == kProgramNames.end()) {
    std::cerr << "usage: field_caf THREADS nap|spin PROGRAM COPIES MEMBERS ROUNDS SEED RUNS\n";
    return 2;
  }
  const auto number = [&](std::size_t at) { return static_cast<std::uint32_t>(std::stoul(words[at])); };
  const Work work{static_cast<Program>(name - kProgramNames.begin()), number(3), number(4), number(5),
                  std::stoull(words[6])};

  // By default an idle worker polls, then naps for 50 µs at a time, and then sleeps for 10 ms, which would delay the
  // start of a short run. Here it goes on napping, or goes on polling.
  caf::actor_system_config config;
  config.set("scheduler.max-threads", number(0));
  const std::string phase = words[1] == "spin" ? "aggressive" : "moderate";
  config.set("work-stealing." + phase + "-poll-attempts", std::numeric_limits<std::int64_t>::max());
  caf::actor_system system(config);

  std::cout << "CAF " << CAF_MAJOR_VERSION << '.' << CAF_MINOR_VERSION << '.' << CAF_PATCH_VERSION << " with "
            << FIELD_ALLOCATOR << '\n'
            << std::flush;
  for (std::uint32_t run = 0; run < number(7); ++run) run_once(system, work);
}
