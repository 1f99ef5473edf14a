// What belongs to homes (inboxes, alarms and subscribers) leaves an image as plain lists, and is dealt out again to
// however many homes the restored pools have.
#pragma once

#include <troupe/core/checkpoint/contents.hpp>
#include <troupe/core/checkpoint/image.hpp>
#include <troupe/core/pool_memory.hpp>

namespace troupe::detail {

/// The messages that a frozen runtime holds outside its arena.
struct HostMail {
  std::vector<Part> ahead;   ///< On their way from pools to host actors, so older than those in outboxes.
  std::vector<Part> behind;  ///< On their way from the host, so newer than those in inboxes.
};

/// Moves it all into `contents`, whose names are filled in, and frees the pools' memory in the image.
void vacate_homes(Image& image, std::span<const PoolMemory> pools, const HostMail& mail, Contents& contents);

/// Gives a pool a new block in the image. Like the next, it throws `out_of_memory` at the ceiling.
PoolMemory house_pool(Image& image, u32 number, u32 homes, const PoolState& positions);

/// Deals out all that is for pools, and returns the messages that the host must send or deliver.
std::vector<Part> settle_homes(Image& image, const Contents& contents);

}  // namespace troupe::detail
