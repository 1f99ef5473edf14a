// The CPU back end, with a GPU beside it.
#pragma once

#include <troupe/core/backend.hpp>
#include <troupe/core/device.hpp>

namespace troupe::detail::webgpu {

/// Its mirror is an `Annex`.
std::unique_ptr<Backend> open(const Device& device, std::size_t arena_bytes);

}  // namespace troupe::detail::webgpu
