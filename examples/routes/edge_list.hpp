// Reads a directed graph from the files that data sets come in.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

struct EdgeLine {
  std::uint64_t from, to;
  double weight;  ///< Finite and not negative; 1 where the file gives none.

  bool operator==(const EdgeLine&) const = default;
};

/// The edges of a file with `from to [weight]` on each line, in the file's order. It reads
///  - fields apart by blanks, commas or semicolons, quoted or not, under an optional row of column names;
///  - `#` and `%` comments, any line ending, UTF-8 or UTF-16, and gzip;
///  - KONECT, with its timestamps, DIMACS, and Matrix Market coordinates. Where such a file declares itself symmetric,
///    each edge is followed by its reverse.
///
/// Throws `std::runtime_error`, as "FILE: line N: cause", at the first line that is bad or has two possible meanings.
std::vector<EdgeLine> read_edge_list(const std::filesystem::path& file);
