// Comparing the actor types in a checkpoint with the program's, and converting those that have changed.
#pragma once

#include <troupe/core/checkpoint/contents.hpp>
#include <troupe/core/checkpoint/image.hpp>
#include <troupe/core/upgrade.hpp>

namespace troupe::detail {

struct PlannedUpgrade {
  u32 pool;
  u32 type;
  const Conversion* conversion;
};

/// Throws `bad_checkpoint`, naming the type, unless each stored type is the program's or has a conversion to it.
std::vector<PlannedUpgrade> plan_upgrades(std::span<const SavedPool> stored, std::span<const SavedPool> running,
                                          std::span<const Conversion> conversions);

/// Converts the actors, and gives the image its table of moved ranges.
void apply_upgrades(Image& image, Contents& contents, std::span<const PlannedUpgrade> upgrades);

}  // namespace troupe::detail
