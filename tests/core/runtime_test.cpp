// A runtime as a whole: its options, its neighbours in the process, its log and its end.
#include "core/stage.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/ostream_sink.h>

#include <boost/asio/bind_executor.hpp>
#include <functional>
#include <sstream>

namespace cast {
namespace {

class Runtimes : public Stage {};
TROUPE_ON_EACH_BACKEND(Runtimes);

struct Thrower {
  using Accepts = troupe::Messages<Get>;
  static void on(Get /*get*/) { throw std::runtime_error("out of luck"); }
};

struct Closer {
  using Accepts = troupe::Messages<Question>;
  std::function<void()> close;
  void on(Question /*question*/) const { close(); }
};

TEST_P(Runtimes, OptionsOutsideTheirLimitsAreRefusedSmall) {
  const auto make = [&](troupe::Options wrong) { return [this, wrong] { troupe::Runtime{device(), wrong}; }; };
  EXPECT_THAT(make({.memory_limit = 1000}), ::FailsWith(Error::out_of_memory, "1 MiB"));
  EXPECT_THAT(make({.memory_limit = ~std::size_t{0}}), ::FailsWith(Error::invalid_argument, "60 GiB"));
  EXPECT_THAT(make({.host_memory_limit = 0}), ::FailsWith(Error::invalid_argument, "host_memory_limit"));
  EXPECT_THAT(make({.timeout = 0s}), ::FailsWith(Error::invalid_argument, "timeout"));
  EXPECT_THAT(make({.watchdog = 0s}), ::FailsWith(Error::invalid_argument, "watchdog"));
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
  for (auto& reply : replies) EXPECT_THAT(getting(reply), FailsWith(Error::shut_down));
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

TEST_P(Runtimes, AContextThatIsDestroyedFirstTakesItsOpenAsksWithItSmall) {
  auto own = std::make_unique<troupe::Runtime>(device(), options);
  const auto desk = own->start<Cast>().spawn_one<Desk>();
  const auto witness = std::make_shared<int>();
  {
    asio::io_context brief;
    own->async_ask(desk, Question{1}, 1h, asio::bind_executor(brief, [witness](ErrorCode, u64) { ADD_FAILURE(); }));
  }
  if (witness.use_count() != 1) {
    std::ignore = own.release();
    FAIL() << "the handler outlived its context, and completing it would use freed memory";
  }
  own->ask(desk, AnswerAll{});
  EXPECT_EQ(own->ask(desk, Get{}), 0);
}

TEST_P(Runtimes, AHostActorsHandlerMayShutItDownSmall) {
  const auto busy = pool().spawn_one<Sender>();
  runtime().tell(busy, Ball{busy, busy, ~0U});
  const auto closer = runtime().spawn_on_host<Closer>(io.get_executor(), [&] { shut_down(); });
  std::array<std::future<void>, 2> replies;
  for (auto& reply : replies) reply = runtime().async_ask(closer, Question{}, asio::use_future);
  io.run();
  for (auto& reply : replies) EXPECT_THAT(getting(reply), FailsWith(Error::shut_down));
}

TEST_P(Runtimes, AProcessMayExitWhileItsPoolsAreBusy) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto exit_while_busy = [&] {
    static troupe::Runtime destroyed_at_exit(device(), options);
    for (troupe::Runtime* one : {&destroyed_at_exit, &runtime()}) {
      const auto busy = one->start<Cast>().spawn_one<Sender>();
      one->ask(busy, Ball{busy, busy, ~0U});
    }
    std::exit(7);  // NOLINT(concurrency-mt-unsafe)
  };
  EXPECT_EXIT(exit_while_busy(), testing::ExitedWithCode(7), "");
}

TEST_P(Runtimes, Promise4AFaultInAPoolFailsOpenAndLaterCalls) {
  if (on_gpu()) GTEST_SKIP() << "a fault would end CUDA for the rest of the tests";
  const auto counter = pool().spawn_one<Counter>();
  auto open = runtime().async_ask(pool().spawn_one<Desk>(), Question{1}, asio::use_future);
  EXPECT_THAT([&] { runtime().ask(counter, Crash{}); }, FailsWith(Error::device_lost));
  EXPECT_THAT(getting(open), FailsWith(Error::device_lost));
  EXPECT_THAT([&] { runtime().tell(counter, Add{1}); }, FailsWith(Error::device_lost));
  EXPECT_THAT([&] { runtime().wait_quiet(); }, FailsWith(Error::device_lost));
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
  const auto provoke = [&] {
    EXPECT_THAT([&] { runtime().ask(spawn_on_host<Thrower>(), Get{}); }, FailsWith(Error::handler_threw));
  };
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
