// A runtime and its process: the environment, standard output, faults and signals.
#include "core/stage.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/ostream_sink.h>
#include <sys/stat.h>

#include <boost/asio/signal_set.hpp>
#include <csignal>
#include <sstream>

#include "core/child.hpp"
#include "kernels/actors/echoes.hpp"

namespace cast {
namespace {

class Process : public Stage {
 protected:
  void expect_two_pools_talk_under(const char* variable) {
    if (!on_gpu()) GTEST_SKIP() << "only CUDA reads " << variable;
    const ChildEnvironment environment(variable, "1");
    expect_of_child([&] {
      const auto other = start_pool();
      const auto here = pool().spawn_one<Sender>();
      const auto there = other.spawn_one<Sender>();
      const auto checker = other.spawn_one<Checker>();
      runtime().tell(here, Ball{there, here, 199});
      runtime().tell(here, Stream{checker, 0, 2000});
      EXPECT_EQ(settled().dead_letters, 0);
      EXPECT_EQ(runtime().ask(here, Get{}), 100);
      EXPECT_EQ(runtime().ask(there, Get{}), 100);
      EXPECT_EQ(runtime().ask(checker, Get{}), (Tally{2000, 0}));
      shut_down();
    });
  }

  /// The median time from a handler's reply until its line is on standard output.
  Clock::duration delay_of_printing() {
    const auto rogue = start_pool<Echoes>().spawn_one<Rogue>();
    const auto printed = [] {
      struct stat file{};
      std::fflush(stdout);
      return fstat(STDOUT_FILENO, &file) == 0 ? static_cast<std::size_t>(file.st_size) : 0;
    };
    std::string expected;
    std::array<Clock::duration, 9> delays{};
    testing::internal::CaptureStdout();
    for (u32 i = 0; i < delays.size(); ++i) {
      expected += "line " + std::to_string(i) + "\n";
      runtime().ask(rogue, Print{i});
      const auto replied = Clock::now();
      while (printed() < expected.size() && Clock::now() < replied + 500ms) std::this_thread::yield();
      delays[i] = Clock::now() - replied;
    }
    EXPECT_EQ(testing::internal::GetCapturedStdout(), expected);
    std::ranges::sort(delays);
    RecordProperty("median_us", static_cast<int>(delays[4] / 1us));
    return delays[4];
  }

  static void make_two_pools_busy(troupe::Runtime& runtime) {
    for (int i = 0; i < 2; ++i) {
      const auto busy = runtime.start<Cast>({.processors = 1}).spawn_one<Sender>();
      runtime.ask(busy, Ball{busy, busy, ~0U});
    }
  }

  /// The child notes the time on standard error, for `ended_promptly`. Both processes have the same steady clock.
  static void terminate_self() {
    std::cerr << Clock::now().time_since_epoch().count() << '\n';
    kill(getpid(), SIGTERM);
  }
  static bool ended_promptly(const std::string& errors) {
    Clock::rep signalled = 0;
    return std::istringstream(errors) >> signalled && Clock::now().time_since_epoch() - Clock::duration(signalled) < 5s;
  }
};
TROUPE_ON_EACH_BACKEND(Process);

TEST_P(Process, TwoPoolsTalkWhenLaunchesBlock) { expect_two_pools_talk_under("CUDA_LAUNCH_BLOCKING"); }

TEST_P(Process, TwoPoolsTalkOverOneConnection) { expect_two_pools_talk_under("CUDA_DEVICE_MAX_CONNECTIONS"); }

TEST(HiddenGpus, TheDefaultIsTheCpuAndTheReasonIsLoggedOnce) {
  const ChildEnvironment environment("CUDA_VISIBLE_DEVICES", "");
  expect_of_child([] {
    static std::ostringstream log;
    troupe::set_logger(std::make_shared<spdlog::logger>("test", std::make_shared<spdlog::sinks::ostream_sink_mt>(log)));
    const std::string reason = troupe::devices().front().reason;
    EXPECT_NE(reason, "");
    EXPECT_EQ(troupe::best_device().backend, "cpu");
    const std::string first = log.str();
    EXPECT_THAT(first, testing::HasSubstr(reason));
    troupe::Runtime runtime(troupe::best_device());
    EXPECT_EQ(log.str(), first);
    EXPECT_EQ(runtime.ask(runtime.start<Cast>().spawn_one<Counter>(), Add{3}), 3);
    EXPECT_THAT([] { troupe::find_device("cuda"); }, ::FailsWith(Error::device_unavailable, reason));
  });
}

TEST_P(Process, Promise4AWriteThroughABadPointerFailsOpenAndLaterCalls) {
  if (!on_gpu()) GTEST_SKIP() << "on the CPU it ends the process, as it does in any C++ code";
  expect_of_child([&] {
    const auto counter = pool().spawn_one<Counter>();
    const auto rogue = start_pool<Echoes>().spawn_one<Rogue>();
    const auto words = runtime().allocate<u32>(1);
    auto open = runtime().async_ask(pool().spawn_one<Desk>(), Question{1}, asio::use_future);
    const auto began = Clock::now();
    runtime().tell(rogue, Scribble{8});  // An ask could succeed: its reply may leave before the write faults.
    EXPECT_THAT(getting(open), FailsWith(Error::device_lost));
    EXPECT_THAT([&] { runtime().tell(counter, Add{1}); }, FailsWith(Error::device_lost));
    EXPECT_THAT([&] { runtime().ask(counter, Get{}); }, FailsWith(Error::device_lost));
    EXPECT_THAT([&] { pool().spawn_one<Counter>(); }, FailsWith(Error::device_lost));
    EXPECT_THAT([&] { return runtime().read(words); }, FailsWith(Error::device_lost));
    EXPECT_THAT([&] { runtime().wait_quiet(); }, FailsWith(Error::device_lost));
    EXPECT_EQ(runtime().health().state, troupe::Health::State::failed);
    EXPECT_THAT(runtime().health().reason, testing::HasSubstr("CUDA_ERROR"));
    shut_down();
    EXPECT_LT(Clock::now() - began, 8s) << "something waited for its deadline";
  });
}

TEST_P(Process, AHandlersPrintfAppearsWithinALease) {
  options.park_after = 1h;
  EXPECT_LT(delay_of_printing(), 2ms);
}

TEST_P(Process, AHandlersPrintfAppearsThoughItsPoolParksAtOnce) {
  options.park_after = 0s;
  EXPECT_LT(delay_of_printing(), 2ms);
}

TEST_P(Process, SigtermEndsItWhilePoolsAreBusy) {
  const auto child = [&] {
    make_two_pools_busy(runtime());
    terminate_self();
    std::this_thread::sleep_for(20s);
  };
  expect_of_child(child, testing::KilledBySignal(SIGTERM), testing::Truly(ended_promptly));
}

TEST_P(Process, ItMayCatchSigtermAndReturnFromMainWhilePoolsAreBusy) {
  const auto main = [&] {
    static troupe::Runtime global(device(), options);
    troupe::Runtime local(device(), options);
    make_two_pools_busy(global);
    make_two_pools_busy(local);
    asio::signal_set signals(io, SIGTERM);
    signals.async_wait([](ErrorCode /*error*/, int number) { EXPECT_EQ(number, SIGTERM); });
    terminate_self();
    io.run();
  };
  expect_of_child(main, testing::ExitedWithCode(0), testing::Truly(ended_promptly));
}

}  // namespace
}  // namespace cast
