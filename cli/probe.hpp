// The two forms of what `troupe probe` prints.
#pragma once

#include <span>
#include <string>

#include <troupe/core/device.hpp>

namespace troupe::cli {

/// A paragraph for each device.
std::string probe_text(std::span<const Device> devices);

/// An object with "version" and "devices"; each device has every public field of `Device`.
std::string probe_json(std::span<const Device> devices);

}  // namespace troupe::cli
