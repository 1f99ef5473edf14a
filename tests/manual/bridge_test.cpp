// docs/bridge.md, with both nodes in one process and a server of their own.
#include <troupe/bridge.hpp>

#include "actors/bridge/processes.hpp"
#include "actors/bridge/skipping.hpp"
#include "page.hpp"

namespace manual {
namespace {

// begin: endpoint
// Both ends share this: the actor type, the messages that may cross, the name, and the partitions.
const troupe::Endpoint<Account, Deposit> kAccounts{.name = "accounts", .partitions = 6, .durable = true};
// end: endpoint

class ManualBridge : public Page {
 protected:
  void SetUp() override {
    Page::SetUp();
    if (!IsSkipped() && processes::find_program("nats-server").empty()) skip_for_lack_of("nats-server");
  }
};
TROUPE_ON_EACH_BACKEND(ManualBridge);

TEST_P(ManualBridge, EachKeyReachesItsOwner) {
  const processes::NatsServer server;
  const std::string url = server.url();
  troupe::Runtime other{device(), kSmall};
  const auto theirs = other.start<Bank>().spawn_keyed<Account>({});
  troupe::Bridge their_bridge(other, {.servers = {url}});
  their_bridge.export_keyed(kAccounts, theirs, {.owned = {{1, 2, 4, 5}}});

  troupe::Runtime runtime{device(), kSmall};
  const auto pool = runtime.start<Bank>();
  // begin: bridge
  troupe::Bridge bridge(runtime, {.servers = {url}});
  bridge.export_keyed(kAccounts, pool.spawn_keyed<Account>({}), {.owned = {{0, 3}}});  // Other nodes own the rest.

  troupe::Keyed<Account> accounts = bridge.import_keyed(kAccounts);
  runtime.tell(accounts[7], Deposit{250});
  std::int64_t balance = runtime.ask(accounts[9], Deposit{100}, 10s);
  runtime.ask(bridge.flusher(kAccounts), troupe::Flush{});  // All that was told is now in the log.
  // end: bridge
  EXPECT_EQ(balance, 100);
  EXPECT_EQ(runtime.ask(accounts[7], Deposit{0}), 250);
  for (std::uint64_t key = 10; key < 30; ++key) {
    EXPECT_EQ(runtime.ask(accounts[key], Deposit{1}), 1);
    EXPECT_EQ(other.ask(theirs[key], Balance{}), troupe::partition_of(key, 6) % 3 == 0 ? 0 : 1);
  }
}

}  // namespace
}  // namespace manual
