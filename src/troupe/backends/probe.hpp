// Finding out whether a device works, by using it.
#pragma once

#include <cstdint>

#include <troupe/backends/provider.hpp>

namespace troupe::detail {

/// A device that is to be used, and passes its trials, is kept warm. A software adapter is no default.
enum class Purpose : std::uint8_t { listing, use, use_by_default };

/// Describes a device and runs its trials. A failure, a missing device included, goes into the result's `reason`.
Device probe(const Provider& provider, int index, Purpose purpose, const DeviceOptions& options = {});

}  // namespace troupe::detail
