#include <troupe/backends/source/agreement.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cctype>
#include <utility>
#include <vector>

#include <troupe/core/error.hpp>

namespace troupe::detail {
namespace {

struct Described {
  std::string_view bytes;
  std::string_view alignment;
  std::string_view note;
  std::string_view name;
  std::vector<Described> parts{};     ///< An actor's messages, or a message's reply.
  std::vector<Described> argument{};  ///< Of a template, if it is compared.
};

std::string_view take_until(char end, std::string_view& text) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

/// Every compiler ends a signature with "Spelled = the type]".
std::string_view name_in(std::string_view signature) {
  constexpr std::string_view kLead = "Spelled = ";
  const std::size_t at = signature.find(kLead);
  if (at == std::string_view::npos) return signature;
  signature.remove_prefix(at + kLead.size());
  return signature.substr(0, signature.rfind(']'));
}

std::vector<Described> parse_interface(std::string_view text) {
  std::vector<Described> actors;
  Described* last = nullptr;
  while (!text.empty()) {
    std::string_view line = take_until('\n', text);
    const std::string_view role = take_until('\t', line);
    std::vector<Described>* list = &actors;
    if (role != "actor" && !list->empty()) list = &list->back().parts;
    if (role == "reply" && !list->empty()) list = &list->back().parts;
    if (role == "argument" && last != nullptr) list = &last->argument;
    list->push_back({take_until('\t', line), take_until('\t', line), take_until('\t', line), name_in(line)});
    last = &list->back();
  }
  return actors;
}

/// A name without its scopes and its template arguments. Compilers agree on no more than that.
std::string stem_of(std::string_view name) {
  std::string stem;
  int depth = 0;
  for (const char letter : name) {
    if (letter == '<' || letter == '>') {
      depth += letter == '<' ? 1 : -1;
    } else if (depth == 0 && letter == ':') {
      stem.clear();
    } else if (depth == 0 && letter != ' ') {
      stem += letter;
    }
  }
  return stem;
}

/// Removes the commonest differences of spelling: spaces, the suffixes of numbers, and the words for integers.
std::string likeness_of(std::string_view name) {
  const auto in_word = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  std::string likeness;
  std::string modifiers;
  while (!name.empty()) {
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(name, in_word) - name.begin());
    const std::string_view token = name.substr(0, std::max<std::size_t>(length, 1));
    name.remove_prefix(token.size());
    if (token == "long" || token == "short" || token == "unsigned") {
      modifiers += token.front();
    } else if (token != " " && token != "int") {
      std::ranges::sort(modifiers);
      likeness += std::exchange(modifiers, {});
      const std::size_t digits = token.find_first_not_of("0123456789");
      likeness += digits == 0 ? token : token.substr(0, digits);
    }
  }
  return likeness + modifiers;
}

class Comparison {
 public:
  explicit Comparison(std::string_view pool) : pool_(pool) {}

  void actors(const std::vector<Described>& program, const std::vector<Described>& source) const {
    lists("the pool", "actor type", program, source);
    for (std::size_t a = 0; a < program.size(); ++a) {
      const Described& actor = program[a];
      types(fmt::format("the actor {}", actor.name), actor, source[a]);
      lists(fmt::format("the Accepts of {}", actor.name), "message", actor.parts, source[a].parts);
      for (std::size_t m = 0; m < actor.parts.size(); ++m) messages(actor.name, actor.parts[m], source[a].parts[m]);
    }
  }

 private:
  void messages(std::string_view actor, const Described& program, const Described& source) const {
    types(fmt::format("the message {} of {}", program.name, actor), program, source);
    const Described& expected = program.parts.at(0);
    const Described& found = source.parts.at(0);
    const std::string reply = fmt::format("the reply of {} to {}", actor, program.name);
    if (stem_of(expected.name) != stem_of(found.name)) {
      differ(reply + " is", fmt::format("{} ({} bytes)", expected.name, expected.bytes),
             fmt::format("{} ({} bytes)", found.name, found.bytes));
    }
    types(fmt::format("{}, {},", reply, expected.name), expected, found);
  }

  /// Instances of one template have one stem, so among them only a name that is in the wrong place tells.
  void lists(const std::string& owner, std::string_view item, const std::vector<Described>& program,
             const std::vector<Described>& source) const {
    for (std::size_t i = 0; i < std::max(program.size(), source.size()); ++i) {
      const std::string_view expected = i < program.size() ? program[i].name : "absent";
      const std::string_view found = i < source.size() ? source[i].name : "absent";
      const auto is_found = [likeness = likeness_of(found)](const Described& type) {
        return likeness_of(type.name) == likeness;
      };
      if (i >= std::min(program.size(), source.size()) || stem_of(expected) != stem_of(found) ||
          (!is_found(program[i]) && std::ranges::any_of(program, is_found))) {
        differ(fmt::format("{} {} in {} is", item, i + 1, owner), expected, found);
      }
    }
  }

  void types(const std::string& type, const Described& program, const Described& source) const {
    const auto bytes = [](std::string_view count) { return fmt::format("{} bytes", count); };
    if (program.bytes != source.bytes) differ(type + " has", bytes(program.bytes), bytes(source.bytes));
    if (program.alignment != source.alignment) {
      differ(type + " is aligned to", bytes(program.alignment), bytes(source.alignment));
    }
    if (program.note != source.note) differ(type + " has", program.note, source.note);
    for (std::size_t i = 0; i < std::min(program.argument.size(), source.argument.size()); ++i) {
      const Described& expected = program.argument[i];
      const Described& found = source.argument[i];
      if (stem_of(expected.name) != stem_of(found.name)) differ(type + " is for", expected.name, found.name);
      types(fmt::format("the {} in {}", expected.name, type), expected, found);
    }
  }

  [[noreturn]] void differ(std::string_view subject, std::string_view program, std::string_view source) const {
    fail(Error::interface_mismatch,
         fmt::format("pool {}: {} {} in the program and {} in the source", pool_, subject, program, source));
  }

  std::string_view pool_;
};

}  // namespace

void check_agreement(std::string_view pool, std::string_view program, std::string_view source) {
  Comparison(pool).actors(parse_interface(program), parse_interface(source));
}

}  // namespace troupe::detail
