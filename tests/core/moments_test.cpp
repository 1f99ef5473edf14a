// Sends and writes at the worst moments.
#include "core/stage.hpp"

#include <pthread.h>

#include <csignal>
#include <troupe/core/backend.hpp>

#include "kernels/actors/echoes.hpp"

namespace cast {
namespace {

namespace detail = troupe::detail;

/// A back end whose leases last 10 µs, so that a test can see a million of them end.
class BriefLeases final : public detail::Backend {
 public:
  static troupe::Device on(troupe::Device device) {
    troupe::detail::Access::opener(device) = [](const troupe::Device& which,
                                                std::size_t bytes) -> std::unique_ptr<Backend> {
      const troupe::Device plain = troupe::find_device(which.backend, which.index);
      return std::make_unique<BriefLeases>(troupe::detail::Access::opener(plain)(which, bytes));
    };
    return device;
  }
  explicit BriefLeases(std::unique_ptr<Backend> real) : real_(std::move(real)) {}

  [[nodiscard]] detail::BackendTraits traits() const override {
    detail::BackendTraits traits = real_->traits();
    traits.lease = 10us;
    return traits;
  }
  [[nodiscard]] std::byte* arena() const override { return real_->arena(); }
  std::byte* map(std::size_t bytes) override { return real_->map(bytes); }
  std::byte* set_apart(std::size_t bytes) override { return real_->set_apart(bytes); }
  void upload(u64 offset, std::span<const std::byte> from) override { real_->upload(offset, from); }
  void download(u64 offset, std::span<std::byte> to) override { real_->download(offset, to); }
  void zero(u64 offset, u64 bytes) override { real_->zero(offset, bytes); }
  void copy(u64 to, u64 from, u64 bytes) override { real_->copy(to, from, bytes); }
  void perform(const detail::World& world, detail::Chore& chore) override { real_->perform(world, chore); }
  std::unique_ptr<detail::Engine> load(const detail::PoolImage& image, detail::PoolShare share,
                                       std::function<void()> left) override {
    return real_->load(image, share, std::move(left));
  }

 private:
  std::unique_ptr<Backend> real_;
};

/// Counts balls where a test can look without sending anything.
struct Goal {
  using Accepts = troupe::Messages<Ball>;
  std::shared_ptr<std::atomic<u64>> balls = std::make_shared<std::atomic<u64>>();
  void on(Ball /*ball*/) const { ++*balls; }
};

/// Stops a thread at whichever instruction it has reached, as the scheduler might, until it is destroyed.
class Suspension {
 public:
  explicit Suspension(std::jthread& thread) {
    wanted = true;
    std::signal(SIGUSR1, stand_still);
    pthread_kill(thread.native_handle(), SIGUSR1);
    EXPECT_TRUE(eventually([] { return standing.load(); }));
  }
  Suspension(const Suspension&) = delete;
  Suspension& operator=(const Suspension&) = delete;
  ~Suspension() {
    wanted = false;
    EXPECT_TRUE(eventually([] { return !standing; }));
  }

