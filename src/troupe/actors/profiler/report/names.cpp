#include <troupe/actors/profiler/report/names.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <array>

#include <troupe/core/printable.hpp>

namespace troupe::detail::report {
namespace {

bool continues(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; }

std::size_t offset_of(std::string_view text, std::size_t character) {
  std::size_t offset = 0;
  while (offset < text.size() && (continues(text[offset]) || character-- != 0)) ++offset;
  return offset;
}

}  // namespace

std::string printable(std::string_view name, std::size_t limit) {
  std::string text;
  while (!name.empty()) {
    const std::size_t size = printable_length(name);
    if (size == 0) text += fmt::format("\\x{:02x}", static_cast<unsigned char>(name[0]));
    text += name.substr(0, size);
    name.remove_prefix(std::max<std::size_t>(size, 1));
  }
  const std::size_t length = length_of(text);
  if (length <= limit) return text;
  return text.substr(0, offset_of(text, limit / 2)) + "…" + text.substr(offset_of(text, length - (limit - 1) / 2));
}

std::size_t length_of(std::string_view printable_text) {
  return printable_text.size() - static_cast<std::size_t>(std::ranges::count_if(printable_text, continues));
}

std::string as_html(std::string_view printable_text) {
  std::string html;
  for (const char byte : printable_text) {
    switch (byte) {
      case '&': html += "&amp;"; break;
      case '<': html += "&lt;"; break;
      case '>': html += "&gt;"; break;
      case '"': html += "&quot;"; break;
      case '\'': html += "&#39;"; break;
      default: html += byte;
    }
  }
  return html;
}

std::string address_of(AnyRef actor) { return fmt::format("{:#x}", Access::inner(actor).bits); }

std::string name_of(Error error) {
#define TROUPE_ERROR_NAME(name, text) #name,
  constexpr std::array kNames{TROUPE_ERRORS(TROUPE_ERROR_NAME)};
#undef TROUPE_ERROR_NAME
  const auto value = static_cast<std::size_t>(error);
  if (value >= kFirstApplicationError) return fmt::format("application_{}", value - kFirstApplicationError);
  return value < kNames.size() ? kNames[value] : fmt::format("unknown_{}", value);
}

}  // namespace troupe::detail::report
