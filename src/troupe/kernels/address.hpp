// The 64-bit names of actors and of open asks.
#pragma once

#include <troupe/kernels/base.hpp>

namespace troupe::detail {

inline constexpr u32 kMaxPools = 15;
inline constexpr u32 kHostPool = 15;
inline constexpr u32 kMaxTypes = 32;
inline constexpr u32 kGenerations = 1U << 23;

/// An actor. Its state lies at `cell()` times its type's stride from the start of the arena.
struct Address {
  u64 bits = 0;

  TROUPE_INLINE static constexpr Address of(u32 pool, u32 type, u32 generation, u32 cell) {
    return {u64{cell} << 32 | generation << 9 | type << 4 | pool};
  }
  [[nodiscard]] TROUPE_INLINE constexpr u32 pool() const { return bits & 15; }
  [[nodiscard]] TROUPE_INLINE constexpr u32 type() const { return bits >> 4 & 31; }
  [[nodiscard]] TROUPE_INLINE constexpr u32 generation() const { return static_cast<u32>(bits) >> 9; }
  [[nodiscard]] TROUPE_INLINE constexpr u32 cell() const { return static_cast<u32>(bits >> 32); }
  /// The actor that many places further on in the same range.
  [[nodiscard]] TROUPE_INLINE constexpr Address plus(u32 places) const { return {bits + (u64{places} << 32)}; }
};

/// Where the reply to an ask goes.
struct Token {
  enum class Kind : u8 {
    none,    ///< The message was told; a reply is dropped.
    cell,    ///< A reply cell that the host polls. It must be written exactly once.
    mail,    ///< A numbered call on the host, answered through the outbox. The host drops repeats.
    ticket,  ///< An actor's ask, recorded in the arena.
  };

  u64 bits = 0;

  TROUPE_INLINE static constexpr Token of(Kind kind, u64 number) { return {number << 2 | static_cast<u64>(kind)}; }
  [[nodiscard]] TROUPE_INLINE constexpr Kind kind() const { return static_cast<Kind>(bits & 3); }
  [[nodiscard]] TROUPE_INLINE constexpr u64 number() const { return bits >> 2; }
};

/// Lets the runtime reach inside the public value types without widening their interface.
struct Access {
  template <class T, class... Args>
  TROUPE_INLINE static constexpr T make(const Args&... args) {
    return T(args...);
  }
  template <class T>
  TROUPE_INLINE static constexpr auto inner(const T& value) {
    return value.inner_;
  }
  /// Where a `Context` or a team runs.
  template <class T>
  TROUPE_INLINE static const auto& site(const T& context) {
    return context.site();
  }
  template <class T>
  static const auto& hub(const T& runtime) {
    return runtime.hub_;
  }
  template <class T>
  static auto& opener(T& device) {
    return device.open_;
  }
};

}  // namespace troupe::detail
