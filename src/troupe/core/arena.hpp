// The host's handle on a runtime's device memory.
#pragma once

#include <atomic>
#include <mutex>
#include <shared_mutex>
#include <span>

#include <troupe/core/arena_plan.hpp>
#include <troupe/core/backend.hpp>
#include <troupe/core/device.hpp>
#include <troupe/core/options.hpp>

namespace troupe::detail {

/// For tests: new runtimes start their generations and serial numbers just below the wrap.
inline std::atomic<bool> start_near_wrap{false};

class Arena {
 public:
  /// Opens the device and lays out the tables.
  Arena(const Device& device, const Options& options);

  [[nodiscard]] Backend& backend() const { return *backend_; }
  [[nodiscard]] const World& world() const { return world_; }
  [[nodiscard]] const ArenaPlan& plan() const { return plan_; }

  /// The runtime's clock, which the device's follows.
  [[nodiscard]] Duration now() const { return Clock::now() - epoch_.load(); }
  /// Its reading when this runtime took over from a checkpoint, or zero.
  [[nodiscard]] Duration restored_at() const { return restored_at_; }
  [[nodiscard]] Clock::time_point when(Duration time) const { return epoch_.load() + time; }

  /// Returns the chore as it came back; its error is the caller's to check.
  Chore perform(Chore chore);
  Tally tally();

  // These throw on failure.
  Address spawn(BufferId supervisor, const Brood& brood, const void* prototype);
  enum class Fill : bool { zeros, anything };
  Extent allocate(u64 bytes, Fill fill = Fill::zeros);
  void free(const Extent& extent);
  void write(const Extent& extent, std::span<const std::byte> from);
  void read(const Extent& extent, std::span<std::byte> to);

  /// Waits for the calls above to finish, and keeps new ones waiting. The holder uses the back end directly.
  [[nodiscard]] std::unique_lock<std::shared_mutex> monopolise();
  /// False until something other than a pool has been put here.
  [[nodiscard]] bool used() const { return used_; }
  /// Takes on the salt, the moves and the clock of a restored world. For the holder of the monopoly.
  void become(const World& restored, Duration now);

 private:
  std::shared_lock<std::shared_mutex> enter();
  Chore run(Chore chore);
  Chore run(Chore::Op op, const Extent& extent);
  Chore run_for_memory(const Chore& chore);
  void set_clock(Duration now);
  template <class Copy>
  void while_pinned(const Extent& extent, std::size_t bytes, const char* call, Copy copy);
  [[noreturn]] void fail_for_memory(const std::string& what, u64 bytes);

  ArenaPlan plan_;
  std::unique_ptr<Backend> backend_;
  World world_{};
  std::atomic<Clock::time_point> epoch_;
  std::atomic<Duration> restored_at_{};
  std::atomic<bool> used_{false};
  std::mutex prototype_mutex_;
  std::mutex turnstile_;  // Keeps a stream of calls from starving `monopolise`.
  std::shared_mutex users_;
};

}  // namespace troupe::detail
