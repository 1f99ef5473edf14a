// <troupe/troupe.hpp>: devices, the runtime and its pools.
#include <spdlog/logger.h>

#include <troupe/troupe.hpp>

#include "program.hpp"

namespace user {
namespace {

/// A host actor whose state is no plain value.
struct Notebook {
  using Accepts = troupe::Messages<Add, Break>;
  static constexpr troupe::Schema kSchema{"user.Notebook", 1};

  std::string text;

  std::size_t on(Add add, troupe::HostContext& context) {
    const troupe::HostMark writing = context.mark("write");
    return (text += std::to_string(add.amount)).size();
  }
  void on(Break /*order*/) { throw std::runtime_error(text); }
  void restart(Notebook& old, Error /*cause*/) { text = std::move(old.text); }
  [[nodiscard]] std::string save() const { return text; }
  void load(std::string_view saved) { text = saved; }
};

struct NextNotebook : Notebook {
  static constexpr troupe::Schema kSchema{"user.Notebook", 2};
  void load(std::string_view saved, std::uint32_t version) { text = std::string(saved) + std::to_string(version); }
};

class RuntimeInterface : public Program {};
TROUPE_ON_EACH_BACKEND(RuntimeInterface);

TEST_P(RuntimeInterface, VersionLogAndErrors) {
  EXPECT_EQ(std::ranges::count(troupe::version(), '.'), 2);
  const std::shared_ptr<spdlog::logger> before = troupe::logger();
  troupe::set_logger(std::make_shared<spdlog::logger>("mine"));
  EXPECT_EQ(troupe::logger()->name(), "mine");
  troupe::set_logger(before);

  static_assert(std::is_same_v<ErrorCode, boost::system::error_code>);
  static_assert(std::is_base_of_v<boost::system::system_error, troupe::Exception>);
  const ErrorCode full = Error::full;
  EXPECT_TRUE(full && full == troupe::make_error_code(Error::full) && full.value() == 3 && !full.message().empty());
  EXPECT_TRUE(full.category() == troupe::error_category() && full.category().name() == std::string("troupe"));
  const ErrorCode success = runtime().try_tell(pool().spawn_one<Counter>(), Add{1});
  EXPECT_TRUE(!success && success == Error::none && ErrorCode() == Error::none && full != Error::none);
}

TEST_P(RuntimeInterface, Devices) {
  const troupe::DeviceOptions options{
      .binding_bytes = kMiB, .transfer_bytes = kMiB, .queue_operations = 8, .queue_bytes = kMiB, .queue_deadline = 1ms};
  EXPECT_TRUE(troupe::devices().back().backend == "cpu" && troupe::devices(options).back().usable);
  EXPECT_TRUE(troupe::best_device().usable && troupe::best_device(options).usable);
  EXPECT_TRUE(troupe::is_available(GetParam()) && !troupe::is_available("abacus"));
  EXPECT_TRUE(troupe::find_device("cpu").usable && troupe::find_device("cpu", 0).usable);
  const troupe::Device found = troupe::find_device(GetParam(), 0, options);
  EXPECT_TRUE(found.backend == GetParam() && found.index == 0 && found.name == runtime().device().name);
  EXPECT_TRUE(found.usable && found.reason.empty() && found.processors != 0);
  EXPECT_FALSE(found.limits.empty() || found.features.empty() || found.trials.empty());
}

TEST_P(RuntimeInterface, Sending) {
  const auto counter = pool().spawn_one<Counter>();
  runtime().tell(counter, Add{1});
  EXPECT_EQ(runtime().ask(counter, Add{1}, 60s), 2);

  troupe::Batch first_batch = runtime().batch();
  troupe::Batch batch = std::move(first_batch);
  batch.tell(counter, Add{1});
  batch.flush();
  troupe::Port first_port = pool().open_port();
  troupe::Port port = std::move(first_port);
  port = pool().open_port();
  port.tell(counter, Add{1});
  EXPECT_EQ(port.try_tell(counter, Add{1}), Error::none);

  runtime().tell_after(1us, counter, Add{1});
  const troupe::Timer timer = runtime().tell_every(1h, counter, Add{1});
  EXPECT_EQ(runtime().cancel(timer), Error::none);
  const troupe::Topic<Add> topic = runtime().topic<Add>("news");
  EXPECT_TRUE(topic == runtime().topic<Add>("news"));
  runtime().publish(topic, {1});
  EXPECT_TRUE(comes_to(counter, 6));
}

boost::asio::awaitable<void> add_four(troupe::Runtime& runtime, troupe::Ref<Counter> counter) {
  co_await runtime.async_tell(counter, Add{1});
  co_await runtime.async_tell(counter, Add{1}, 60s);
  const Number third = co_await runtime.async_ask(counter, Add{1});
  const Number fourth = co_await runtime.async_ask(counter, Add{1}, 60s);
  EXPECT_TRUE(third == 3 && fourth == 4);
}

TEST_P(RuntimeInterface, SendingWithAsio) {
  const auto counter = pool().spawn_one<Counter>();
  complete(io, add_four(runtime(), counter));
  const auto successes = std::make_shared<std::atomic<int>>(0);
  const auto done = [successes](ErrorCode error) { *successes += error == Error::none ? 1 : 0; };
  runtime().async_tell(counter, Add{1}, done);
  runtime().async_tell(counter, Add{1}, 60s, done);
  runtime().async_ask(counter, Expect{6}, done);
  runtime().async_ask(counter, Add{1}, 60s,
                      [done](ErrorCode error, Number total) { done(total == 7 ? error : kBroken); });
  EXPECT_TRUE(eventually([&] { return *successes == 4; }));
}

TEST_P(RuntimeInterface, SpawningAndStopping) {
  const troupe::Supervisor root = runtime().supervise(
      {.strategy = troupe::Strategy::one_for_all, .max_restarts = 5, .window = 1s, .backoff = 0ms, .max_backoff = 1ms});
  const troupe::Under under{runtime().supervise(troupe::Under{root}, {})};
  const auto range = pool().spawn<Counter>(3, Number{4});
  const auto child = pool().spawn_one<Counter>(under, Number{4});
  EXPECT_EQ(total_of(range[2]) + total_of(child) + total_of(pool().spawn_one<Counter>(Number{4})), 12);
  runtime().write(range, std::vector<Counter>(3, Counter{9}));
  EXPECT_EQ(runtime().read(range)[1].total, 9);

  const auto archive = pool().spawn_one<Counter>();
  const auto brief = pool().spawn_keyed<Session>({.capacity = 8, .idle_after = 1ms}, {archive});
  const auto lasting = pool().spawn_keyed<Session>(under, {}, {archive});
  EXPECT_EQ(runtime().ask(brief[10], Add{1}) + runtime().ask(lasting[20], Add{2}) + runtime().ask(lasting[30], Add{4}),
            67);
  EXPECT_EQ(runtime().ask(pool().spawn_keyed<Badge>(under, {})[1], Add{1}), 2);
  runtime().stop(lasting[20]);
  EXPECT_TRUE(comes_to(archive, 3));
  runtime().stop(lasting);
  EXPECT_TRUE(comes_to(archive, 7));

  runtime().stop(range[0]);
  runtime().kill(range[1]);
  EXPECT_TRUE(ends(range[0]) && ends(range[1]));
  runtime().stop(range);
  runtime().stop(root);
  EXPECT_TRUE(ends(range[2]) && ends(child));
}

TEST_P(RuntimeInterface, Buffers) {
  const troupe::Result<troupe::View<Number>> view = runtime().try_allocate<Number>(2);
  Numbers values{1, 2};
  EXPECT_EQ(runtime().try_write(*view, values), Error::none);
  EXPECT_EQ(runtime().try_read(view->subview(1, 1), std::span(values).first(1)), Error::none);
  EXPECT_EQ(values, (Numbers{2, 2}));
  runtime().free(*view);
  EXPECT_EQ(runtime().try_free(*view), Error::stale_view);
  EXPECT_TRUE(runtime().try_allocate<std::byte>(512 * kMiB).error() == Error::out_of_memory);
}

TEST_P(RuntimeInterface, FiguresAndShutdown) {
  const auto counter = pool().spawn_one<Counter>();
  runtime().ask(counter, Add{1});
  runtime().stop(counter);
  runtime().tell(counter, Add{1});
  pool().wait_quiet();
  pool().wait_quiet(60s);
  runtime().wait_quiet();
  runtime().wait_quiet(60s);
  const troupe::Stats stats = runtime().stats();
  EXPECT_TRUE(stats.handled == 1 && stats.dead_letters == 1 && stats.memory_used <= 256 * kMiB);
  EXPECT_EQ(stats.dead_letters_by_reason.at(Error::no_such_actor), 1U);
  EXPECT_TRUE(pool().processors() == 1 && eventually([&] { return pool().parked(); }) && runtime().now() > 0s);

  using State = troupe::Health::State;
  const troupe::Health health = runtime().health();
  EXPECT_TRUE(health.state == State::healthy && health.reason.empty() && !health.actor);
  EXPECT_TRUE(health.state != State::stalled && health.state != State::failed);
  EXPECT_EQ(runtime().shutdown(60s), Error::none);
  EXPECT_TRUE(runtime().health().state == State::shut_down);

  troupe::Runtime plain{device()};
  EXPECT_NE(plain.start<Everyone>().processors(), 0U);
  EXPECT_EQ(plain.shutdown(), Error::none);
}

struct CounterV1 {
  static constexpr troupe::Schema kSchema{"user.Counter", 1};
  std::int32_t total;
};

TEST_P(RuntimeInterface, HostActorsNamesAndCheckpoints) {
  const boost::asio::any_io_executor executor = host_thread.get_executor();
  const troupe::Supervisor supervisor = runtime().supervise({});
  const auto notebook = runtime().spawn_on_host<Notebook>(troupe::Under{supervisor}, executor, std::string("a"));
  EXPECT_EQ(runtime().ask(notebook, Add{1}), 2U);
  EXPECT_EQ(error_of([&] { runtime().ask(notebook, Break{}); }), Error::handler_threw);
  EXPECT_EQ(runtime().ask(notebook, Add{1}), 3U);
  runtime().name("notebook", notebook);
  runtime().name("other", runtime().spawn_on_host<Notebook>(executor, "abcd"));
  runtime().name("supervisor", supervisor);
  runtime().name("range", pool().spawn<Counter>(2, Number{5}));
  runtime().name("view", buffer_of({7}));
  runtime().checkpoint(folder / "bare");
  runtime().checkpoint(folder / "saved", "mine");

  start_afresh();
  const troupe::Upgrade upgrade = troupe::upgrade<CounterV1>([](const CounterV1& old) { return Counter{old.total}; });
  EXPECT_EQ(runtime().restore(folder / "saved", {upgrade}), "mine");
  EXPECT_EQ(runtime().ask(runtime().revive<Notebook>("notebook", executor, std::string()), Add{1}), 4U);
  EXPECT_EQ(runtime().ask(runtime().revive<NextNotebook>("other", executor), Add{1}), 6U);
  EXPECT_TRUE(runtime().find<troupe::Supervisor>("supervisor") == supervisor);
  EXPECT_EQ(total_of(runtime().find<troupe::Range<Counter>>("range")[1]), 5);
  EXPECT_EQ(runtime().read(runtime().find<troupe::View<Number>>("view")), Numbers{7});
  start_afresh();
  EXPECT_EQ(runtime().restore(folder / "bare"), "");
}

}  // namespace
}  // namespace user
