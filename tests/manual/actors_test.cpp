// docs/failures.md and docs/keyed.md.
#include "audit.hpp"
#include "page.hpp"

namespace manual {
namespace {

using ManualActors = Page;
TROUPE_ON_EACH_BACKEND(ManualActors);

TEST_P(ManualActors, AnOverdrawnAccountRestartsAlone) {
  troupe::Runtime runtime{device(), kSmall};
  auto pool = runtime.start<Cast>();
  // begin: supervise
  troupe::Supervisor root = runtime.supervise({.strategy = troupe::Strategy::one_for_all});
  troupe::Supervisor bank = runtime.supervise(troupe::Under{root}, {.max_restarts = 1000, .backoff = 1ms});
  auto accounts = pool.spawn<Account>(troupe::Under{bank}, 1'000'000);
  auto audit = runtime.spawn_on_host<Audit>(troupe::Under{root}, executor);
  // end: supervise
  runtime.tell(accounts[1], Deposit{100});
  runtime.tell(accounts[2], Deposit{200});
  runtime.tell(audit, Deposit{300});

  EXPECT_THAT([&] { runtime.ask(accounts[1], Withdraw{101}); }, FailsWith(kOverdrawn, ""));
  EXPECT_EQ(runtime.ask(accounts[1], Balance{}), 0);
  EXPECT_EQ(runtime.ask(accounts[2], Balance{}), 200);
  EXPECT_EQ(runtime.ask(audit, Deposit{0}), 300);
}

TEST_P(ManualActors, ASessionStartsByKeyAndReportsItsEnd) {
  troupe::Runtime runtime{device(), kSmall};
  auto pool = runtime.start<Cast>();
  const std::uint64_t user_id = 0xfeed'0000'beef;
  // begin: keyed
  auto archive = pool.spawn_one<Archive>();
  troupe::Keyed<Session> sessions = pool.spawn_keyed<Session>({.capacity = 1'000'000, .idle_after = 10min}, {archive});
  std::uint32_t clicks = runtime.ask(sessions[user_id], Click{});
  // end: keyed
  EXPECT_EQ(clicks, 1);
  EXPECT_EQ(runtime.ask(sessions[user_id], Click{}), 2);
  runtime.stop(sessions[user_id]);
  runtime.wait_quiet();
  EXPECT_THAT(runtime.ask(archive, LastVisit{}), testing::FieldsAre(user_id, 2));

  runtime.tell(pool.spawn_keyed<Session>({.capacity = 1, .idle_after = 1ms}, {archive})[5], Click{});
  EXPECT_TRUE(eventually([&] { return runtime.ask(archive, LastVisit{}).user == 5; }));
}

}  // namespace
}  // namespace manual
