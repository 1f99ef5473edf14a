// Everything that one runtime owns. The public classes are thin handles on it.
#pragma once

#include <memory>
#include <string>

#include <troupe/core/arena.hpp>
#include <troupe/core/backlog.hpp>
#include <troupe/core/host_actors.hpp>
#include <troupe/core/host_meters.hpp>
#include <troupe/core/host_timers.hpp>
#include <troupe/core/in_handler.hpp>
#include <troupe/core/keeper.hpp>
#include <troupe/core/live_pool.hpp>
#include <troupe/core/open_calls.hpp>
#include <troupe/core/topics.hpp>

namespace troupe::detail {

class Hub : public std::enable_shared_from_this<Hub> {
 public:
  Hub(const Device& chosen_device, const Options& chosen_options);

  LivePool& start_pool(const PoolImage& image, const PoolOptions& pool_options);

  /// Pools are only ever added, so any thread may walk this.
  [[nodiscard]] std::span<LivePool* const> pools() const { return {pools_.data(), pool_count_.load()}; }
  [[nodiscard]] LivePool* pool(u32 number) const { return number < pool_count_.load() ? pools_[number] : nullptr; }
  /// A pool to do something that any can, awake if possible; null if there is none.
  [[nodiscard]] LivePool* any_pool() const;

  /// The way to an actor, or null if its pool does not exist.
  Gate* gate_for(Address actor) {
    if (LivePool* owner = pool(actor.pool()); owner != nullptr && actor.bits != 0)
      return &owner->inlets().shared(actor);
    return actor.pool() == kHostPool ? &host_actors.gate_for(actor) : nullptr;
  }

  /// Why the runtime no longer works, or `Error::none`. Pairs with `set_failure`.
  [[nodiscard]] Error failure() const { return failure_.load(std::memory_order_acquire); }
  /// The same for a new message. While a shutdown drains, only handlers may send.
  [[nodiscard]] Error refusal() const {
    const Error error = failure();
    return error == Error::none && draining_.load(std::memory_order_relaxed) && !in_handler ? Error::shut_down : error;
  }
  /// Makes every call fail with `device_lost`. Whoever holds any of the runtime's locks may call it.
  void report_loss(const std::string& cause);

  [[nodiscard]] Health health();

  /// While a trace is on, every send takes the general way, which notes it. False if one is on already.
  bool start_trace(std::size_t max_events, Duration ahead);
  /// Waits for the leases under way, whose events are left out if they do not end in time.
  Recording stop_trace(Clock::time_point deadline);

  /// Refuses new messages from outside, waits until the rest are handled, and shuts down. Returns what went wrong.
  Error drain(Duration timeout);
  /// False if something had to be dropped or left running. Only the first call does anything.
  bool shut_down(Clock::time_point deadline, bool was_quiet = false);

  const Device device;
  const Options options;
  Arena arena;
  const BackendTraits traits;
  Tracer tracer{arena};
  HostMeters host_meters;
  Switchboard switchboard;
  DeadLetterOffice dead_letters;
  Names names;
  ReplyCells cells;
  OpenCalls calls;
  Backlog backlog;
  HostActors host_actors;
  HostTimers timers;
  Topics topics;
  Keeper keeper;

  /// One bulk read or write at a time may use the staging room.
  std::mutex bulk_mutex;
  bool bulk_is_unanswered = false;
  /// Held to start a pool, to shut down, and for a checkpoint or a restore.
  std::mutex structure_mutex;

 private:
  /// False if the runtime had already failed.
  bool set_failure(Error cause);
  void close_switchboard();
  void connect(LivePool& pool);

  std::atomic<Error> failure_{Error::none};
  std::atomic<bool> draining_{false};
  std::atomic<bool> closed_{false};
  std::mutex loss_mutex_;
  std::string loss_;
  std::vector<std::unique_ptr<LivePool>> owned_pools_;
  std::array<LivePool*, kMaxPools> pools_{};
  std::atomic<std::size_t> pool_count_{0};
};

}  // namespace troupe::detail
