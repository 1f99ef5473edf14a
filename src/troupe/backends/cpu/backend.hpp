// The host's own memory and cores as a device.
#pragma once

#include <troupe/core/backend.hpp>
#include <troupe/core/device.hpp>

namespace troupe::detail::cpu {

/// The arena takes memory only as its pages are first written. Throws `out_of_memory` if it cannot be reserved.
std::unique_ptr<Backend> open(const Device& device, std::size_t arena_bytes);

}  // namespace troupe::detail::cpu
