// <troupe/bridge.hpp>: exports and imports through a server of the test's own, and what a checkpoint keeps of them.
#include <troupe/bridge.hpp>

#include "actors/bridge/processes.hpp"
#include "actors/bridge/skipping.hpp"
#include "program.hpp"

namespace user {
namespace {

using CounterEndpoint = troupe::Endpoint<Counter, Add, Stamp>;

const CounterEndpoint kRead{.name = "read", .partitions = 1, .durable = true};
const CounterEndpoint kUnsent{.name = "unsent", .partitions = 1, .durable = true};

class BridgeInterface : public Program {
 protected:
  void SetUp() override {
    Program::SetUp();
    if (!IsSkipped() && processes::find_program("nats-server").empty()) skip_for_lack_of("nats-server");
  }
};
TROUPE_ON_EACH_BACKEND(BridgeInterface);

TEST_P(BridgeInterface, ExportsAndImports) {
  const processes::NatsServer server("authorization { user: me, password: word }");
  const troupe::TlsOptions tls{.required = false, .authorities = {}, .certificate = {}, .key = {}};
  troupe::Bridge bridge(runtime(), troupe::BridgeOptions{.servers = {server.url()},
                                                         .prefix = "mine",
                                                         .credentials = {},
                                                         .user = "me",
                                                         .password = "word",
                                                         .token = {},
                                                         .tls = tls,
                                                         .queue_limit = kMiB,
                                                         .max_clock_lead = 1min});
  const CounterEndpoint plain{.name = "counter"};
  bridge.export_actor(plain, pool().spawn_one<Counter>());
  const troupe::Ref<Counter> counter = bridge.import_actor(plain);
  EXPECT_EQ(runtime().ask(counter, Add{2}), 2);
  EXPECT_TRUE(troupe::HybridTime{} < runtime().ask(counter, Stamp{}));

  const troupe::Endpoint<Badge, Add> unlogged{"badges", 2};
  bridge.export_keyed(unlogged, pool().spawn_keyed<Badge>({}));
  EXPECT_EQ(runtime().ask(bridge.import_keyed(unlogged)[5], Add{1}), 6);

  const troupe::Endpoint<Session, Add> logged{.name = "sessions", .partitions = 2, .durable = true};
  bridge.export_keyed(
      logged, pool().spawn_keyed<Session>({}),
      troupe::ExportOptions{.owned = {{0, 1}}, .keep_for = 1h, .replicas = 1, .skip_lost_input = false});
  const troupe::Keyed<Session> sessions = bridge.import_keyed(logged);
  runtime().tell(sessions[10], Add{1});
  const troupe::Recipient<troupe::Flush> flusher = bridge.flusher(logged);
  runtime().ask(flusher, troupe::Flush{});
  EXPECT_EQ(runtime().ask(sessions[10], Add{1}), 12);

  EXPECT_TRUE(eventually([&] {
    const troupe::BridgeStatus status = bridge.status();
    return status.connected && status.problems.empty() && status.sent == 5 && status.received == 5 &&
           status.refused == 0 && status.repeats <= 2 && status.clocks_ahead == 0;
  }));
}

// One export has read an entry, and one import holds a message that no log has taken.
TEST_P(BridgeInterface, DISABLED_WritesTheStoredCheckpoint) {
  const processes::NatsServer server;
  troupe::Bridge bridge(runtime(), {.servers = {server.url()}});
  const auto counter = pool().spawn_one<Counter>();
  runtime().name("counter", counter);
  bridge.export_actor(kRead, counter);
  runtime().ask(bridge.import_actor(kRead), Add{1});
  const troupe::Ref<Counter> remote = bridge.import_actor(kUnsent);
  runtime().name("remote", remote);
  runtime().tell(remote, Add{20});
  ASSERT_TRUE(eventually([&] { return !bridge.status().problems.empty(); }));
  runtime().checkpoint("bridge1.checkpoint");
}

TEST_P(BridgeInterface, TheStoredCheckpointOfVersion1CarriesOn) {
  const processes::NatsServer server;
  runtime().restore(TROUPE_TEST_DATA "/bridge1.checkpoint");
  troupe::Bridge bridge(runtime(), {.servers = {server.url()}});
  const auto counter = runtime().find<troupe::Ref<Counter>>("counter");
  // Only its position can tell the export that this new server lacks a log.
  bridge.export_actor(kRead, counter);
  EXPECT_TRUE(eventually([&] { return !bridge.status().problems.empty(); }));

  bridge.export_actor(kUnsent, counter, {.replicas = 1});
  const auto remote = runtime().find<troupe::Ref<Counter>>("remote");
  EXPECT_TRUE(bridge.import_actor(kUnsent) == remote);
  EXPECT_EQ(runtime().ask(remote, Add{300}), 321);
}

}  // namespace
}  // namespace user
