// The tables that the text and the page share.
#pragma once

#include <string>
#include <vector>

#include <troupe/actors/profiler/report/analysis.hpp>

namespace troupe::detail::report {

/// All of it is printable. A table without rows is left out of a report.
struct Table {
  using Row = std::vector<std::string>;

  std::string title;
  /// A letter for each column: 't' for text, which goes to the left, and 'n' for a number.
  std::string_view kinds;
  Row head;
  std::vector<Row> rows{};
};

/// The opening ranking, of at most `kRanked` handlers and the rest.
inline constexpr std::size_t kRanked = 8;
Table ranking_table(const Analysis& analysis);
Table handler_table(const Analysis& analysis);
Table hottest_table(const Analysis& analysis);
Table pool_table(const Analysis& analysis);
Table processor_table(const Analysis& analysis);
Table work_table(const Analysis& analysis);
Table dispatch_table(const Analysis& analysis);
Table queue_table(const Analysis& analysis);
Table trouble_table(const Analysis& analysis);
Table dead_letter_table(const Analysis& analysis);
/// One for each profile, and one for each of its kernels.
std::vector<Table> profile_tables(const Analysis& analysis);

}  // namespace troupe::detail::report
