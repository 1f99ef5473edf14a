#include <troupe/core/hub.hpp>

#include <spdlog/logger.h>

#include <troupe/core/error.hpp>
#include <troupe/core/log.hpp>
#include <troupe/core/quiet.hpp>

namespace troupe::detail {
namespace {

/// Time for the leases under way to end, even after a deadline has passed.
constexpr Duration kGrace = std::chrono::milliseconds(100);

Options checked_options(const Options& options) {
  if (options.host_memory_limit < 4096) fail(Error::invalid_argument, "host_memory_limit must be at least 4 KiB");
  if (options.timeout <= Duration::zero()) fail(Error::invalid_argument, "timeout must be positive");
  if (options.park_after < Duration::zero()) fail(Error::invalid_argument, "park_after must not be negative");
  if (options.watchdog <= Duration::zero()) fail(Error::invalid_argument, "watchdog must be positive");
  return options;
}

PoolShare share_for(const Hub& hub, const PoolImage& image, const PoolOptions& options) {
  constexpr u32 kLargestCluster = 8;  // The most that CUDA promises of every card with clusters.
  if (options.cluster < 1 || options.cluster > kLargestCluster || options.processors % options.cluster != 0) {
    fail(Error::invalid_argument,
         fmt::format("pool {} asks for {} processors in clusters of {}; a cluster has 1 to {}, and divides the share",
                     image.name, options.processors, options.cluster, kLargestCluster));
  }
  const u32 cluster = hub.traits.shares_host_cores ? 1 : options.cluster;
  const u32 blocks = options.processors != 0 ? options.processors : round_up(hub.traits.default_blocks, cluster);
  if (blocks > hub.device.processors) {
    fail(Error::share_too_large, fmt::format("pool {} asks for {} processors, and {} has {}", image.name, blocks,
                                             hub.device.name, hub.device.processors));
  }
  return {blocks, cluster};
}

}  // namespace

Hub::Hub(const Device& chosen_device, const Options& chosen_options)
    : device(chosen_device),
      options(checked_options(chosen_options)),
      arena(chosen_device, options),
      traits(arena.backend().traits()),
      dead_letters(*this),
      cells(*arena.world().commons),
      calls(cells, dead_letters),
      backlog(calls, options.host_memory_limit / 2),
      host_actors(*this, options.host_memory_limit / 2),
      timers(*this),
      topics(*this),
      keeper(*this) {
  prepare_for_bias();
}

LivePool& Hub::start_pool(const PoolImage& image, const PoolOptions& pool_options) {
  const std::scoped_lock lock(structure_mutex);
  check(failure(), "start");
  const auto number = static_cast<u32>(owned_pools_.size());
  if (number == kMaxPools) fail(Error::limit_reached, fmt::format("a runtime has at most {} pools", kMaxPools));
  const PoolShare share = share_for(*this, image, pool_options);
  pools_[number] = owned_pools_.emplace_back(std::make_unique<LivePool>(*this, number, image, share)).get();
  pool_count_ = number + 1;  // Publishes the pointer to `pools` and `pool`.
  connect(*pools_[number]);
  logger()->debug("pool {} started on {} processors of {}", image.name, share.blocks, device.name);
  return *pools_[number];
}

LivePool* Hub::any_pool() const {
  for (LivePool* candidate : pools()) {
    if (candidate->awake()) return candidate;
  }
  return pool(0);
}

/// For the holder of `structure_mutex`.
void Hub::connect(LivePool& pool) {
  if (tracer.on()) return pool.make_trace_ring();
  const auto is_closed = [&] { return failure_.load() != Error::none || draining_; };
  if (!is_closed()) switchboard.set(pool.number(), &pool.inlets());
  if (is_closed()) switchboard.set(pool.number(), nullptr);
}

bool Hub::start_trace(std::size_t max_events, Duration ahead) {
  const std::scoped_lock lock(structure_mutex);
  if (tracer.on()) return false;
  for (LivePool* running : pools()) {
    running->make_trace_ring();
    running->drain_trace();  // What a lease has added after the last trace was taken.
  }
  tracer.start(max_events, ahead);
  close_switchboard();
  return true;
}

Recording Hub::stop_trace(Clock::time_point deadline) {
  const std::scoped_lock lock(structure_mutex);
  tracer.stop();
  for (LivePool* running : pools()) connect(*running);
  for (LivePool* running : pools()) {
    running->await_this_lease(deadline);
    running->drain_trace();
  }
  return tracer.take();
}

void Hub::close_switchboard() {
  for (u32 number = 0; number < kMaxPools; ++number) switchboard.set(number, nullptr);
}

bool Hub::set_failure(Error cause) {
  if (Error none = Error::none; !failure_.compare_exchange_strong(none, cause)) return false;
  close_switchboard();
  return true;
}

void Hub::report_loss(const std::string& cause) {
  {
    const std::scoped_lock lock(loss_mutex_);
    if (!set_failure(Error::device_lost)) return;
    loss_ = fmt::format("{} is lost: {}", device.name, cause);
  }
  logger()->critical("{}", loss_);
  keeper.nudge();
}

Health Hub::health() {
  // Beside a mirror, leases end in time even when the device is lost, so the watchdog may not have looked.
  if (arena.world().mirror != nullptr && !closed_) {
    for (LivePool* running : pools()) {
      if (const std::string fault = running->fault(); !fault.empty()) report_loss(fault);
    }
  }
  if (const std::scoped_lock lock(loss_mutex_); !loss_.empty()) return {Health::State::failed, loss_, {}};
  if (draining_ || closed_) return {Health::State::shut_down, "the runtime has shut down", {}};
  const Clock::time_point limit = watchdog_limit(options, Clock::now());
  Health found = host_actors.health(limit);
  // One pool that holds the device stalls the others, so a report that names an actor comes first.
  for (const LivePool* running : pools()) {
    if (Health its = running->health(limit); !found.actor && its.state != Health::State::healthy)
      found = std::move(its);
  }
  return found;
}

Error Hub::drain(Duration timeout) {
  if (in_handler) return Error::would_deadlock;
  const Clock::time_point deadline = deadline_after(timeout);
  draining_ = true;
  close_switchboard();
  const Error error = wait_quiet(*this, nullptr, timeout);
  return shut_down(deadline, error == Error::none) || error != Error::none ? error : Error::timed_out;
}

bool Hub::shut_down(Clock::time_point deadline, bool was_quiet) {
  if (closed_.exchange(true)) return true;
  set_failure(Error::shut_down);
  keeper.stop();
  calls.close(failure());
  deadline = std::max(deadline, deadline_after(kGrace));
  bool clean = host_actors.close(deadline) && backlog.empty();
  if (!clean) logger()->warn("shutting down drops work that was left on the host");
  const std::scoped_lock lock(structure_mutex);
  for (LivePool* running : pools()) {
    if (!running->halt(deadline)) {
      logger()->error("a handler in pool {} has not returned, so the runtime's memory is not freed", running->name());
      static auto* const abandoned = new std::atomic<std::shared_ptr<Hub>*>;
      *abandoned = new std::shared_ptr<Hub>(shared_from_this());
      clean = false;
    } else if (!was_quiet && running->has_leftovers()) {
      logger()->info("pool {} was at work until it shut down; messages still queued are dropped", running->name());
    }
  }
  return clean;
}

}  // namespace troupe::detail
