#include "edge_list.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

#include "lines.hpp"

namespace {

using routes::Lines;
using routes::refuse;
using routes::Text;

constexpr auto kNowhere = Text::npos;
constexpr Text kDigits = "0123456789";

std::string quote(Text text) { return "'" + std::string(text.substr(0, 40)) + (text.size() > 40 ? "...'" : "'"); }

Text trim(Text text) {
  const auto blank = [](char c) { return c == ' ' || c == '\t'; };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

// A comment starts the line or follows a blank. A spreadsheet's error in place of a number is not one.
Text without_comment(Text line) {
  for (std::size_t at = 0; at < line.size(); ++at) {
    if ((line[at] != '#' && line[at] != '%') || (at != 0 && line[at - 1] != ' ' && line[at - 1] != '\t')) continue;
    for (const Text error : {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}) {
      if (line.substr(at).starts_with(error)) refuse(quote(error) + " is a spreadsheet's error, not a number");
    }
    return trim(line.substr(0, at));
  }
  return line.starts_with("\"#") ? Text() : line;
}

// A run of blanks is one separator; the others keep empty fields between them, except at the end of the line.
void split(Text line, char separator, std::vector<Text>& fields) {
  fields.clear();
  bool quoted = false;
  std::size_t start = 0;
  for (std::size_t at = 0; at <= line.size(); ++at) {
    const char c = at < line.size() ? line[at] : separator;
    quoted ^= c == '"';
    if (quoted || (c != separator && (separator != ' ' || c != '\t'))) continue;
    Text field = trim(line.substr(start, at - start));
    start = at + 1;
    if (field.empty() && separator == ' ') continue;
    if (field.starts_with('"') && field.ends_with('"')) field = trim(field.substr(1, field.size() - 2));
    fields.push_back(field);
  }
  if (quoted) refuse("a quote is not closed");
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
}

std::uint64_t parse_id(Text field) {
  std::uint64_t id = 0;
  const auto [end, error] = std::from_chars(field.begin(), field.end(), id);
  if (error == std::errc() && end == field.end()) return id;
  if (field.empty()) refuse("a vertex id is missing");
  if (end == field.end()) refuse("the vertex id " + quote(field) + " does not fit in 64 bits");
  refuse(quote(field) + " is not a vertex id, which is a whole number with no sign");
}

double parse_weight(Text field) {
  const auto refuse_weight = [field](const char* cause) { refuse("the weight " + quote(field) + cause); };
  std::string text(field.substr(field.starts_with('+') ? 1 : 0));
  if (const std::size_t comma = text.find(','); comma != kNowhere) {
    if (text.size() == comma + 4 && comma <= 3 && text[0] != '0') {
      refuse_weight(" may be a fraction or thousands; write it with a point or without the comma");
    }
    text[comma] = '.';
  }
  double weight = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), weight);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) refuse_weight(" is not a number");
  if (error != std::errc() || !std::isfinite(weight)) refuse_weight(" is not a finite number that a double can hold");
  if (weight < 0) refuse_weight(" is negative");
  if (weight >= 0x1p53 && text.find_first_of("eE") == kNowhere) {
    std::array<char, 320> digits{};
    const Text held(digits.data(),
                    std::to_chars(digits.begin(), digits.end(), weight, std::chars_format::fixed, 0).ptr);
    const Text whole = Text(text).substr(0, text.find('.')).substr(text.find_first_not_of('0'));
    if (whole != held) refuse_weight(" is too large for a double to hold exactly");
  }
  return std::abs(weight);  // Turns -0 into 0.
}

