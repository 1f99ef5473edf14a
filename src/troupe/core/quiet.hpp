// Waiting until nothing is queued or running.
#pragma once

#include <troupe/core/sending.hpp>

namespace troupe::detail {

class LivePool;

/// Waits for one pool, or with null for all pools and host actors.
Error wait_quiet(Hub& hub, LivePool* pool, Timeout timeout);

}  // namespace troupe::detail
