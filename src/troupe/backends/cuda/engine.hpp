// A pool on a GPU: one cooperative launch for each lease.
#pragma once

#include <troupe/backends/cuda/handles.hpp>
#include <troupe/core/backend.hpp>

namespace troupe::detail::cuda {

/// Loads the pool's kernel. Throws `device_unavailable` if the image has no code for the device, and
/// `share_too_large` if the blocks cannot all be resident.
std::unique_ptr<Engine> make_engine(const std::shared_ptr<Context>& context, const PoolImage& image, PoolShare share);

}  // namespace troupe::detail::cuda
