// Saving and restoring a whole runtime. Both throw on failure. docs/checkpoints.md describes the file.
#pragma once

#include <filesystem>
#include <span>

#include <troupe/core/upgrade.hpp>

namespace troupe::detail {

class Hub;

void save_checkpoint(Hub& hub, const std::filesystem::path& path, std::string_view application_data);
std::string restore_checkpoint(Hub& hub, const std::filesystem::path& path, std::span<const Conversion> conversions);

}  // namespace troupe::detail
