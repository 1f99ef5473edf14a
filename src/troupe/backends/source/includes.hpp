// Finds the headers that a source names, and renames them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace troupe::detail {

/// Gets a header's name and whether it is in quotes. Returns its new name, or nothing to leave it as it is.
using RenameHeader = std::function<std::optional<std::string>(std::string_view name, bool quoted)>;

/// Covers `#include` and `__has_include` in every branch of an `#if`, and leaves comments and literals alone. An
/// `#include` that takes its name from a macro becomes an `#error`. Lines end in "\n", and keep their numbers.
std::string rename_includes(std::string_view text, const RenameHeader& rename);

}  // namespace troupe::detail
