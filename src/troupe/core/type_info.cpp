#include <troupe/core/type_info.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include <troupe/core/error.hpp>

namespace troupe::detail {

void check_storable(const TypeInfo& type) {
  if (!type.name.empty()) return;
  fail(Error::invalid_argument, fmt::format("checkpoint: the actor type {} declares no kSchema", type.spelling));
}

/// A message's id is its position, and is stored in queues and in every `Recipient`.
void check_messages(const TypeInfo& stored, const TypeInfo& running) {
  const auto [old, now] = std::ranges::mismatch(stored.messages, running.messages);
  if (old == stored.messages.end()) return;
  fail(Error::bad_checkpoint,
       fmt::format("message {} of the actor type '{}' had the layout {} and now {}; keep the old one in Accepts, and "
                   "add new ones at the end",
                   old - stored.messages.begin() + 1, stored.name, *old,
                   now == running.messages.end() ? "is gone" : "has " + *now));
}

}  // namespace troupe::detail
