// What a handler that runs on a block or a grid can do.
#pragma once

#include <troupe/kernels/context.hpp>
#include <troupe/kernels/threads.hpp>

namespace troupe {
namespace detail {
template <class Threads>
struct TeamTurn;
}

/// A handler that takes `troupe::BlockTeam&` or `troupe::GridTeam&` last runs on all those threads at once. Each has
/// its own copy of the actor and of the message. The state and the reply that count are those of rank 0, the leader.
template <class Threads>
class Team : public Threads {
 public:
  Team(const Team&) = delete;
  Team(Team&&) = delete;
  Team& operator=(const Team&) = delete;
  Team& operator=(Team&&) = delete;
  ~Team() = default;

  /// This actor's address: `team.self(*this)`.
  template <class A>
  [[nodiscard]] TROUPE_INLINE Ref<A> self(const A& actor) const {
    return context_.self(actor);
  }

  /// This block's `A::Scratch`, which on a GPU is in shared memory. When a handler begins, it may hold anything.
  template <class A>
  [[nodiscard]] TROUPE_INLINE typename A::Scratch& scratch(const A& /*actor*/) const {
    return *reinterpret_cast<typename A::Scratch*>(detail::crew::scratch(muster().scratch));
  }

  /// Opens a view until the handler returns, with one outcome for all. All threads call it, and it includes a `sync`.
  /// A handler can open 16 views, and then gets `limit_reached`.
  template <class T>
  TROUPE_INLINE Span<T> open(View<T> view) {
    const detail::Extent extent = detail::Access::inner(view);
    const detail::World* world = &context_.site_.world();
    const auto error = Threads::template from_first<Error>([&] {
      if (opened_ == detail::kMaxTeamViews) return Error::limit_reached;
      muster().pins[opened_] = extent.buffer.granule;
      return detail::pin_and_fetch(*world, extent);
    });
    if (error == Error::none) ++opened_;
    return detail::Access::make<Span<T>>(world, extent, error);
  }

  /// All threads call it. After a `sync`, the leader alone runs `work(context)`. If that returns a value, all wait
  /// for it and get it.
  template <class Work>
  TROUPE_INLINE auto lead(Work work) {
    const auto run = [&] {
      detail::release_fence();  // For all that the team has written. Pairs with the acquire in `pin`.
      return work(context_);
    };
    using T = decltype(work(context_));
    Threads::sync();
    if constexpr (std::is_void_v<T>) {
      if (Threads::rank() == 0) run();
    } else {
      return Threads::template from_first<T>(run);
    }
  }

  /// As `Context::mark`. Each thread that calls it has a span of its own.
  template <std::size_t kSize>
  TROUPE_INLINE Mark mark(const char (&name)[kSize]) const {
    return context_.mark(name);
  }

  /// Any one thread may call it. The receiver sees what that thread has written, and the team before its last `sync`.
  /// Within one handler, each thread is a sender of its own.
  template <class To, class M>
  TROUPE_INLINE Error tell(const To& to, const M& message) {
    detail::release_fence();  // As in `lead`.
    return context_.tell(to, message);
  }

 private:
  friend detail::TeamTurn<Threads>;
  friend detail::Access;

  TROUPE_INLINE explicit Team(Context& context) : Threads(context.site_), context_(context) {}
  [[nodiscard]] TROUPE_INLINE const detail::Site& site() const { return context_.site_; }
  [[nodiscard]] TROUPE_INLINE detail::Muster& muster() const { return site().block->muster; }

  Context& context_;
  std::uint32_t opened_ = 0;
};

}  // namespace troupe
