// What the host knows of an actor type at run time, for checkpoints and reports.
#pragma once

#include <boost/type_index/ctti_type_index.hpp>
#include <string>
#include <vector>

#include <troupe/core/layout.hpp>
#include <troupe/kernels/actor_type.hpp>

namespace troupe::detail {

template <class A>
concept HasSchema = requires { Schema{A::kSchema}; };

struct TypeInfo {
  std::string name;  ///< From its schema; empty if it has none.
  u32 version = 0;
  u32 bytes = 0;
  u32 stride = 0;
  std::string layout;
  std::vector<std::string> messages;  ///< The layout of each, and of its reply.
  std::string spelling;               ///< As the compiler names it. It is never stored.
};

template <class A>
std::string schema_name() {
  if constexpr (HasSchema<A>) return A::kSchema.name;
  return {};
}

template <class A>
std::string spelling_of() {
  return boost::typeindex::ctti_type_index::type_id<A>().pretty_name();
}

template <class A>
TypeInfo describe_state() {
  TypeInfo info{schema_name<A>(), 0, sizeof(A), kStrideOf<A>, {}, {}, spelling_of<A>()};
  if constexpr (HasSchema<A>) {
    info.version = A::kSchema.version;
    info.layout = layout_of<A>();
  }
  return info;
}

template <class A, class... Ms>
TypeInfo describe_actor(Messages<Ms...> /*accepted*/) {
  TypeInfo info = describe_state<A>();
  if constexpr (HasSchema<A>) info.messages = {(layout_of<Ms>() + " -> " + layout_of<ReplyOf<A, Ms>>())...};
  return info;
}

template <class... Actors>
std::vector<TypeInfo> describe_pool(Pool<Actors...> /*pool*/) {
  return {describe_actor<Actors>(typename Actors::Accepts{})...};
}

}  // namespace troupe::detail
