// The counts are exact, and the times near enough.
#include <boost/asio/io_context.hpp>
#include <boost/asio/thread_pool.hpp>
#include <random>

#include "actors/profiler/ward.hpp"
#include "source/scratch_folder.hpp"

namespace ward {
namespace {

class Counters : public OnWard {};
TROUPE_ON_EACH_BACKEND(Counters);

TEST_P(Counters, EveryMessageOfARandomProgramIsCountedOnceSmall) {
  const auto patients = pool().spawn<Patient>(troupe::Under{runtime().supervise({.max_restarts = 4096})}, 300);
  const auto doctor = pool().spawn_one<Doctor>();
  std::mt19937 random(7);  // NOLINT(*-msc32-c,*-msc51-cpp,*-random-generator-seed)
  Snapshot before = profiler().snapshot();
  for (int round = 0; round < 3; ++round) {
    std::uint64_t touches = 0, passes = 0, faints = 0, visits = 0;
    for (int i = 0; i < 200; ++i) {
      const auto patient = patients[random() % patients.size()];
      const auto amount = static_cast<std::uint32_t>(random() % 300);
      switch (random() % 5) {
        case 0: runtime().ask(patient, Touch{}), ++touches; break;
        case 1: runtime().tell(patient, Pass{amount}), passes += amount + 1; break;
        case 2: runtime().tell(patient, Faint{}), ++faints; break;
        case 3: runtime().tell(doctor, Touch{}), ++visits; break;
        default:
          for (std::uint32_t k = 0; k < amount; ++k, ++touches) runtime().tell(patient, Touch{});
      }
    }
    const Snapshot after = when_quiet();
    const Snapshot found = after - std::exchange(before, after);
    EXPECT_EQ(handler(found, "Touch").handled, touches);
    EXPECT_EQ(handler(found, "Pass").handled, passes);
    EXPECT_EQ(handler(found, "Faint").handled, faints);
    EXPECT_EQ(handler(found, "Faint").failures, faints);
    EXPECT_EQ(handler(found, "Touch").failures, 0);
    EXPECT_EQ(handler(found, "Touch", 1).handled, visits);
    EXPECT_EQ(found.pools[0].types[0].restarts, faints);
    EXPECT_EQ(found.pools[0].backlog_bytes, 0);
  }
}

TEST_P(Counters, DeadLettersGoToTheirTypeSmall) {
  const auto doctor = pool().spawn_one<Doctor>();
  runtime().stop(doctor);
  for (int i = 0; i < 3; ++i) runtime().tell(doctor, Consult{});
  const Snapshot found = when_quiet();
  EXPECT_EQ(found.pools[0].types[1].name, "ward::Doctor");
  EXPECT_EQ(found.pools[0].types[1].dead_letters, 3);
  EXPECT_EQ(found.pools[0].types[0].dead_letters, 0);
  EXPECT_THAT(found.dead_letters_by_reason, testing::ElementsAre(std::pair(Error::no_such_actor, 3)));
  EXPECT_EQ(found.pools.size(), 1);
}

TEST_P(Counters, ABacklogShowsWhileItLastsAndLeavesItsPeakAndItsWait) {
  constexpr std::uint64_t kMessages = 1500;
  const auto patient = pool().spawn_one<Patient>();
  for (std::uint64_t i = 0; i < kMessages; ++i) runtime().tell(patient, Linger{200us});
  std::uint64_t most = 0;
  for (Snapshot now = profiler().snapshot(); handler(now, "Linger").handled < kMessages; now = profiler().snapshot())
    most = std::max(most, now.pools[0].backlog_bytes);
  const Snapshot found = when_quiet();
  const troupe::PoolFigures& ward = found.pools[0];
  EXPECT_THAT(most, testing::AllOf(testing::Gt(0), testing::Le(32 * kMessages + 4096)));
  EXPECT_THAT(ward.peak_backlog_bytes, testing::AllOf(testing::Ge(8 * kMessages), testing::Le(32 * kMessages + 8192)));
  EXPECT_EQ(ward.backlog_bytes, 0);
  EXPECT_GT(ward.overflows, 0);

  const troupe::MessageFigures linger = handler(found, "Linger");
  EXPECT_EQ(linger.handler_time.count(), kMessages);
  EXPECT_GE(linger.handler_time.mean(), 190us);
  EXPECT_GT(linger.wait.quantile(0.9), 20ms);
  troupe::Duration busy{};
  for (const troupe::ProcessorFigures& processor : ward.processors) {
    EXPECT_LE(processor.busy + processor.polling, found.ended);
    busy += processor.busy;
  }
  EXPECT_GE(busy, linger.warp_time * 0.95);
  EXPECT_GE(linger.warp_time, kMessages * 190us);
}

TEST_P(Counters, ABacklogIsChargedToItsTypeAndItsHandler) {
  constexpr std::uint64_t kMessages = 1500;
  const auto patient = pool().spawn_one<Patient>();
  runtime().ask(patient, Touch{});
  for (std::uint64_t i = 0; i < kMessages; ++i) runtime().tell(patient, Linger{200us});
  std::uint64_t most = 0;
  for (Snapshot now = profiler().snapshot(); handler(now, "Linger").handled < kMessages; now = profiler().snapshot())
    most = std::max(most, handler(now, "Linger").queue.backlog_bytes);
  const Snapshot found = when_quiet();
  const troupe::PoolFigures& ward = found.pools[0];
  const troupe::QueueFigures queue = handler(found, "Linger").queue;
  EXPECT_THAT(most, testing::AllOf(testing::Gt(0), testing::Le(queue.peak_backlog_bytes)));
  EXPECT_THAT(queue.peak_backlog_bytes, testing::AllOf(testing::Ge(8 * kMessages), testing::Le(32 * kMessages + 8192)));
  EXPECT_THAT(queue, testing::FieldsAre(ward.overflows, 0, testing::_));
  EXPECT_THAT(ward.types[0].queue, testing::FieldsAre(ward.overflows, 0, queue.peak_backlog_bytes));
  EXPECT_THAT(runtime().ask(profiler().actor(), troupe::Inspect{patient}).queue,
              testing::FieldsAre(ward.overflows, 0, queue.peak_backlog_bytes));
  EXPECT_THAT(ward.types[1].queue, testing::FieldsAre(0, 0, 0));
  EXPECT_THAT(handler(found, "Touch").queue, testing::FieldsAre(0, 0, 0));
  EXPECT_THAT(to_text(found), testing::ContainsRegex("ward::Patient +ward::Linger"));
  const Snapshot nothing = when_quiet() - found;
  EXPECT_THAT(handler(nothing, "Linger").queue, testing::FieldsAre(0, 0, queue.peak_backlog_bytes));
  EXPECT_EQ(nothing.pools[0].types[0].queue.overflows, 0);
}

TEST_P(Counters, AnInboxThatKeepsUpDoesNotOverflow) {
  const auto patient = pool().spawn_one<Patient>();
  runtime().tell(patient, Pass{5000});
  const Snapshot found = when_quiet();
  EXPECT_EQ(found.pools[0].overflows, 0);
  EXPECT_LE(found.pools[0].peak_backlog_bytes, 4096);
}

TEST_P(Counters, APoolThatParksIsWokenAndPollsInBetween) {
  const auto patient = pool().spawn_one<Patient>();
  const auto park = [&] {
    while (!pool().parked()) std::this_thread::sleep_for(1ms);
  };
  park();
  const Snapshot before = profiler().snapshot();
  for (int i = 0; i < 3; ++i, park()) runtime().ask(patient, Touch{});
  const troupe::PoolFigures ward = (profiler().snapshot() - before).pools[0];
  EXPECT_EQ(ward.wakes, 3);
  EXPECT_GE(ward.leases, 6);
  troupe::Duration idling{};
  for (const troupe::ProcessorFigures& processor : ward.processors) idling += processor.polling - processor.busy;
  EXPECT_GT(idling, 3ms);
}

TEST_P(Counters, AnActorCanAskAfterAnothersTypeSmall) {
  const auto patients = pool().spawn<Patient>(10);
  const auto doctors = pool().spawn<Doctor>(1, patients[0]);
  tell_all(patients, Linger{100us});
  runtime().tell(patients[3], Faint{});
  runtime().tell(patients[3], Touch{});
  runtime().wait_quiet();
  runtime().tell(doctors[0], Consult{profiler().actor()});
  runtime().wait_quiet();
  const troupe::Vitals found = runtime().read(doctors)[0].found;
  EXPECT_EQ(found.handled, 11);
  EXPECT_EQ(found.failures, 1);
  EXPECT_EQ(found.restarts, 0);
  EXPECT_EQ(found.dead_letters, 1);
  EXPECT_GT(found.mean_handler_time, 10us);
  EXPECT_THAT([&] { runtime().ask(profiler().actor(), troupe::Inspect{}); }, FailsWith(Error::no_such_actor, ""));
}

struct Nurse {
  using Accepts = troupe::Messages<Touch, Faint>;

