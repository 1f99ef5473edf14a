// A queue of any length in an actor's state.
#pragma once

#include <troupe/kernels/context.hpp>

namespace troupe {

/// For the messages or requests that an actor puts off. It lives in a buffer that the actor owns and that grows as
/// needed, so it ends when the actor stops or restarts. Use only one copy of it, and only with that actor's context.
template <class T>
class Queue {
 public:
  [[nodiscard]] TROUPE_INLINE std::size_t size() const { return size_; }
  [[nodiscard]] TROUPE_INLINE bool empty() const { return size_ == 0; }

  /// After an error, such as `out_of_memory`, the queue is as it was.
  TROUPE_INLINE Error push(const T& item, Context& context) {
    if (const Error error = size_ == ring_.size() ? grow(context) : Error::none; error != Error::none) return error;
    const Span<T> ring = context.open(ring_);
    if (ring) ring[place(size_++)] = item;
    return ring.error();
  }

  /// Takes the oldest item. An empty queue gives `out_of_range`.
  TROUPE_INLINE Result<T> pop(Context& context) {
    if (empty()) return Error::out_of_range;
    const Span<const T> ring = context.open<const T>(ring_);
    if (!ring) return ring.error();
    const T item = ring[front_];
    front_ = place(1);
    --size_;
    return item;
  }

 private:
  [[nodiscard]] TROUPE_INLINE std::uint32_t place(std::uint32_t index) const {
    return (front_ + index) & static_cast<std::uint32_t>(ring_.size() - 1);
  }

  TROUPE_FN Error grow(Context& context) {
    if (size_ >= 1U << 31) return Error::limit_reached;
    const Result<View<T>> larger = context.allocate<T>(ring_ ? 2 * ring_.size() : 8);
    if (!larger) return larger.error();
    if (ring_) {
      const Span<const T> from = context.open<const T>(ring_);
      const Span<T> to = context.open(*larger);
      for (std::uint32_t i = 0; from && i < size_; ++i) to[i] = from[place(i)];
      context.free(from ? ring_ : *larger);
      if (!from) return from.error();
    }
    ring_ = *larger;
    front_ = 0;
    return Error::none;
  }

  View<T> ring_;
  std::uint32_t front_ = 0;
  std::uint32_t size_ = 0;
};

}  // namespace troupe
