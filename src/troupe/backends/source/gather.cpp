#include <troupe/backends/source/gather.hpp>

#include <algorithm>
#include <map>

#include <troupe/backends/source/includes.hpp>
#include <troupe/backends/source/read_file.hpp>
#include <troupe/core/error.hpp>

namespace troupe::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kNameLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
constexpr std::size_t kShownLetters = 80;

bool is_made_of_name_letters(std::string_view text, std::string_view others = "") {
  return !text.empty() && text.find_first_not_of(std::string(kNameLetters) += others) == std::string_view::npos;
}

/// The pool's name and the definitions become code, so they must be no more than they claim to be.
void check_source(const Source& source) {
  if (source.text.empty() == source.file.empty()) {
    fail(Error::invalid_argument, "a Source needs either text or a file");
  }
  if (!is_made_of_name_letters(source.pool, ":<>, ")) {
    fail(Error::invalid_argument,
         "Source::pool must name the pool's type, and is '" + source.pool.substr(0, kShownLetters) + "'");
  }
  for (const std::string_view definition : source.definitions) {
    if (is_made_of_name_letters(definition.substr(0, definition.find('='))) &&
        definition.find_first_of(std::string_view("\n\r\0", 3)) == std::string_view::npos) {
      continue;
    }
    fail(Error::invalid_argument, "a definition is NAME or NAME=value on one line, not '" +
                                      std::string(definition.substr(0, kShownLetters)) + "'");
  }
  for (const fs::path& folder : source.include_folders) {
    if (std::error_code error; !fs::is_directory(folder, error)) {
      fail(Error::file_error, "the include folder " + folder.string() + " is not a folder");
    }
  }
}

/// Without a byte-order mark, and with "\n" for every end of a line.
std::string plain_text(std::string_view bytes, const std::string& origin) {
  if (bytes.find('\0') != std::string_view::npos) {
    fail(Error::invalid_argument, origin + " has a zero byte, as UTF-16 does; save it as UTF-8");
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  std::string text;
  text.reserve(bytes.size() + 1);
  char previous = 0;
  for (const char letter : bytes) {
    if (letter != '\n' || previous != '\r') text += letter == '\r' ? '\n' : letter;
    previous = letter;
  }
  if (!text.ends_with('\n')) text += '\n';
  return text;
}

std::string line_directive(std::string_view origin) {
  std::string directive = "#line 1 \"";
  for (const char letter : origin) {
    if (letter == '"' || letter == '\\') directive += '\\';
    directive += static_cast<unsigned char>(letter) < ' ' ? '?' : letter;
  }
  return directive + "\"\n";
}

class Gatherer {
 public:
  Gatherer(const Source& source, const Compiler& compiler) : source_(source), compiler_(compiler) {}

  std::vector<SourceFile> run() && {
    enlist(source_.file);
    std::vector<SourceFile> files;
    while (files.size() < paths_.size()) files.push_back({name_of(files.size()), prepare(paths_[files.size()])});
    return files;
  }

 private:
  static std::string name_of(std::size_t number) { return "troupe_source/" + std::to_string(number); }

  /// However a file is reached it has one name, or `#pragma once` would take it for two.
  std::string enlist(const fs::path& path) {
    std::error_code error;
    const auto [known, is_new] = numbers_.try_emplace(fs::weakly_canonical(path, error), paths_.size());
    if (error) fail(Error::file_error, "reading " + path.string() + ": " + error.message());
    if (is_new) paths_.push_back(path);
    return name_of(known->second);
  }

  /// An empty path stands for the source's text. It is a copy, since `paths_` grows meanwhile.
  std::string prepare(fs::path path) {  // NOLINT(performance-unnecessary-value-param)
    const std::string read = path.empty() ? std::string() : read_file(path, kMaxSourceBytes);
    const std::string_view bytes = path.empty() ? source_.text : read;
    const std::string origin = path.empty() ? "source" : path.string();
    bytes_ += bytes.size();
    if (bytes_ > kMaxSourceBytes) {
      fail(Error::invalid_argument,
           "a source and its headers may have " + std::to_string(kMaxSourceBytes >> 20) + " MiB in all");
    }
    const auto rename = [&](std::string_view header, bool quoted) { return find(header, quoted ? path : fs::path()); };
    return line_directive(origin) + rename_includes(plain_text(bytes, origin), rename);
  }

  std::optional<std::string> find(std::string_view header, const fs::path& neighbour) {
    std::error_code error;
    const fs::path beside = neighbour.parent_path() / header;
    if ((!neighbour.empty() || beside.is_absolute()) && fs::is_regular_file(beside, error)) return enlist(beside);
    // A compiler would open such a path itself, whatever is there by then.
    if (header.starts_with('/')) return "missing:" + std::string(header);
    if (compiler_.supplies(header)) return std::nullopt;
    for (const fs::path& folder : source_.include_folders) {
      if (fs::is_regular_file(folder / header, error)) return enlist(folder / header);
    }
    return std::nullopt;
  }

  const Source& source_;
  const Compiler& compiler_;
  std::vector<fs::path> paths_;
  std::map<fs::path, std::size_t> numbers_;
  std::size_t bytes_ = 0;
};

}  // namespace

Unit gather(const Source& source, const Compiler& compiler) {
  check_source(source);
  return {source.pool, source.definitions, Gatherer(source, compiler).run()};
}

}  // namespace troupe::detail