 private:
  static void stand_still(int /*signal*/) {
    for (standing = true; wanted;) sched_yield();
    standing = false;
  }
  static inline std::atomic<bool> wanted;
  static inline std::atomic<bool> standing;
};

class Moments : public Stage {
 protected:
  /// Sends to a pool of its own, one message at a time. Returns how many of them found the pool parked.
  u64 send_after_random_pauses(troupe::Runtime& brief, u64 sends, u64 seed) {
    const auto own = brief.start<Cast>({.processors = 2});
    const auto player = own.spawn_one<Sender>();
    const Goal score;
    const auto goal = brief.spawn_on_host<Goal>(threads.get_executor(), score);
    troupe::Port port = own.open_port();
    u64 found_parked = 0;
    for (u64 i = 0, balls = 0; i < sends && !HasFailure(); ++i) {
      // An idle pool parks after two leases and their launches, and the pauses straddle that.
      const u64 random = mix(seed << 32 | i);
      const auto due = Clock::now() + std::chrono::nanoseconds(random % (on_gpu() ? 100'000 : 400'000));
      while (Clock::now() < due) std::this_thread::yield();
      found_parked += own.parked() ? 1 : 0;
      if (random >> 62 != 0) {
        EXPECT_EQ(brief.ask(player, Get{}, 20s), balls);
        continue;
      }
      port.tell(player, Ball{goal, player, 1});
      while (*score.balls == balls && Clock::now() < due + 20s) std::this_thread::yield();
      EXPECT_EQ(*score.balls, ++balls) << "send " << i << " is stranded";
    }
    return found_parked;
  }
};
TROUPE_ON_EACH_BACKEND(Moments);

// The CPU gets 5,000 sends, since each of its leases wakes threads.
TEST_P(Moments, AMillionSendsAsPoolsLeaveAndParkNeedNoNudge) {
  if (device().processors < 2) GTEST_SKIP() << "it needs two processors";
  options.park_after = 0s;
  troupe::Runtime brief(BriefLeases::on(device()), options);
  const u32 senders = on_gpu() ? 4 : 1;
  const u64 sends = on_gpu() ? 1'000'000 : 5'000;
  std::atomic<u64> found_parked = 0;
  in_parallel(senders, [&](u64 seed) { found_parked += send_after_random_pauses(brief, sends / senders, seed); });
  RecordProperty("found_parked", static_cast<int>(found_parked));
  EXPECT_THAT(found_parked.load(), testing::AllOf(testing::Gt(0), testing::Lt(sends)));
  EXPECT_EQ(brief.stats().dead_letters, 0);
}

TEST_P(Moments, ASenderPausedBetweenClaimAndStampDelaysOnlyItsLane) {
  options.park_after = 1h;  // A sender that wakes a pool holds a lock, and must not be stopped there.
  const auto checker = pool().spawn_one<Checker>();
  const auto player = pool().spawn_one<Sender>();
  const Goal score;
  const auto goal = spawn_on_host<Goal>(score);
  troupe::Port port = pool().open_port();
  runtime().ask(checker, Get{});

  u32 sent = 0;
  std::jthread sender([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); ++sent) runtime().tell(checker, Bulky::of({0, sent}));
  });
  // The pauses fall anywhere. One has fallen between a claim and its stamp if the lane stands still.
  u32 pauses = 0;
  for (u64 caught = 0; caught < 3; ++pauses) {
    ASSERT_LT(pauses, 20'000) << "no pause fell between a claim and its stamp";
    std::this_thread::sleep_for(std::chrono::microseconds(mix(pauses) % 200));
    std::optional<Suspension> suspension(std::in_place, sender);
    runtime().async_tell(checker, Numbered{1, pauses}, [](ErrorCode error) { EXPECT_FALSE(error); });
    auto behind = runtime().async_ask(checker, Get{}, asio::use_future);
    if (behind.wait_for(50ms) == std::future_status::timeout) {
      const u64 before = *score.balls;
      port.tell(player, Ball{goal, player, 1});
      ASSERT_TRUE(eventually([&] { return *score.balls > before; }));
      if (behind.wait_for(50ms) == std::future_status::timeout) ++caught;
    }
    suspension.reset();
    ASSERT_EQ(behind.get().faults, 0);
  }
  sender.request_stop();
  sender.join();
  EXPECT_EQ(runtime().ask(checker, Get{}), (Tally{u64{sent} + pauses, 0}));
}

TEST_P(Moments, ABufferRewrittenBetweenTwoMessagesShowsItsNewBytes) {
  options.park_after = 1h;  // Most rounds then lie within one lease, where a cache could keep the old bytes.
  const auto words = runtime().allocate<u32>(64);
  const auto viewers = start_pool<Echoes>().spawn<Viewer>(64, words);
  for (u32 round = 1; round <= 300; ++round) {
    if (round % 2 == 0) {
      runtime().write(words, std::vector<u32>(words.size(), round));
    } else {
      runtime().ask(viewers[round / 2 % viewers.size()], Overwrite{round});
    }
    ASSERT_EQ(runtime().ask(viewers[0], Get{}), words.size() * round);
  }
}

// The CPU gets 100,000 senders. On either device the messages need more than the memory that the actors leave.
TEST_P(Moments, Promise5AMillionActorsSendToASlowOne) {
  const u32 senders = on_gpu() ? 1'000'000 : 100'000;
  options.memory_limit = (on_gpu() ? 64 : 7) * kMiB;
  const auto echoes = start_pool<Echoes>();
  const auto basin = echoes.spawn_one<Basin>(runtime().allocate<u32>(senders));
  const auto tributaries = echoes.spawn<Tributary>(senders, basin);
  for (u32 i = 0; i < 2 * senders; ++i) runtime().tell(tributaries[i / 2], Numbered{i / 2, i % 2});
  EXPECT_EQ(settled().dead_letters, 0);
  EXPECT_EQ(runtime().ask(basin, Get{}), (Tally{u64{2} * senders, 0}));
}

}  // namespace
}  // namespace cast