std::string lower(Text text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

// Whether a column's name, such as "FromNodeId" or "node_1", comes down to one of `words`.
bool is_named(Text column, std::initializer_list<Text> words) {
  std::string name = lower(column.substr(0, column.find_first_of("([")));
  if (!name.empty() && name.find_first_not_of("0123456789+-.") == kNowhere) return false;
  std::erase_if(name, [](unsigned char c) { return std::isalnum(c) == 0; });
  for (const Text noise : {"node", "vertex", "edge", "user", "numeric"}) {
    if (const std::size_t at = name.find(noise); at != kNowhere) name.erase(at, noise.size());
  }
  return std::ranges::any_of(words, [&](Text word) {
    const std::string stem(word);
    return name == stem || name == stem + "id" || name == stem + "nid" || name == "id" + stem;
  });
}

class Parser {
 public:
  void read(Text line) {
    // Files that were joined with cat have a byte-order mark in the middle.
    line = trim(line.substr(line.starts_with("\xEF\xBB\xBF") ? 3 : 0));
    if (std::ranges::any_of(line, [](unsigned char c) { return c < ' ' && c != '\t'; })) {
      refuse("this is not text; unpack an archive other than gzip first");
    }
    if (line.starts_with('%') && edges_.empty()) read_banner(lower(line));
    line = without_comment(line);
    split_row(line);
    if (!fields_.empty() && !read_preamble(line)) read_edge(line);
  }

  std::vector<EdgeLine> finish() {
    if (stage_ == Stage::size_line) refuse("the file ends before its size line");
    if (size_ && rows_ != size_->rows) {
      refuse("the file ends after " + std::to_string(rows_) + " of its " + std::to_string(size_->rows) + " edges");
    }
    return std::move(edges_);
  }

 private:
  enum class Stage : std::uint8_t { start, size_line, edges };
  struct Size {
    std::uint64_t vertices, rows;
  };

  void read_banner(const std::string& line) {
    split(Text(line).substr(std::min(line.find_first_not_of('%'), line.size())), ' ', fields_);
    const auto is = [&](std::size_t at, Text word) { return at < fields_.size() && fields_[at] == word; };
    if (is(0, "matrixmarket")) {
      if (!is(2, "coordinate") || is(3, "complex") || !(is(4, "general") || is(4, "symmetric"))) {
        refuse("of Matrix Market's forms, only real coordinates, general or symmetric, are edge lists");
      }
      symmetric_ = is(4, "symmetric");
      stage_ = Stage::size_line;
    } else if (stage_ == Stage::start) {
      if (is(0, "bip")) refuse("a bipartite KONECT file gives two vertices the same id; renumber one side");
      symmetric_ |= is(0, "sym");
      timestamps_ = true;
    }
  }

  void split_row(Text line) {
    // What follows the first number separates the fields, so any other comma is a decimal one.
    const std::size_t after = line.find_first_not_of("0123456789\" \t");
    const bool gap = trim(line.substr(0, after)).find_first_of(" \t") != kNowhere;
    const std::size_t mark = gap || !tag_.empty() ? kNowhere : line.find_first_of(",;|");
    split(line, mark == kNowhere ? ' ' : line[mark], fields_);
    // NetworkX ends a line with {} or {'weight': 2.5}.
    if (fields_.size() == 3 && fields_[2] == "{}") fields_.pop_back();
    if (fields_.size() == 4 && fields_[2] == "{'weight':" && fields_[3].ends_with('}')) {
      fields_ = {fields_[0], fields_[1], fields_[3].substr(0, fields_[3].size() - 1)};
    }
  }

  // Takes the lines that describe the file. True if this was one.
  bool read_preamble(Text line) {
    const bool remark = line == "c" || line.starts_with("c ") || line.starts_with("c\t");
    if (stage_ == Stage::edges) return remark && !tag_.empty();
    if (line.starts_with("sep=") && line.size() == 5) return true;  // Excel's note of its separator.
    if (remark) {
      stage_ = Stage::size_line;
      tag_ = "a";
      return true;
    }
    if (fields_[0] == "p") {
      if (fields_.size() != 4 || (fields_[1] != "sp" && fields_[1] != "edge")) refuse("expected 'p sp VERTICES EDGES'");
      symmetric_ = fields_[1] == "edge";
      tag_ = symmetric_ ? "e" : "a";
      size_ = {parse_id(fields_[2]), parse_id(fields_[3])};
    } else if (stage_ == Stage::size_line) {
      if (!tag_.empty()) refuse("expected 'p sp VERTICES EDGES', since a line above starts with 'c' as in DIMACS");
      if (fields_.size() != 3 || fields_[0] != fields_[1])
        refuse("expected the size of a square matrix: 'N N ENTRIES'");
      size_ = {parse_id(fields_[0]), parse_id(fields_[2])};
    } else if (fields_[0].empty() || kDigits.find(fields_[0][0]) == kNowhere) {
      if (line.find('\t') != kNowhere && line.find_first_of(",;|") == kNowhere) split(line, '\t', fields_);
      read_column_names();
    }
    stage_ = Stage::edges;
    timestamps_ &= !size_;
    return size_ || named_;
  }

  // Only known names make a header: anything else may be a bad first edge, which must not be skipped.
  void read_column_names() {
    const auto find = [&](std::initializer_list<Text> words) -> std::size_t {
      return std::ranges::find_if(fields_, [&](Text name) { return is_named(name, words); }) - fields_.begin();
    };
    if (fields_.size() < 2 || fields_[1].find_first_not_of(kDigits) == kNowhere) return;
    columns_ = fields_.size();
    from_ = find({"from", "source", "src", "start", "origin", "parent", "sender", "u", "i", "1", "v1"});
    to_ = find({"to", "target", "dst", "dest", "destination", "end", "child", "receiver", "v", "j", "2", "v2"});
    weight_ = find({"weight", "w", "cost", "distance", "dist", "length", "value"});
    if (from_ == columns_ || to_ == columns_) {
      refuse(quote(fields_[0]) + " is not a vertex id; if this line names the columns, call them from, to and weight");
    }
    for (std::size_t at = 0; weight_ == columns_ && at < columns_; ++at) {
      if (at == from_ || at == to_ || is_named(fields_[at], {"", "timestamp", "date", "label", "type"})) continue;
      refuse("the column " + quote(fields_[at]) + " may or may not be the weight; call it weight, or remove it");
    }
    named_ = true;
  }

  void read_edge(Text line) {
    if (!tag_.empty()) {
      if (fields_[0] != tag_) refuse("expected '" + tag_ + " from to [weight]' in a DIMACS file");
      fields_.erase(fields_.begin());
    }
    if (timestamps_ && !named_ && fields_.size() == 4 && kDigits.find(fields_[3].back()) != kNowhere)
      fields_.pop_back();
    if (fields_.size() <= std::max(from_, to_) || fields_.size() > columns_) {
      refuse("expected 'from to [weight]', not " + quote(line));
    }
    if (fields_.size() < widest_ && line.find("\t\t") != kNowhere) refuse("a field between two tabs is empty");
    widest_ = std::max(widest_, fields_.size());

    const bool weighted = weight_ < fields_.size() && !fields_[weight_].empty();
    const EdgeLine edge{parse_id(fields_[from_]), parse_id(fields_[to_]),
                        weighted ? parse_weight(fields_[weight_]) : 1};
    if (size_ && std::max(edge.from, edge.to) > size_->vertices) refuse("a vertex lies beyond the declared size");
    if (size_ && rows_ == size_->rows) refuse("there are more edges than the file declares");
    ++rows_;
    edges_.push_back(edge);
    // Gephi has a column that says so for each edge.
    const bool both_ways = symmetric_ || (named_ && std::ranges::count(fields_, Text("Undirected")) != 0);
    if (both_ways && edge.from != edge.to) edges_.push_back({edge.to, edge.from, edge.weight});
  }

  Stage stage_ = Stage::start;
  std::optional<Size> size_;
  std::string tag_;  // What starts an edge in a DIMACS file.
  bool symmetric_ = false, timestamps_ = false, named_ = false;
  std::size_t from_ = 0, to_ = 1, weight_ = 2, columns_ = 3, widest_ = 0;
  std::uint64_t rows_ = 0;
  std::vector<Text> fields_;
  std::vector<EdgeLine> edges_;
};

}  // namespace

std::vector<EdgeLine> read_edge_list(const std::filesystem::path& file) {
  std::uint64_t number = 0;
  try {
    Lines lines(file);
    Parser parser;
    for (number = 1; const std::optional<Text> line = lines.next(); ++number) parser.read(*line);
    --number;
    return parser.finish();
  } catch (const std::runtime_error& error) {
    refuse(file.string() + (number == 0 ? "" : ": line " + std::to_string(number)) + ": " + error.what());
  }
}
