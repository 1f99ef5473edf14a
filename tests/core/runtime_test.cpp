// A runtime as a whole: its options, its neighbours in the process, its log and its end.
#include "core/stage.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/ostream_sink.h>

#include <boost/asio/bind_executor.hpp>
#include <sstream>

namespace cast {
namespace {

class Runtimes : public Stage {};
TROUPE_ON_EACH_BACKEND(Runtimes);

struct Thrower {
  using Accepts = troupe::Messages<Get>;
  static void on(Get /*get*/) { throw std::runtime_error("out of luck"); }
};

TEST_P(Runtimes, OptionsOutsideTheirLimitsAreRefusedSmall) {
  const auto make = [&](troupe::Options wrong) { return [this, wrong] { troupe::Runtime{device(), wrong}; }; };
  EXPECT_THAT(make({.memory_limit = 1000}), ::FailsWith(Error::out_of_memory, "1 MiB"));
  EXPECT_THAT(make({.memory_limit = ~std::size_t{0}}), ::FailsWith(Error::invalid_argument, "60 GiB"));
  EXPECT_THAT(make({.host_memory_limit = 0}), ::FailsWith(Error::invalid_argument, "host_memory_limit"));
  EXPECT_THAT(make({.timeout = 0s}), ::FailsWith(Error::invalid_argument, "timeout"));
  EXPECT_THAT(make({.park_after = -1s}), ::FailsWith(Error::invalid_argument, "park_after"));
  EXPECT_THAT([] { troupe::Runtime{troupe::Device{}}; }, FailsWith(Error::device_unavailable));
}

TEST_P(Runtimes, Promise6APoolThatDoesNotFitUnderTheCeilingIsAnErrorSmall) {
  options.memory_limit = kTightLimit;
  const auto ballast = runtime().allocate<std::byte>(kTightLimit - settled().memory_used - 130 * 4096);
  EXPECT_THAT([&] { start_pool(); }, FailsWith(Error::out_of_memory));
  runtime().free(ballast);
  EXPECT_EQ(runtime().ask(pool().spawn_one<Counter>(), Add{1}), 1);
}

TEST_P(Runtimes, SeveralComeAndGoInOneProcessSmall) {
  const auto survivor = pool().spawn_one<Counter>();
  in_parallel(3, [&](u64 thread) {
    troupe::Runtime own(thread == 0 ? troupe::find_device("cpu") : device(), options);
    const auto counter = own.start<Cast>().spawn_one<Counter>(thread);
    for (u64 i = 1; i <= 20; ++i) {
      ASSERT_EQ(own.ask(counter, Add{1}), thread + i);
      runtime().tell(survivor, Add{1});
    }
    EXPECT_EQ(own.stats().dead_letters, 0);
  });
  EXPECT_EQ(runtime().ask(survivor, Get{}), 60);
}

TEST_P(Runtimes, Promise4ShutdownEndsOpenAsksAndBusyPoolsSmall) {
  const auto busy = pool().spawn_one<Sender>();
  runtime().tell(busy, Ball{busy, spawn_on_host<HostSender>(), ~0U});
  const std::array<Answerer, 3> silent{pool().spawn_one<Desk>(), spawn_on_host<HostDesk>(),
                                       runtime().spawn_on_host<Oracle>(io.get_executor())};
  std::vector<std::future<u64>> replies(30);
  for (u64 i = 0; i < 30; ++i) replies[i] = runtime().async_ask(silent[i % 3], Question{i}, asio::use_future);
  shut_down();
  for (auto& reply : replies) EXPECT_THAT([&] { reply.get(); }, FailsWith(Error::shut_down));
}

TEST_P(Runtimes, Promise4AsksThatRaceWithShutdownCompleteOnce) {
  const auto oracle = pool().spawn_one<Oracle>();
  std::vector<u32> completions(5000);
  for (u64 i = 0; i < completions.size(); ++i) {
    runtime().async_ask(oracle, Question{i}, asio::bind_executor(io, [&, i](ErrorCode error, u64 reply) {
                          completions[i] += (error ? error == Error::shut_down : reply == mix(i)) ? 1 : 100;
                          if (i == 10) shut_down();
                        }));
  }
  io.run();
  EXPECT_EQ(std::ranges::count(completions, 1), completions.size());
}

TEST_P(Runtimes, AContextMayBeDestroyedBeforeItRunsItsCompletionsSmall) {
  const auto counter = pool().spawn_one<Counter>();
  const auto witness = std::make_shared<int>();
  {
    asio::io_context brief;
    runtime().async_ask(counter, Add{1}, asio::bind_executor(brief, [witness](ErrorCode, u64) { ADD_FAILURE(); }));
    shut_down();
  }
  EXPECT_EQ(witness.use_count(), 1);
}

TEST_P(Runtimes, HandlesThatOutliveItFailCleanlySmall) {
  const troupe::RunningPool<Cast> handle = pool();
  const auto counter = handle.spawn_one<Counter>();
  troupe::Port port = handle.open_port();
  troupe::Batch batch = runtime().batch();
  batch.tell(counter, Add{1});
  shut_down();
  EXPECT_THAT([&] { handle.spawn_one<Counter>(); }, FailsWith(Error::shut_down));
  EXPECT_THAT([&] { handle.wait_quiet(); }, FailsWith(Error::shut_down));
  EXPECT_THAT([&] { batch.flush(); }, FailsWith(Error::shut_down));
  EXPECT_EQ(port.try_tell(counter, Add{1}), Error::shut_down);
  EXPECT_TRUE(handle.parked());
}

TEST_P(Runtimes, TheLibraryPrintsNothingAndLogsToTheApplicationsLoggerSmall) {
  const auto thrower = spawn_on_host<Thrower>();
  const auto provoke = [&] { EXPECT_THAT([&] { runtime().ask(thrower, Get{}); }, FailsWith(Error::handler_threw)); };
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  provoke();
  EXPECT_EQ(testing::internal::GetCapturedStderr() + testing::internal::GetCapturedStdout(), "");

  std::ostringstream text;
  const auto original = troupe::logger();
  troupe::set_logger(std::make_shared<spdlog::logger>("test", std::make_shared<spdlog::sinks::ostream_sink_mt>(text)));
  provoke();
  troupe::set_logger(original);
  EXPECT_THAT(text.str(), testing::HasSubstr("out of luck"));
  EXPECT_THAT([] { troupe::set_logger(nullptr); }, FailsWith(Error::invalid_argument));
}

}  // namespace
}  // namespace cast
