#include <troupe/backends/source/includes.hpp>

#include <algorithm>

namespace troupe::detail {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_word_letter(char letter) {
  return is_digit(letter) || letter == '_' || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

/// Knows just enough of C++'s tokens to tell where a directive is one.
class IncludeRenamer {
 public:
  IncludeRenamer(std::string_view text, const RenameHeader& rename) : rest_(text), rename_(rename) {}

  std::string run() && {
    bool starts_line = true;
    for (pass_blanks(); !rest_.empty(); pass_blanks()) {
      const char first = rest_.front();
      if (first == '#' && starts_line) {
        pass_directive_name();
      } else if (first == '"' || first == '\'') {
        pass_literal(first);
      } else if (is_word_letter(first)) {
        pass_word();
      } else {
        pass(1);
      }
      starts_line = first == '\n';
    }
    return std::move(out_);
  }

 private:
  void pass(std::size_t count) {
    count = std::min(count, rest_.size());
    out_ += rest_.substr(0, count);
    rest_.remove_prefix(count);
  }

  void pass_through(std::string_view end, std::size_t from) {
    const std::size_t at = rest_.find(end, from);
    pass(at == std::string_view::npos ? at : at + end.size());
  }

  /// Comments and joined lines count as blanks.
  void pass_blanks() {
    for (;;) {
      pass(rest_.find_first_not_of(" \t\f\v"));
      if (rest_.starts_with("\\\n")) {
        pass(2);
      } else if (rest_.starts_with("/*")) {
        pass_through("*/", 2);
      } else if (rest_.starts_with("//")) {
        std::size_t end = rest_.find('\n');
        while (end != std::string_view::npos && rest_[end - 1] == '\\') end = rest_.find('\n', end + 1);
        pass(end);
      } else {
        return;
      }
    }
  }

  /// One that is never closed, such as an apostrophe in an `#error`, ends with its line.
  void pass_literal(char quote) {
    std::size_t end = 1;
    while (end < rest_.size() && rest_[end] != quote && rest_[end] != '\n') end += rest_[end] == '\\' ? 2 : 1;
    pass(end < rest_.size() && rest_[end] == quote ? end + 1 : end);
  }

  /// A name or a number, which may have apostrophes between its digits.
  [[nodiscard]] std::string_view next_word() const {
    std::size_t end = 0;
    while (end < rest_.size() && (is_word_letter(rest_[end]) || (rest_[end] == '\'' && is_digit(rest_[0])))) ++end;
    return rest_.substr(0, end);
  }

  void pass_word() {
    constexpr std::size_t kLongestRawOpening = 18;
    const std::string_view word = next_word();
    pass(word.size());
    if (word == "__has_include") {
      pass_blanks();
      if (!rest_.starts_with('(')) return;
      pass(1);
      pass_header_name();
    } else if (rest_.starts_with('"') &&
               (word == "R" || word == "LR" || word == "uR" || word == "UR" || word == "u8R")) {
      const std::size_t open = rest_.substr(0, kLongestRawOpening).find('(');
      if (open != std::string_view::npos) pass_through(')' + std::string(rest_.substr(1, open - 1)) + '"', open);
    }
  }

  void pass_directive_name() {
    constexpr std::string_view kInclude = "include";
    pass(1);
    pass_blanks();
    if (next_word() != kInclude) return;
    const std::size_t directive = out_.size();
    pass(kInclude.size());
    if (pass_header_name()) return;
    out_.replace(directive, kInclude.size(), "error troupe needs a header's name in quotes or angle brackets, not:");
  }

  bool pass_header_name() {
    pass_blanks();
    const bool quoted = rest_.starts_with('"');
    if (!quoted && !rest_.starts_with('<')) return false;
    const std::size_t end = rest_.find_first_of(quoted ? "\"\n" : ">\n", 1);
    if (end == std::string_view::npos || rest_[end] == '\n') {
      pass(end);
      return false;
    }
    if (const std::optional<std::string> name = rename_(rest_.substr(1, end - 1), quoted)) {
      out_ += '"' + *name + '"';
      rest_.remove_prefix(end + 1);
    } else {
      pass(end + 1);
    }
    return true;
  }

  std::string_view rest_;
  const RenameHeader& rename_;
  std::string out_;
};

}  // namespace

std::string rename_includes(std::string_view text, const RenameHeader& rename) {
  return IncludeRenamer(text, rename).run();
}

}  // namespace troupe::detail