  static void on(Touch /*touch*/) { std::this_thread::sleep_for(100us); }
  static void on(Faint /*faint*/, troupe::HostContext& context) { context.fail(Error::refused); }
};

TEST_P(Counters, HostActorsAreAPoolToo) {
  boost::asio::thread_pool threads(1);
  const auto nurse = runtime().spawn_on_host<Nurse>(troupe::Under{runtime().supervise({})}, threads.get_executor());
  for (int i = 0; i < 100; ++i) runtime().tell(nurse, Touch{});
  runtime().tell(nurse, Faint{});
  const Snapshot found = when_quiet();
  shut_down();
  EXPECT_EQ(found.pools.at(1).name, "host");
  EXPECT_EQ(found.pools[1].types.at(0).name, "ward::Nurse");
  EXPECT_EQ(found.pools[1].types[0].restarts, 1);
  EXPECT_GT(found.pools[1].peak_backlog_bytes, 0);
  EXPECT_EQ(handler(found, "Faint", 0, 1).failures, 1);
  EXPECT_EQ(handler(found, "Touch", 0, 1).handled, 100);
  EXPECT_GE(handler(found, "Touch", 0, 1).warp_time, 10ms);
  EXPECT_EQ(handler(found, "Touch", 0, 1).wait.count(), 100);
  EXPECT_EQ(found.hottest.at(0).actor, nurse);
}

TEST_P(Counters, AHostActorsBacklogIsCountedToTheByte) {
  boost::asio::io_context io;
  const auto nurse = runtime().spawn_on_host<Nurse>(io.get_executor());
  for (int i = 0; i < 10; ++i) runtime().tell(nurse, Touch{});
  runtime().tell(nurse, Faint{});
  for (int i = 0; i < 5; ++i) runtime().tell(nurse, Touch{});
  const Snapshot waiting = profiler().snapshot();
  const std::size_t host = waiting.pools.size() - 1;
  EXPECT_THAT(handler(waiting, "Touch", 0, host).queue, testing::FieldsAre(0, 15 * 32, 15 * 32));
  EXPECT_THAT(handler(waiting, "Faint", 0, host).queue, testing::FieldsAre(0, 32, 32));
  EXPECT_THAT(waiting.pools[host].types[0].queue, testing::FieldsAre(0, 16 * 32, 16 * 32));
  EXPECT_THAT(to_json(waiting), testing::ContainsRegex(R"("backlog_bytes": ?480)"));
  runtime().stop(nurse);
  io.run();
  const Snapshot found = when_quiet();
  EXPECT_THAT(handler(found, "Touch", 0, host).queue, testing::FieldsAre(0, 0, 15 * 32));
  EXPECT_THAT(found.pools[host].types[0].queue, testing::FieldsAre(0, 0, 16 * 32));
}

TEST_P(Counters, ARestoredBacklogIsCountedFromThen) {
  const ScratchFolder folder;
  const auto patient = pool().spawn_one<Patient>();
  for (int i = 0; i < 1000; ++i) runtime().tell(patient, Linger{100us});
  const troupe::Duration before = profiler().snapshot().ended;
  runtime().checkpoint(folder / "checkpoint");
  shut_down();
  runtime().restore(folder / "checkpoint");
  runtime().wait_quiet();
  // A count of pages that had gone below zero would hide this one.
  for (int i = 0; i < 1500; ++i) runtime().tell(patient, Linger{100us});
  const Snapshot found = when_quiet();
  EXPECT_THAT(handler(found, "Linger").handled, testing::AllOf(testing::Ge(1500), testing::Le(2500)));
  EXPECT_EQ(found.pools[0].backlog_bytes, 0);
  EXPECT_GT(found.pools[0].peak_backlog_bytes, 0);
  EXPECT_GE(found.began, before);
}

}  // namespace
}  // namespace ward
