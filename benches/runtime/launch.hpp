// The baseline of an ask on a GPU: the same work as a kernel launch and a stream synchronisation.
#pragma once

#include <functional>

#include "../totals.hpp"

namespace bench {

using RoundTrip = std::function<Payload(std::uint32_t target, const Payload& query)>;

/// Calls `use` with a round trip to that many states on the device. Throws if CUDA fails.
void with_launches(int device, std::size_t states, const std::function<void(const RoundTrip&)>& use);

}  // namespace bench
