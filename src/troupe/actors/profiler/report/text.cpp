// The report for a terminal.
#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include <troupe/actors/profiler/report/names.hpp>
#include <troupe/actors/profiler/report/tables.hpp>
#include <troupe/actors/profiler/reports.hpp>

namespace troupe::detail::report {
namespace {

std::string as_text(const Table& table) {
  if (table.rows.empty()) return {};
  std::vector<std::size_t> widths;
  for (const std::string& cell : table.head) widths.push_back(length_of(cell));
  for (const Table::Row& row : table.rows)
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], length_of(row[i]));

  std::string text = "\n" + table.title + "\n";
  const auto add = [&](const Table::Row& row) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - length_of(row[i]), ' ');
      text += "  " + (table.kinds[i] == 't' ? row[i] + padding : padding + row[i]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  };
  add(table.head);
  for (const Table::Row& row : table.rows) add(row);
  return text;
}

/// Keeps the sum, which is the first row, and the processors that are the most and the least busy.
Table extremes(Table table, const Analysis& analysis) {
  if (analysis.processors.size() <= 16) return table;
  const auto [least_busy, most_busy] =
      std::ranges::minmax_element(analysis.processors, {}, [](const auto& entry) { return entry.second.busy; });
  const auto row_of = [&](auto entry, const char* remark) {
    Table::Row row = table.rows[1 + static_cast<std::size_t>(std::distance(analysis.processors.begin(), entry))];
    row[0] += remark;
    return row;
  };
  table.rows = {table.rows[0], row_of(most_busy, " (most busy)"), row_of(least_busy, " (least busy)")};
  return table;
}

std::string text_of(const Analysis& analysis) {
  std::string text =
      fmt::format("Profile of {}: {}\n", printable(analysis.snapshot.device), show_time(analysis.duration));
  text += as_text(ranking_table(analysis)) + "\n";
  for (const Finding& finding : analysis.findings) text += "- " + finding.text + "\n";
  for (const Table& table : {handler_table(analysis), hottest_table(analysis), pool_table(analysis),
                             queue_table(analysis), extremes(processor_table(analysis), analysis), work_table(analysis),
                             dispatch_table(analysis), trouble_table(analysis), dead_letter_table(analysis)})
    text += as_text(table);
  for (const Table& table : profile_tables(analysis)) text += as_text(table);
  return text + "\n" + kExactness + "\n";
}

}  // namespace
}  // namespace troupe::detail::report

std::string troupe::to_text(const Snapshot& snapshot) {
  return detail::report::text_of(detail::report::Analysis(snapshot));
}
