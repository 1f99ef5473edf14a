// The contents of a checkpoint, and the list of its pages, as CBOR.
#pragma once

#include <troupe/core/checkpoint/contents.hpp>
#include <troupe/core/checkpoint/image.hpp>

namespace troupe::detail {

std::vector<u8> encode_manifest(const Contents& contents, const std::vector<PageRun>& runs);
/// Throws a `std::exception` if the bytes are not such a manifest.
void decode_manifest(std::span<const u8> bytes, Contents& contents, std::vector<PageRun>& runs);

}  // namespace troupe::detail
