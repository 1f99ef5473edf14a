#include <troupe/core/hub.hpp>

#include <spdlog/logger.h>

#include <troupe/core/error.hpp>
#include <troupe/core/log.hpp>

namespace troupe::detail {
namespace {

constexpr Duration kHaltPatience = std::chrono::seconds(10);

Options checked(const Options& options) {
  if (options.host_memory_limit < 4096) fail(Error::invalid_argument, "host_memory_limit must be at least 4 KiB");
  if (options.timeout <= Duration::zero()) fail(Error::invalid_argument, "timeout must be positive");
  if (options.park_after < Duration::zero()) fail(Error::invalid_argument, "park_after must not be negative");
  return options;
}

}  // namespace

Hub::Hub(const Device& chosen_device, const Options& chosen_options)
    : device(chosen_device),
      options(checked(chosen_options)),
      arena(chosen_device, options.memory_limit),
      traits(arena.backend().traits()),
      cells(*arena.world().commons),
      calls(cells, dead_letters),
      backlog(calls, options.host_memory_limit / 2),
      host_actors(*this, options.host_memory_limit / 2),
      keeper(*this) {
  prepare_for_bias();
}

LivePool& Hub::start_pool(const PoolImage& image, const PoolOptions& pool_options) {
  const std::scoped_lock lock(start_mutex_);
  check(failure(), "start");
  const auto number = static_cast<u32>(owned_pools_.size());
  if (number == kMaxPools) fail(Error::limit_reached, fmt::format("a runtime has at most {} pools", kMaxPools));
  const u32 blocks = pool_options.processors != 0 ? pool_options.processors : traits.default_blocks;
  if (blocks > device.processors) {
    fail(Error::share_too_large, fmt::format("pool {} asks for {} processors, and {} has {}", image.name, blocks,
                                             device.name, device.processors));
  }
  pools_[number] = owned_pools_.emplace_back(std::make_unique<LivePool>(*this, number, image, blocks)).get();
  pool_count_ = number + 1;  // Publishes the pointer to `pools` and `pool`.
  switchboard.set(number, &pools_[number]->inlets());
  if (failure_.load() != Error::none) switchboard.set(number, nullptr);
  logger()->debug("pool {} started on {} processors of {}", image.name, blocks, device.name);
  return *pools_[number];
}

LivePool* Hub::any_pool() const {
  for (LivePool* candidate : pools()) {
    if (candidate->awake()) return candidate;
  }
  return pool(0);
}

bool Hub::set_failure(Error cause) {
  if (Error none = Error::none; !failure_.compare_exchange_strong(none, cause)) return false;
  for (u32 number = 0; number < kMaxPools; ++number) switchboard.set(number, nullptr);
  return true;
}

void Hub::report_loss(const std::string& cause) {
  if (!set_failure(Error::device_lost)) return;
  logger()->critical("{} is lost: {}", device.name, cause);
  keeper.nudge();
}

void Hub::shut_down() {
  set_failure(Error::shut_down);
  keeper.stop();
  calls.close(failure());
  if (const std::size_t with_mail = host_actors.close(); with_mail != 0 || !backlog.empty()) {
    logger()->warn("shutting down drops messages queued on the host; call wait_quiet first to have them handled");
  }
  const std::scoped_lock lock(start_mutex_);
  for (LivePool* running : pools()) {
    if (!running->halt(kHaltPatience)) {
      logger()->error("a handler in pool {} has not returned, so the runtime's memory is not freed", running->name());
      static auto* const abandoned = new std::atomic<std::shared_ptr<Hub>*>;
      *abandoned = new std::shared_ptr<Hub>(shared_from_this());
    } else if (running->has_leftovers()) {
      logger()->info("pool {} was at work until it shut down; messages still queued are dropped", running->name());
    }
  }
}

}  // namespace troupe::detail
