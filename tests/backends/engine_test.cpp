#include <atomic>
#include <chrono>
#include <stdexcept>
#include <thread>

#include <troupe/core/backend.hpp>
#include <troupe/core/in_handler.hpp>

#include "on_each_backend.hpp"
#include "roll_call.hpp"

extern "C" const unsigned char roll_call_begin[], roll_call_end[];  // NOLINT(*-avoid-c-arrays)

namespace troupe::detail {
namespace {

constexpr u32 kBlocks = 3;

void answer(const Lease& lease, u32 block) {
  const RollCall call = roll_call_in(lease);
  if (in_handler) std::atomic_ref(call.answers[block]).store(call.number);
}

PoolImage roll_call_image() {
  PoolImage image{"RollCall", answer, {}};
#ifdef TROUPE_WITH_CUDA
  image.fatbin = {+roll_call_begin, +roll_call_end};
#endif
  return image;
}

template <class Condition>
bool eventually(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  while (!condition() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  return condition();
}

std::unique_ptr<Backend> open(const Device& device) { return troupe::detail::Access::opener(device)(device, 4096); }

class LoadedEngine : public OnEachBackend {};
TROUPE_ON_EACH_BACKEND(LoadedEngine);

TEST_P(LoadedEngine, RunsEachLeaseOnEveryBlockWhenLaunchedBackToBack) {
  const auto backend = open(device());
  auto* const answers = reinterpret_cast<u32*>(backend->map((kBlocks + 1) * sizeof(u32)));
  auto* const link = reinterpret_cast<Link*>(backend->map(sizeof(Link)));
  const auto engine = backend->load(roll_call_image(), {kBlocks}, [] {});
  for (u32 number = 1; number <= 300; ++number) {
    const RollCall call{answers, number};
    Lease lease{};
    std::memcpy(static_cast<void*>(&lease), &call, sizeof call);
    lease.link = link;  // An engine may read the last report.
    engine->launch(lease);
    for (u32 block = 0; block < kBlocks; ++block) {
      ASSERT_TRUE(eventually([&] { return std::atomic_ref(answers[block]).load() == number; })) << number;
    }
  }
  EXPECT_EQ(answers[kBlocks], 0U);
  EXPECT_EQ(engine->fault(), "");
}

TEST_P(LoadedEngine, RunsAPoolThatHasNoDeviceCodeOnlyOnTheCpu) {
  const auto backend = open(device());
  const auto load = [&] { return backend->load({"RollCall", answer, {}}, {1}, [] {}); };
  if (GetParam() == "cpu") {
    EXPECT_EQ(load()->fault(), "");
  } else {
    EXPECT_THAT(load, FailsWith(Error::device_unavailable, "the pool RollCall was compiled for the CPU only"));
  }
}

TEST(CpuEngine, TurnsAnExceptionIntoAFaultAndStillSaysThatItLeft) {
  std::atomic<u32> left = 0;
  const PoolImage image{"Thrower", [](const Lease&, u32) { throw std::runtime_error("oops"); }, {}};
  const auto backend = open(find_device("cpu"));
  const auto engine = backend->load(image, {kBlocks}, [&left] { ++left; });
  engine->launch(Lease{});
  ASSERT_TRUE(eventually([&left] { return left == kBlocks; }));
  EXPECT_EQ(engine->fault(), "a handler in the pool Thrower threw: oops");
}

}  // namespace
}  // namespace troupe::detail
