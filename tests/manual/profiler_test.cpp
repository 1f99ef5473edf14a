// docs/profiler.md and docs/profiling-kernels.md.
// begin: profile
#include <troupe/profiler.hpp>  // Link troupe::profiler.
// end: profile

#include <iostream>

#include "application.hpp"
#include "page.hpp"

namespace manual {
namespace {

using ManualProfiler = Page;
TROUPE_ON_EACH_BACKEND(ManualProfiler);

TEST_P(ManualProfiler, TheReportsNameTheHandlerAndItsMark) {
  troupe::Runtime runtime{device(), kSmall};
  const auto book = runtime.start<Cast>().spawn_one<Book>();
  const auto serve_a_while = [&] {
    for (int i = 0; i < 100; ++i) runtime.ask(book, Order{1});
    runtime.wait_quiet();
  };
  testing::internal::CaptureStdout();
  // begin: profile
  troupe::Profiler profiler{runtime};
  troupe::Snapshot before = profiler.snapshot();
  profiler.start_trace();
  serve_a_while();
  troupe::Snapshot recent = profiler.snapshot() - before;
  std::cout << troupe::to_text(recent);
  troupe::write_reports("profile", recent, profiler.stop_trace());
  // end: profile
  EXPECT_THAT(testing::internal::GetCapturedStdout(), HasSubstr("Book"));
  EXPECT_THAT((std::ostringstream() << std::ifstream("profile/trace.json").rdbuf()).str(), HasSubstr("\"match\""));
  EXPECT_TRUE(std::filesystem::exists("profile/report.html"));
}

TEST_P(ManualProfiler, EachKernelOfTheWorkHasALine) {
  if (!on_cpu()) application::use_device(0);
  troupe::Runtime runtime{device(), kSmall};
  troupe::Profiler profiler{runtime};
  int launches = 0;
  const auto launch_kernels = [&] {
    ++launches;
    if (on_cpu()) return;
    for (const application::Call& call : application::waiting_calls()) {
      if (call.name == "first_launch") call.make();
    }
  };
  testing::internal::CaptureStdout();
  // begin: kernels
  troupe::WorkProfile step = profiler.profile("step", [&] { launch_kernels(); });
  for (const troupe::KernelProfile& kernel : step.kernels) {
    const troupe::Figure& occupancy = kernel.achieved_occupancy_percent;
    if (occupancy.value) {
      std::cout << kernel.name << ": " << *occupancy.value << "%\n";
    } else {
      std::cout << kernel.name << ": " << occupancy.source << '\n';  // Why it is absent.
    }
  }
  // end: kernels
  EXPECT_EQ(std::ranges::count(testing::internal::GetCapturedStdout(), '\n'), step.kernels.size());
  EXPECT_THAT(launches, testing::AnyOf(1, 2));
  EXPECT_TRUE(step.wall_seconds.value);
  EXPECT_EQ(step.kernels.empty(), !step.gpu_seconds.value) << step.gpu_seconds.source;
}

}  // namespace
}  // namespace manual
