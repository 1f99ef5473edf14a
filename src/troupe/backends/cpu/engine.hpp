// A pool on the CPU: one thread for each block.
#pragma once

#include <troupe/core/backend.hpp>

namespace troupe::detail::cpu {

/// Starts the threads, which sleep between leases. Throws `limit_reached` if the system refuses one.
std::unique_ptr<Engine> make_engine(const PoolImage& image, u32 blocks, std::function<void()> left);

}  // namespace troupe::detail::cpu
