// Finding out whether a device works, by using it.
#pragma once

#include <cstdint>
#include <functional>

#include <troupe/backends/provider.hpp>

namespace troupe::detail {

/// What happens to a device that passes its trials.
enum class Afterwards : std::uint8_t { release, keep_warm };

/// Describes a device and runs its trials. A failure, a missing device included, goes into the result's `reason`.
Device probe(const Provider& provider, int index, Afterwards afterwards);

/// Runs `step`, and returns the particulars of the `troupe::Exception` that it throws, or nothing.
std::string failure_of(const std::function<void()>& step);

}  // namespace troupe::detail
