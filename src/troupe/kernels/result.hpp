// The values that carry an outcome: a result, a reply, and a request that is still to be answered.
#pragma once

#include <troupe/kernels/slot.hpp>

namespace troupe {

/// A `T` or an `Error`. A handler that returns one answers with either.
template <class T>
class [[nodiscard]] Result {
 public:
  TROUPE_INLINE Result(const T& value) {  // NOLINT(*-explicit-*): handlers return plain values
    TROUPE_BEGIN_COPYING_PADDING
    memcpy(static_cast<void*>(&held_.value), static_cast<const void*>(&value), sizeof(T));
    TROUPE_END_COPYING_PADDING
  }
  /// A result always has a value or a cause, so `Error::none` becomes `Error::refused`.
  TROUPE_INLINE Result(Error error) : error_(error == Error::none ? Error::refused : error) {  // NOLINT(*-explicit-*)
    memset(static_cast<void*>(&held_.value), 0, sizeof(T));
  }

  TROUPE_INLINE explicit operator bool() const { return error_ == Error::none; }
  [[nodiscard]] TROUPE_INLINE Error error() const { return error_; }
  /// The value; all zero bytes after an error, which for a `Ref`, `Range` or `View` is the empty one.
  TROUPE_INLINE const T& operator*() const { return held_.value; }
  TROUPE_INLINE const T* operator->() const { return &held_.value; }

 private:
  detail::Blank<T> held_;
  Error error_ = Error::none;
};

/// The message that brings an actor the outcome of its own ask. The asker lists it in `Accepts`.
template <class R>
struct Reply {
  std::uint64_t tag;  ///< What the asker passed to `ask`.
  Error error;
  alignas(16) R value;  ///< All zero bytes after an error.
};

template <>
struct Reply<void> {
  std::uint64_t tag;
  Error error;
};

/// The message that tells an actor that one it monitors has ended. The watcher lists it in `Accepts`.
struct Down {
  std::uint64_t tag;  ///< What the watcher passed to `monitor`.
  Error reason;       ///< `Error::none` after an ordinary stop.
};
static_assert(sizeof(Down) == sizeof(Reply<void>));

/// An ask that awaits an `R`. A handler that takes one after its message answers through its context, now or later.
/// It is a plain value, to keep in state or pass in messages. Only the first answer counts.
/// If none comes, the ask times out.
template <class R>
class Request {
 public:
  Request() = default;
  /// False if the message was told, so that nobody waits.
  TROUPE_INLINE explicit operator bool() const { return inner_.bits != 0; }

 private:
  friend detail::Access;
  TROUPE_INLINE explicit Request(detail::Token token) : inner_(token) {}
  detail::Token inner_;
};

}  // namespace troupe
