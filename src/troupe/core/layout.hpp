// Describes a type's layout as text that every compiler spells alike, so that a checkpoint can tell when it changes.
//
// A number is "i", "u" or "f" and its size. A plain struct lists its first members, as in "16{i8 f4}". Anything else
// is its size alone. Swapping two members of the same kind does not show.
#pragma once

#include <string>
#include <utility>

#include <troupe/kernels/slot.hpp>

namespace troupe::detail {

template <class T>
std::string layout_of();

/// Becomes whatever member it initialises, and notes its type.
struct MemberProbe {
  std::string* text;

  template <class T>
  operator T() const {  // NOLINT(*-explicit-*)
    if (text->back() != '{') *text += ' ';
    *text += layout_of<T>();
    const char zeros[sizeof(T)] = {};
    return from_words<T>(static_cast<const void*>(zeros));
  }
};

template <std::size_t>
using ProbeNumber = MemberProbe;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
/// Initialises as many members as `T` has, up to the length of the sequence.
template <class T, std::size_t... kIndices>
void probe_members([[maybe_unused]] std::string& text, std::index_sequence<kIndices...> /*members*/) {
  if constexpr (sizeof...(kIndices) == 0) {
    return;
  } else if constexpr (requires { T{ProbeNumber<kIndices>{}...}; }) {
    static_cast<void>(T{ProbeNumber<kIndices>{&text}...});
  } else {
    probe_members<T>(text, std::make_index_sequence<sizeof...(kIndices) - 1>{});
  }
}
#pragma GCC diagnostic pop

template <class T>
std::string layout_of() {
  constexpr std::size_t kMostMembers = 32;
  if constexpr (std::is_void_v<T>) {
    return "0";
  } else if constexpr (std::is_arithmetic_v<T>) {
    const bool is_signed = std::is_signed_v<T> && !std::is_same_v<T, char>;
    return (std::is_floating_point_v<T> ? "f" : is_signed ? "i" : "u") + std::to_string(sizeof(T));
  } else if constexpr (std::is_aggregate_v<T> && std::is_class_v<T>) {
    std::string text = std::to_string(sizeof(T)) + '{';
    probe_members<T>(text, std::make_index_sequence<least(sizeof(T), kMostMembers)>{});
    return text + '}';
  } else {
    return std::to_string(sizeof(T));
  }
}

}  // namespace troupe::detail
