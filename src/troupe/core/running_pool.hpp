// A started pool as the application holds it.
#pragma once

#include <memory>

#include <troupe/core/port.hpp>
#include <troupe/core/quiet.hpp>
#include <troupe/kernels/directory.hpp>
#include <troupe/kernels/supervision.hpp>

namespace troupe {
namespace detail {

Address spawn(Hub& hub, LivePool& pool, Under under, Brood brood, std::size_t count, const void* prototype);
unsigned processors_of(const LivePool& pool);
bool is_parked(const LivePool& pool);

/// A group before its directories are spawned. Until it is released, it owns the memory that they will share.
class Founding {
 public:
  Founding(Hub& hub, Under under, const KeyedOptions& options, bool accepts_idle);
  Founding(const Founding&) = delete;
  Founding(Founding&&) = delete;
  Founding& operator=(const Founding&) = delete;
  Founding& operator=(Founding&&) = delete;
  ~Founding();

  void release() { hub_ = nullptr; }

  Charter charter{};
  u32 directories = 0;
  u32 salt = 0;

 private:
  Hub* hub_;
};

}  // namespace detail

/// A handle, cheap to copy and safe to use from any thread. The pool lives as long as its runtime.
template <class P>
class RunningPool {
 public:
  /// Spawns `count` copies of `A(args...)`, whose `Ref`s work at once. Each runs its `start` function, if it has one,
  /// before its first message. Throws `out_of_memory` at the ceiling.
  template <class A, class... Args>
  Range<A> spawn(Under under, std::size_t count, const Args&... args) const {
    constexpr detail::u32 kType = detail::position_in<A>(P{});
    static_assert(kType != detail::kNowhere, "The pool does not hold this actor type, so add it to the pool's list.");
    const A prototype = detail::construct<A>(args...);
    const detail::Address first =
        detail::spawn(*hub_, *pool_, under, detail::brood_of<A>(0, kType, 0), count, &prototype);
    return detail::Access::make<Range<A>>(detail::Stretch{first, count});
  }

  template <class A, class... Args>
  Range<A> spawn(std::size_t count, const Args&... args) const {
    return spawn<A>(Under{}, count, args...);
  }

  /// The same for one, whose memory is free again as soon as it stops.
  template <class A, class... Args>
  Ref<A> spawn_one(Under under, const Args&... args) const {
    return spawn<A>(under, 1, args...)[0];
  }
  template <class A, class... Args>
  Ref<A> spawn_one(const Args&... args) const {
    return spawn_one<A>(Under{}, args...);
  }

  /// Makes a group of keyed actors, none of which has started. Each is built on its first message, from its `Key` if it
  /// takes one, and then from `settings` if it declares a type `Settings`. Throws `invalid_argument` for bad options.
  template <class A>
  Keyed<A> spawn_keyed(Under under, const KeyedOptions& options, const detail::SettingsOf<A>& settings = {}) const {
    static_assert(
        detail::position_in<A>(P{}) != detail::kNowhere && detail::position_in<Directory<A>>(P{}) != detail::kNowhere,
        "A pool of keyed actors must list both the actor type and its troupe::Directory.");
    detail::Founding group(*hub_, under, options, detail::kAcceptsIdle<A>);
    const auto range = spawn<Directory<A>>(group.directories, group.charter, group.salt, settings);
    group.release();
    return detail::Access::make<Keyed<A>>(
        detail::Directories{detail::Access::inner(range).first, group.directories, group.salt});
  }
  template <class A>
  Keyed<A> spawn_keyed(const KeyedOptions& options, const detail::SettingsOf<A>& settings = {}) const {
    return spawn_keyed<A>(Under{}, options, settings);
  }

  /// Throws `limit_reached` if 16 are open.
  [[nodiscard]] Port open_port() const { return detail::Access::make<Port>(hub_, pool_); }

  /// As `Runtime::wait_quiet`, for this pool alone.
  void wait_quiet(std::optional<Duration> timeout = std::nullopt) const {
    detail::check(detail::wait_quiet(*hub_, pool_, timeout), "wait_quiet");
  }

  /// Its share: SMs, or threads on the CPU.
  [[nodiscard]] unsigned processors() const { return detail::processors_of(*pool_); }
  /// True while the pool holds no processor. The next message wakes it.
  [[nodiscard]] bool parked() const { return detail::is_parked(*pool_); }

 private:
  friend detail::Access;
  RunningPool(std::shared_ptr<detail::Hub> hub, detail::LivePool* pool) : hub_(std::move(hub)), pool_(pool) {}

  std::shared_ptr<detail::Hub> hub_;
  detail::LivePool* pool_;
};

}  // namespace troupe
