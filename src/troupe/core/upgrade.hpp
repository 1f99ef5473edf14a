// How an application reads checkpoints that hold an older form of an actor.
#pragma once

#include <functional>

#include <troupe/core/type_info.hpp>

namespace troupe {
namespace detail {

struct Conversion {
  TypeInfo from;
  TypeInfo to;
  std::function<void(const std::byte* old, std::byte* state)> convert;
};

}  // namespace detail

/// Made by `upgrade`, for `Runtime::restore`.
class Upgrade {
 private:
  friend detail::Access;
  explicit Upgrade(detail::Conversion conversion) : inner_(std::move(conversion)) {}
  detail::Conversion inner_;
};

/// Turns each stored `Old` into the actor that `convert(const Old&)` returns. `Old` needs only the members and the
/// `kSchema` that the actor once had.
template <class Old, class Convert>
Upgrade upgrade(Convert convert) {
  using New = std::invoke_result_t<Convert, const Old&>;
  static_assert(detail::HasSchema<Old> && detail::HasSchema<New>, "Both forms of the actor must declare a kSchema.");
  detail::check_actor<Old>();
  return detail::Access::make<Upgrade>(detail::Conversion{
      detail::describe_state<Old>(), detail::describe_state<New>(), [convert](const std::byte* old, std::byte* state) {
        const New converted = convert(detail::from_words<Old>(old));
        std::memcpy(state, static_cast<const void*>(&converted), sizeof(New));
      }});
}

}  // namespace troupe
