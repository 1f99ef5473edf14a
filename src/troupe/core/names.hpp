// The names by which an application finds things again after a checkpoint.
#pragma once

#include <array>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include <troupe/core/type_info.hpp>
#include <troupe/kernels/keyed.hpp>
#include <troupe/kernels/supervision.hpp>
#include <troupe/kernels/topic.hpp>
#include <troupe/kernels/view.hpp>

namespace troupe::detail {

struct Named {
  std::string kind;  ///< Such as "Range".
  std::string of;    ///< An actor's schema name, or a layout.
  std::array<u64, 3> value{};
};

template <class A>
Named kind_of(const Ref<A>& /*value*/) {
  return {"Ref", schema_name<A>()};
}
template <class A>
Named kind_of(const Range<A>& /*value*/) {
  return {"Range", schema_name<A>()};
}
template <class A>
Named kind_of(const Keyed<A>& /*value*/) {
  return {"Keyed", schema_name<A>()};
}
template <class T>
Named kind_of(const View<T>& /*value*/) {
  return {"View", layout_of<std::remove_const_t<T>>()};
}
template <class M>
Named kind_of(const Topic<M>& /*value*/) {
  return {"Topic", layout_of<M>()};
}
inline Named kind_of(const Supervisor& /*value*/) { return {"Supervisor", {}}; }

/// A built-in actor gives this the kind of each handle of its own that can have a name.
template <class T>
inline constexpr std::string_view kNamedKind{};
template <class T>
  requires(!kNamedKind<T>.empty())
Named kind_of(const T& /*value*/) {
  return {std::string(kNamedKind<T>), {}};
}

template <class T>
Named named(const T& value) {
  Named entry = kind_of(value);
  static_assert(sizeof value <= sizeof entry.value);
  std::memcpy(entry.value.data(), static_cast<const void*>(&value), sizeof value);
  return entry;
}

/// Throws if the application may not give that name.
void check_unreserved(const std::string& name);

struct Names {
  /// Throws `no_such_name` unless the name stands for something of the same kind as `wanted`.
  Named find(const std::string& name, const Named& wanted);
  /// Replaces what the name stood for, unless that is a topic.
  void set(const std::string& name, const Named& entry);

  std::mutex mutex;  ///< Also held while a topic is made, so that a checkpoint knows every topic.
  std::map<std::string, Named> entries;
};

}  // namespace troupe::detail
