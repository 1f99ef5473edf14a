// A queue of any length in an actor's state.
#pragma once

#include <troupe/actor.hpp>

namespace bench::field {

/// A ring in a buffer that the actor owns, and that grows when it is full.
template <class T>
class Queue {
 public:
  [[nodiscard]] TROUPE_FN bool empty() const { return front_ == back_; }

  /// After an error the queue is as it was.
  TROUPE_FN troupe::Error push(const T& item, troupe::Context& context) {
    if (back_ - front_ == ring_.size()) {
      if (const troupe::Error error = grow(context); error != troupe::Error::none) return error;
    }
    context.open(ring_)[back_++ & (ring_.size() - 1)] = item;
    return troupe::Error::none;
  }

  /// The queue must not be empty.
  TROUPE_FN T pop(troupe::Context& context) { return context.open<const T>(ring_)[front_++ & (ring_.size() - 1)]; }

 private:
  TROUPE_FN troupe::Error grow(troupe::Context& context) {
    const auto larger = context.allocate<T>(ring_ ? 4 * ring_.size() : 8);
    if (!larger) return larger.error();
    if (ring_) {
      const auto from = context.open<const T>(ring_);
      const auto to = context.open(*larger);
      for (std::uint32_t i = front_; i != back_; ++i) to[i & (to.size() - 1)] = from[i & (from.size() - 1)];
      context.free(ring_);
    }
    ring_ = *larger;
    return troupe::Error::none;
  }

  troupe::View<T> ring_{};
  std::uint32_t front_ = 0;
  std::uint32_t back_ = 0;
};

}  // namespace bench::field
