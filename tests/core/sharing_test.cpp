// The application's own use of CUDA beside a busy pool.
#include "core/application.hpp"
#include "core/stage.hpp"

namespace cast {
namespace {

class Sharing : public Stage {};
TROUPE_ON_EACH_BACKEND(Sharing);

std::vector<application::Call> cuda_calls([[maybe_unused]] const troupe::Device& device) {
#ifdef TROUPE_WITH_CUDA
  if (device.backend == "cuda") return application::calls_on(device.index);
#endif
  return {};
}

TEST_P(Sharing, Promise7CudaCallsWaitForAFewLeasesAtMost) {
  const std::vector<application::Call> calls = cuda_calls(device());
  if (calls.empty()) GTEST_SKIP() << "a pool on this back end shares nothing with CUDA";
  const auto busy = pool().spawn_one<Sender>();
  runtime().tell(busy, Ball{busy, busy, ~0U});

  for (const application::Call& call : calls) {
    const u64 balls_before = runtime().ask(busy, Get{});
    std::array<double, 9> milliseconds{};
    for (double& took : milliseconds) {
      const auto began = Clock::now();
      ASSERT_STREQ(call.make(), nullptr) << call.name;
      took = std::chrono::duration<double, std::milli>(Clock::now() - began).count();
    }
    // The first call of a kind also loads code, and any one may be descheduled.
    std::ranges::sort(milliseconds);
    EXPECT_LT(milliseconds[4], 15) << call.name;
    EXPECT_LT(milliseconds.back(), 500) << call.name;
    EXPECT_TRUE(eventually([&] { return runtime().ask(busy, Get{}) > balls_before; })) << call.name;
  }
  EXPECT_EQ(runtime().stats().dead_letters, 0);
}

}  // namespace
}  // namespace cast
