// What a back end implements. Every function throws `troupe::Exception` on failure, and any thread may call it.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include <troupe/core/dispatch_figures.hpp>
#include <troupe/core/pool_image.hpp>
#include <troupe/kernels/chore.hpp>
#include <troupe/kernels/world.hpp>

namespace troupe::detail {

/// Runs the leases of one pool.
class Engine {
 public:
  /// Destroyed only when no lease is running.
  virtual ~Engine() = default;

  /// Starts a lease on all the pool's blocks and returns. The previous lease has written its report by then, though
  /// its threads may still be on their way out. Calls do not overlap.
  virtual void launch(const Lease& lease) = 0;

  /// What has gone wrong with the device, or nothing. It never waits.
  virtual std::string fault() = 0;

  /// See `kDealsHomes`.
  [[nodiscard]] virtual bool deals_homes() const { return false; }
};

struct PoolShare {
  u32 blocks;
  u32 cluster = 1;  ///< It divides the blocks. A device without clusters ignores it.
};

struct BackendTraits {
  u32 default_blocks;  ///< The share of a pool that names none.
  u32 home_shift;      ///< A block has 2^home_shift homes.
  u64 ticks_per_ms;    ///< The rate of `ticks()` inside a pool.
  std::chrono::microseconds lease;
  bool shares_host_cores;  ///< Pools compete with the host's threads, so those should not spin for long.
};

/// One device, opened for one runtime. Offsets count from the start of the arena.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual BackendTraits traits() const = 0;

  /// The arena as pools address it, aligned to 256 bytes or more. The host must not dereference it.
  [[nodiscard]] virtual std::byte* arena() const = 0;

  /// Zeroed, page-aligned memory that the host and pools reach at the same address, until the back end is destroyed.
  virtual std::byte* map(std::size_t bytes) = 0;

  /// Zeroed memory of the device outside the arena, aligned to 256 bytes, for as long. The host must not dereference
  /// it.
  virtual std::byte* set_apart(std::size_t bytes) = 0;

  // These five return when the work is done. They run beside leases.
  virtual void upload(u64 offset, std::span<const std::byte> from) = 0;
  virtual void download(u64 offset, std::span<std::byte> to) = 0;
  virtual void zero(u64 offset, u64 bytes) = 0;
  /// Within the arena, while nothing else uses either stretch.
  virtual void copy(u64 to, u64 from, u64 bytes) = 0;
  /// Runs `perform(world, chore)` on one thread of the device, and hands back the changed chore.
  virtual void perform(const World& world, Chore& chore) = 0;

  /// Null unless pools run on the host, and the device computes on copies of buffers. It lasts as long as this.
  [[nodiscard]] virtual Mirror* mirror() { return nullptr; }
  /// For such a back end.
  [[nodiscard]] virtual std::optional<DispatchFigures> dispatch_figures() const { return std::nullopt; }
  /// What its device last ran out of, once.
  virtual std::string take_shortage() { return {}; }

  /// `left` may be called from any thread after a lease has written its report, to spare the host some polling.
  virtual std::unique_ptr<Engine> load(const PoolImage& image, PoolShare share, std::function<void()> left) = 0;
};

}  // namespace troupe::detail
