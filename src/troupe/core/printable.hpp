// Which characters of a name from outside may stand in a message or a report.
#pragma once

#include <bit>
#include <string_view>

#include <troupe/kernels/base.hpp>

namespace troupe::detail {

/// The bytes of the first character, or 0 if they are not UTF-8 or it could act on a terminal or reorder the line.
inline std::size_t printable_length(std::string_view text) {
  const auto lead = static_cast<u8>(text[0]);
  if (lead < 0x80) return lead >= ' ' && lead != 0x7F ? 1 : 0;
  const std::size_t length = std::countl_one(lead);
  if (length < 2 || length > 4 || length > text.size()) return 0;
  u32 code = lead & (0x7F >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xC0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3F);
  }
  const auto within = [&](u32 first, u32 last) { return code >= first && code <= last; };
  const u32 lowest = length == 2 ? 0xA0 : length == 3 ? 0x800 : 0x10000;
  const bool invisible = within(0x200B, 0x200F) || within(0x2028, 0x202E) || within(0x2060, 0x2069) || code == 0xFEFF;
  return within(lowest, 0x10FFFF) && !within(0xD800, 0xDFFF) && !within(0xFFFE, 0xFFFF) && !invisible ? length : 0;
}

}  // namespace troupe::detail
