#include <troupe/actors/storage/format/refusal.hpp>

#include <algorithm>

#include <troupe/core/error.hpp>
#include <troupe/core/printable.hpp>

namespace troupe::detail::storage {
namespace {

// Moves back to the start of a character of UTF-8, which has three more bytes at most.
std::size_t start_of_character(std::string_view text, std::size_t at) {
  for (int step = 0; step < 3 && at > 0 && (text[at] & 0xC0) == 0x80; ++step) --at;
  return at;
}

// fmt 9's {:?} is no substitute: built by clang, it can take a byte that is not UTF-8 for another character.
std::string escaped(std::string_view text) {
  constexpr std::string_view special = "\"\\\n\r\t";
  constexpr std::string_view letters = "\"\\nrt";
  constexpr std::string_view digits = "0123456789abcdef";
  std::string shown;
  while (!text.empty()) {
    const auto byte = static_cast<u8>(text[0]);
    const std::size_t length = printable_length(text);
    if (const std::size_t which = special.find(text[0]); which != std::string_view::npos) {
      shown += {'\\', letters[which]};
    } else if (length == 0) {
      shown += {'\\', 'x', digits[byte >> 4], digits[byte & 15]};
    } else {
      shown += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return shown;
}

}  // namespace

std::string quote(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return '"' + escaped(text) + '"';
  return '"' + escaped(text.substr(0, start_of_character(text, limit / 2))) + "..." +
         escaped(text.substr(start_of_character(text, text.size() - limit / 2))) + '"';
}

std::string quote_path(const std::filesystem::path& path) { return quote(path.native(), 400); }

std::string quote_list(std::span<const std::string> names) {
  const std::size_t shown = std::min<std::size_t>(names.size(), 8);
  std::string list;
  for (const std::string& name : names.first(shown)) list += (list.empty() ? "" : ", ") + quote(name);
  return shown == names.size() ? list : list + " and " + std::to_string(names.size() - shown) + " more";
}

void refuse(Error error, const std::filesystem::path& path, const std::string& why) {
  fail(error, quote_path(path) + " " + why);
}

}  // namespace troupe::detail::storage
