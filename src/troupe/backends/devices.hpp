// Finding a device. Any thread may call these; each call runs its trials afresh, which takes milliseconds, or some
// hundreds of them for a GPU that the process has not used yet.
#pragma once

#include <string_view>
#include <vector>

#include <troupe/backends/device_options.hpp>
#include <troupe/core/device.hpp>

namespace troupe {

/// Every device, usable or not: the CUDA devices by index, the WebGPU adapters, and then the CPU. Where a back end has
/// none to offer, one unusable entry says why. It tries each GPU in turn, and leaves no context behind. Like the next
/// two, it throws `invalid_argument` for options outside their limits.
std::vector<Device> devices(const DeviceOptions& options = {});

/// The first usable device in the order of `devices()`, but never a software adapter; later ones are not touched. The
/// first fall back to the CPU is logged with its reason. A GPU's primary context stays for the rest of the process, as
/// under the CUDA runtime.
Device best_device(const DeviceOptions& options = {});

/// That device of "cuda", "webgpu" or "cpu", whose context stays as for `best_device()`. Throws `device_unavailable`
/// with the reason if it is missing or unusable, and `invalid_argument` for another back end or a negative index.
Device find_device(std::string_view backend, int index = 0, const DeviceOptions& options = {});

/// Whether that back end has a usable device. False for a name that is no back end's.
bool is_available(std::string_view backend);

}  // namespace troupe
