#include <troupe/core/runtime.hpp>

#include <troupe/core/checkpoint/checkpoint.hpp>
#include <troupe/core/hub.hpp>

namespace troupe {
namespace {

detail::Arena& working_arena(detail::Hub& hub, const char* call) {
  detail::check(hub.failure(), call);
  return hub.arena;
}

}  // namespace

Runtime::Runtime(const Device& device, const Options& options)
    : hub_(std::make_shared<detail::Hub>(device, options)), switchboard_(&hub_->switchboard) {
  hub_->keeper.start();
}

Runtime::~Runtime() { hub_->shut_down(detail::deadline_after(std::chrono::seconds(10))); }

ErrorCode Runtime::shutdown(std::optional<Duration> timeout) {
  return make_error_code(hub_->drain(timeout.value_or(hub_->options.timeout)));
}

Health Runtime::health() const { return hub_->health(); }

Duration Runtime::now() const { return hub_->arena.now(); }

const Device& Runtime::device() const { return hub_->device; }

Stats Runtime::stats() const {
  const detail::Tally tally = working_arena(*hub_, "stats").tally();
  Stats stats;
  stats.handled = tally.handled + hub_->host_actors.handled();
  stats.memory_used = hub_->options.memory_limit - tally.free_bytes;
  stats.dead_letters_by_reason = hub_->dead_letters.by_reason(tally);
  for (const auto& [reason, count] : stats.dead_letters_by_reason) stats.dead_letters += count;
  return stats;
}

void Runtime::wait_quiet(std::optional<Duration> timeout) {
  const detail::HostSpan span(hub_->tracer, "wait_quiet");
  detail::check(detail::wait_quiet(*hub_, nullptr, timeout), "wait_quiet");
}

detail::LivePool* Runtime::start_pool(const detail::PoolImage& image, const PoolOptions& options) {
  const detail::HostSpan span(hub_->tracer, "start");
  return &hub_->start_pool(image, options);
}

detail::LivePool* Runtime::start_compiled(const detail::Compiled& pool, const PoolOptions& options) {
  if (pool.backend != device().backend || pool.model != device().name) {
    detail::fail(Error::invalid_argument,
                 "the pool was compiled for " + pool.model + ", and this runtime is on " + device().name);
  }
  return start_pool(pool.image, options);
}

detail::Address Runtime::add_host_actor(Under under, const boost::asio::any_io_executor& executor,
                                        std::unique_ptr<detail::HostActor> actor) {
  if (!executor) detail::fail(Error::invalid_argument, "spawn_on_host needs an executor");
  return hub_->host_actors.spawn(under, executor, std::move(actor));
}

void Runtime::revive_host_actor(detail::Address address, const boost::asio::any_io_executor& executor,
                                std::unique_ptr<detail::HostActor> actor) {
  if (!executor) detail::fail(Error::invalid_argument, "revive needs an executor");
  hub_->host_actors.revive(address, executor, std::move(actor));
}

Supervisor Runtime::supervise(Under under, const Supervision& policy) {
  const Result<Supervisor> supervisor = detail::supervise(*hub_, under, policy);
  return detail::checked(
      supervisor,
      supervisor.error() != Error::invalid_argument
          ? "supervise"
          : "supervise: max_restarts is at most 4096, no time is negative, and max_backoff is at least backoff");
}

void Runtime::kill(AnyRef actor) {
  // As for a tell, an actor that does not exist is a dead letter and no error.
  const Error error = detail::kill(*hub_, detail::Access::inner(actor));
  if (error != Error::no_such_actor) detail::check(error, "kill");
}

detail::u64 Runtime::open_topic(const std::string& name, const detail::Named& kind) {
  detail::check(hub_->failure(), "topic");
  detail::check_unreserved(name);
  return hub_->topics.open(name, kind);
}

Topic<DeadLetters> Runtime::dead_letters() {
  detail::check(hub_->failure(), "dead_letters");
  return detail::Access::make<Topic<DeadLetters>>(hub_->dead_letters.open_topic());
}

void Runtime::set_name(const std::string& name, const detail::Named& entry) {
  if (entry.kind == "Topic") detail::fail(Error::invalid_argument, "a topic has the name that it was made with");
  detail::check_unreserved(name);
  hub_->names.set(name, entry);
}

detail::Named Runtime::find_name(const std::string& name, const detail::Named& kind) {
  return hub_->names.find(name, kind);
}

void Runtime::checkpoint(const std::filesystem::path& path, std::string_view application_data) {
  const detail::HostSpan span(hub_->tracer, "checkpoint");
  detail::save_checkpoint(*hub_, path, application_data);
}

std::string Runtime::restore(const std::filesystem::path& path, const std::vector<Upgrade>& upgrades) {
  const detail::HostSpan span(hub_->tracer, "restore");
  std::vector<detail::Conversion> conversions;
  conversions.reserve(upgrades.size());
  for (const Upgrade& one : upgrades) conversions.push_back(detail::Access::inner(one));
  return detail::restore_checkpoint(*hub_, path, conversions);
}

detail::Extent Runtime::allocate_bytes(detail::u64 bytes) {
  const detail::HostSpan span(hub_->tracer, "allocate");
  return working_arena(*hub_, "allocate").allocate(bytes);
}

void Runtime::write_bytes(const detail::Extent& extent, std::span<const std::byte> from) {
  const detail::HostSpan span(hub_->tracer, "write");
  working_arena(*hub_, "write").write(extent, from);
}

void Runtime::read_bytes(const detail::Extent& extent, std::span<std::byte> to) {
  const detail::HostSpan span(hub_->tracer, "read");
  working_arena(*hub_, "read").read(extent, to);
}

void Runtime::free_bytes(const detail::Extent& extent) {
  const detail::HostSpan span(hub_->tracer, "free");
  working_arena(*hub_, "free").free(extent);
}

}  // namespace troupe
