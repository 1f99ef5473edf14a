// docs/cookbook.md, but for the recipe with a model, which is in tensors_test.cpp.
#include "page.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/use_future.hpp>
#include <csignal>
#include <sstream>

#include "audit.hpp"

namespace manual {
namespace {

using Cookbook = Page;
TROUPE_ON_EACH_BACKEND(Cookbook);

TEST_P(Cookbook, ATradeAnswersAllWhoWait) {
  troupe::Runtime runtime{device(), kSmall};
  const auto ticker = runtime.start<Cast>().spawn_one<Ticker>();
  std::vector<std::future<double>> prices(20);
  for (auto& price : prices) price = runtime.async_ask(ticker, NextPrice{}, asio::use_future);
  runtime.wait_quiet();
  EXPECT_EQ(prices[0].wait_for(0s), std::future_status::timeout);
  runtime.tell(ticker, Trade{2.5});
  for (auto& price : prices) EXPECT_EQ(price.get(), 2.5);
}

// begin: coroutine
asio::awaitable<std::optional<double>> next_price(troupe::Runtime& runtime, troupe::Ref<Ticker> ticker,
                                                  troupe::Duration timeout) {
  const auto [error, price] =
      co_await runtime.async_ask(ticker, NextPrice{}, timeout, asio::as_tuple(asio::use_awaitable));
  if (error == troupe::Error::timed_out) co_return std::nullopt;
  if (error) throw troupe::Exception(error);
  co_return price;
}
// end: coroutine

TEST_P(Cookbook, ACoroutineGetsThePriceOrNothing) {
  troupe::Runtime runtime{device(), kSmall};
  const auto ticker = runtime.start<Cast>().spawn_one<Ticker>();
  const auto within = [&](troupe::Duration timeout) {
    asio::io_context io;
    auto price = asio::co_spawn(io, next_price(runtime, ticker, timeout), asio::use_future);
    io.run();
    return price.get();
  };
  EXPECT_EQ(within(1ms), std::nullopt);
  const troupe::Timer trades = runtime.tell_every(1ms, ticker, Trade{2.5});
  EXPECT_EQ(within(30s), 2.5);
  EXPECT_FALSE(runtime.cancel(trades));
  EXPECT_TRUE(eventually([&] { return runtime.stats().dead_letters_by_reason[troupe::Error::late_reply] == 1; }));
  runtime.stop(ticker);
  EXPECT_THAT([&] { within(30s); }, FailsWith(troupe::Error::no_such_actor, ""));
}

TEST_P(Cookbook, ASurveyFindsTheRichestOrFails) {
  troupe::Runtime runtime{device(), kSmall};
  const auto pool = runtime.start<Cast>();
  const auto accounts = pool.spawn<Account>(100, 5);
  runtime.ask(accounts[42], Deposit{1});
  // begin: gather
  std::uint64_t richest = runtime.ask(pool.spawn_one<Survey>(), FindRichest{accounts});
  // end: gather
  EXPECT_EQ(richest, 42);

  const auto survey = [&](troupe::Range<Account> range) { runtime.ask(pool.spawn_one<Survey>(), FindRichest{range}); };
  EXPECT_THAT([&] { survey({}); }, FailsWith(troupe::Error::invalid_argument, ""));
  runtime.stop(accounts[7]);
  runtime.wait_quiet();
  EXPECT_THAT([&] { survey(accounts); }, FailsWith(troupe::Error::no_such_actor, ""));
}

TEST_P(Cookbook, AWindowOutgrowsAState) {
  troupe::Runtime runtime{device(), kSmall};
  const auto sum = runtime.start<Cast>().spawn_one<MovingSum>(std::size_t{1000});
  for (std::int64_t value = 1; value < 3000; ++value) runtime.tell(sum, Sample{value});
  EXPECT_EQ(runtime.ask(sum, Sample{3000}), (2001 + 3000) * 500);
}

TEST_P(Cookbook, APaymentReachesBothAccountsOrNeither) {
  troupe::Runtime runtime{device(), kSmall};
  const auto pool = runtime.start<Cast>();
  const auto accounts = pool.spawn<Account>(2);
  const auto wallets = pool.spawn<Wallet>(1, 150);
  const Pay pay{accounts[0], accounts[1], 100, 3};
  runtime.ask(wallets[0], pay);
  EXPECT_THAT([&] { runtime.ask(wallets[0], pay); }, FailsWith(kOverdrawn, ""));
  runtime.wait_quiet();
  EXPECT_EQ(runtime.read(wallets)[0].balance, 47);
  EXPECT_EQ(runtime.ask(accounts[0], Balance{}), 100);
  EXPECT_EQ(runtime.ask(accounts[1], Balance{}), 3);
}

// begin: subscribe
struct AlarmLog {
  using Accepts = troupe::Messages<Alarm>;
  troupe::Topic<Alarm> alarms;
  std::ostream* out;

