// What the host does to a whole range. Each comes after the messages that the caller has already sent, and throws.
#pragma once

#include <cstddef>
#include <span>

#include <troupe/kernels/ref.hpp>

namespace troupe::detail {

class Hub;
class LivePool;

/// A sweep goes straight to the inboxes, so what the caller sent earlier must get there first.
void flush_lanes(Hub& hub, LivePool& pool, const char* call);

void stop_range(Hub& hub, Stretch range);
void read_range(Hub& hub, Stretch range, std::span<std::byte> states, std::size_t state_bytes);
void write_range(Hub& hub, Stretch range, std::span<const std::byte> states, std::size_t state_bytes);

}  // namespace troupe::detail
