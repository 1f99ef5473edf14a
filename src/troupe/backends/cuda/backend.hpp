// A CUDA device, opened for one runtime.
#pragma once

#include <troupe/core/backend.hpp>
#include <troupe/core/device.hpp>

namespace troupe::detail::cuda {

/// Allocates the whole arena at once. Throws `out_of_memory`, with the bytes needed and free, if it does not fit.
std::unique_ptr<Backend> open(const Device& device, std::size_t arena_bytes);

/// Has a kernel add one to a mapped word, and waits for it. `backend` came from `open`.
void increment(Backend& backend, u32& word);

}  // namespace troupe::detail::cuda
