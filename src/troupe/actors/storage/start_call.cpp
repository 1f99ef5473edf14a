#include <troupe/actors/storage/start_call.hpp>

#include <troupe/core/hub.hpp>

namespace troupe::detail::storage {

void start_call(Hub& hub, const std::shared_ptr<Call>& call, const Starter& starter, Duration timeout) {
  if (hub.calls.open(call, deadline_after(timeout))) hub.keeper.nudge();
  if (!call->done()) starter(call);
}

}  // namespace troupe::detail::storage
