// The application's own use of CUDA beside a runtime.
#include "core/stage.hpp"

#include "application.hpp"

namespace cast {
namespace {

class Sharing : public Stage {
 protected:
  void SetUp() override {
    Stage::SetUp();
    if (IsSkipped() || HasFailure()) return;
    if (device().backend != "cuda") GTEST_SKIP() << "a pool on this back end shares nothing with CUDA";
    application::use_device(device().index);
  }

  /// The first call of a kind may also load a library's code from disk, which takes up to `loading_ms`.
  void expect_short_waits(const std::vector<application::Call>& calls, double loading_ms = 500) {
    const auto busy = pool().spawn_one<Sender>();
    runtime().tell(busy, Ball{busy, busy, ~0U});
    for (const application::Call& call : calls) {
      SCOPED_TRACE(call.name);
      const double first = call.make();
      RecordProperty(call.name + "_first_ms", std::to_string(first));
      EXPECT_LT(first, loading_ms);
      std::array<double, 5> milliseconds{};
      std::ranges::generate(milliseconds, call.make);
      std::ranges::sort(milliseconds);
      EXPECT_LT(milliseconds[2], 15);
      EXPECT_LT(milliseconds.back(), 500);  // Any one may be descheduled.
      const u64 balls = runtime().ask(busy, Get{});
      EXPECT_TRUE(eventually([&] { return runtime().ask(busy, Get{}) > balls; }));
    }
    EXPECT_EQ(runtime().stats().dead_letters, 0);
  }
};
TROUPE_ON_EACH_BACKEND(Sharing);

TEST_P(Sharing, Promise7CudaCallsWaitForAFewLeasesAtMost) { expect_short_waits(application::waiting_calls()); }

TEST_P(Sharing, Promise7StreamsAreMadeAndGraphsCaptured) { expect_short_waits(application::stream_calls()); }

TEST_P(Sharing, Promise7CublasStartsAndMultiplies) {
  if (const std::string reason = application::why_no_cublas(); !reason.empty()) GTEST_SKIP() << reason;
  expect_short_waits({application::first_product(1)}, 30'000);
}

TEST_P(Sharing, APoolThatFindsNoSmFreeWaitsItsTurn) {
  const auto counter = pool().spawn_one<Counter>();
  ASSERT_EQ(runtime().ask(counter, Add{1}), 1);
  ASSERT_TRUE(eventually([&] { return pool().parked(); }));
  application::occupy_every_sm(500);
  EXPECT_THAT([&] { runtime().ask(counter, Add{2}, 20ms); }, FailsWith(Error::timed_out));
  EXPECT_EQ(runtime().ask(counter, Add{4}), 7);
}

}  // namespace
}  // namespace cast