  void start(troupe::HostContext& context) const { context.subscribe(*this, alarms); }
  void on(Alarm alarm) const { *out << "sensor " << alarm.sensor << '\n'; }
};
// end: subscribe

TEST_P(Cookbook, AnAlarmReachesTheHost) {
  std::ostringstream log;
  troupe::Runtime runtime{device(), kSmall};
  const auto pool = runtime.start<Cast>();
  // begin: subscribe
  auto alarms = runtime.topic<Alarm>("alarms");
  runtime.spawn_on_host<AlarmLog>(executor, alarms, &log);
  runtime.wait_quiet();  // It has subscribed.
  auto sensors = pool.spawn<Sensor>(1000, alarms);
  // end: subscribe
  runtime.tell(sensors[3], Reading{20});
  runtime.tell(sensors[7], Reading{95});
  runtime.wait_quiet();
  EXPECT_EQ(log.str(), "sensor 7\n");
}

TEST_P(Cookbook, OnlySilenceRaisesAnAlarm) {
  std::ostringstream log;
  troupe::Runtime runtime{device(), kSmall};
  const auto pool = runtime.start<Cast>();
  const auto alarms = runtime.topic<Alarm>("alarms");
  runtime.spawn_on_host<AlarmLog>(executor, alarms, &log);
  const auto patient = pool.spawn_one<Lookout>(alarms, troupe::Duration(1h));
  const auto hasty = pool.spawn<Lookout>(3, alarms, troupe::Duration(1ms));
  runtime.ask(patient, Heartbeat{});
  runtime.ask(patient, Heartbeat{});
  runtime.tell(patient, Overdue{1});  // As if the first timer had been on its way.
  runtime.wait_quiet();

  const std::uint64_t before = runtime.stats().handled;
  runtime.ask(hasty[2], Heartbeat{});
  ASSERT_TRUE(eventually([&] { return runtime.stats().handled >= before + 2; }));
  runtime.wait_quiet();
  EXPECT_EQ(log.str(), "sensor 2\n");
}

TEST_P(Cookbook, PortsDeliverEveryMessage) {
  troupe::Runtime runtime{device(), kSmall};
  const auto pool = runtime.start<Cast>();
  const auto accounts = pool.spawn<Account>(10'000);
  // begin: ports
  std::vector<std::thread> senders(4);
  for (std::thread& sender : senders) {
    sender = std::thread([&] {
      troupe::Port port = pool.open_port();
      for (std::size_t i = 0; i < accounts.size(); ++i) port.tell(accounts[i], Deposit{1});
    });
  }
  for (std::thread& sender : senders) sender.join();
  pool.wait_quiet();  // A later ask could otherwise overtake the ports' messages.
  // end: ports
  EXPECT_THAT(runtime.read(accounts), testing::Each(testing::Field(&Account::balance, 4)));
}

// begin: shed
/// Returns the HTTP status for the client.
int admit(troupe::Runtime& runtime, troupe::Recipient<Deposit> account, Deposit deposit) {
  const troupe::ErrorCode error = runtime.try_tell(account, deposit);
  if (error == troupe::Error::full) return 503;  // It was not sent, so the client may try again.
  if (error) throw troupe::Exception(error);
  return 202;
}
// end: shed

TEST_P(Cookbook, WhatIsShedIsNeverHandled) {
  asio::io_context stalled;
  troupe::Runtime runtime{device(), {.memory_limit = kSmall.memory_limit, .host_memory_limit = 4096}};
  const auto audit = runtime.spawn_on_host<Audit>(stalled.get_executor());
  std::int64_t accepted = 0;
  while (accepted < 100'000 && admit(runtime, audit, Deposit{1}) == 202) ++accepted;
  EXPECT_GT(accepted, 0);
  EXPECT_EQ(admit(runtime, audit, Deposit{1}), 503);

  auto total = runtime.async_ask(audit, Deposit{0}, asio::use_future);
  while (total.wait_for(0s) != std::future_status::ready) stalled.run_for(1ms);
  EXPECT_EQ(total.get(), accepted);
}

TEST_P(Cookbook, ASignalEndsInACheckpointOfAllThatWasSent) {
  std::int64_t sent = 0;
  {
    troupe::Runtime runtime{device(), kSmall};
    const auto account = runtime.start<Bank>().spawn_one<Account>();
    runtime.name("account", account);
    const auto serve_a_while = [&] {
      runtime.tell(account, Deposit{1});
      if (++sent == 100) std::raise(SIGTERM);
    };
    // begin: shutdown
    asio::signal_set signals{executor, SIGINT, SIGTERM};
    auto signalled = signals.async_wait(asio::use_future);
    while (signalled.wait_for(0s) != std::future_status::ready) serve_a_while();

    runtime.wait_quiet(10s);
    runtime.checkpoint("bank.checkpoint");
    const troupe::ErrorCode error = runtime.shutdown(5s);
    // end: shutdown
    EXPECT_FALSE(error);
  }
  troupe::Runtime next{device(), kSmall};
  next.start<Bank>();
  next.restore("bank.checkpoint");
  EXPECT_EQ(next.ask(next.find<troupe::Ref<Account>>("account"), Balance{}), sent);
}

using CookbookOnTheCpu = Page;
TROUPE_ON_MACHINES(CookbookOnTheCpu, "cpu");

TEST_P(CookbookOnTheCpu, AnActorIsTestedWithAndWithoutARuntime) {
  // begin: test
  Account account{.balance = 100};
  EXPECT_EQ(account.on(Deposit{50}), 150);

  troupe::Runtime runtime{troupe::find_device("cpu")};
  auto accounts = runtime.start<Bank>({.processors = 1}).spawn<Account>(2);
  runtime.write(accounts, std::vector<Account>{{.balance = 100}, {.balance = 20}});
  runtime.tell(accounts[0], Withdraw{30});
  runtime.wait_quiet();
  EXPECT_EQ(runtime.read(accounts)[0].balance, 70);
  EXPECT_EQ(runtime.stats().dead_letters, 0);
  // end: test
}

}  // namespace
}  // namespace manual
