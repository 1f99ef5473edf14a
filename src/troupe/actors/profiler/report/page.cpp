// The report as one page. It has no script, and its policy lets it load nothing.
#include <algorithm>
#include <report_style.hpp>
#include <utility>

#include <troupe/actors/profiler/report/charts.hpp>
#include <troupe/actors/profiler/report/spans.hpp>
#include <troupe/actors/profiler/reports.hpp>

namespace troupe::detail::report {
namespace {

constexpr std::size_t kMostTableRows = 200;
constexpr std::size_t kMostProfileTables = 60;

std::string html_cells(const Table& table, const Table::Row& row, std::string_view tag) {
  std::string html;
  for (std::size_t i = 0; i < row.size(); ++i)
    html += fmt::format("<{0}{1}>{2}</{0}>", tag, table.kinds[i] == 't' ? " class=\"t\"" : "", as_html(row[i]));
  return html;
}

/// With `shares`, the rows end in bars of those lengths.
std::string html_table(const Table& table, const std::vector<double>& shares = {}) {
  if (table.rows.empty()) return {};
  std::string html = "<div class=\"scroll\"><table><tr>" + html_cells(table, table.head, "th") +
                     (shares.empty() ? "" : "<th></th>") + "</tr>\n";
  for (std::size_t i = 0; i < std::min(table.rows.size(), kMostTableRows); ++i) {
    html += "<tr>" + html_cells(table, table.rows[i], "td");
    if (i < shares.size())
      html +=
          fmt::format(R"(<td class="bar"><i style="width:{:.1f}%"></i></td>)", 100 * std::clamp(shares[i], 0.0, 1.0));
    html += "</tr>\n";
  }
  html += "</table></div>\n";
  if (table.rows.size() > kMostTableRows)
    html += note(show_count(table.rows.size() - kMostTableRows, "more row") + " in the JSON.");
  return html;
}

std::string section(std::string_view id, std::string_view title, const std::string& content) {
  if (content.empty()) return {};
  return fmt::format("<section id=\"{}\"><h2>{}</h2>\n{}</section>\n", id, as_html(title), content);
}

std::string section(std::string_view id, const Table& table) { return section(id, table.title, html_table(table)); }

std::string folded(const Table& table, bool open = false) {
  if (table.rows.empty()) return {};
  return fmt::format("<details{}><summary>{}</summary>\n{}</details>\n", open ? " open" : "", as_html(table.title),
                     html_table(table));
}

std::string summary(const Analysis& analysis) {
  const Table ranking = ranking_table(analysis);
  std::vector<double> shares(ranking.rows.size());
  for (std::size_t i = 0; i < analysis.handlers.size(); ++i)
    shares[std::min(i, kRanked)] += analysis.handlers[i].share.value_or(0);
  std::string html = html_table(ranking, shares) + "<ul class=\"findings\">\n";
  for (const Finding& finding : analysis.findings) {
    std::string kind = finding.kind;
    std::ranges::replace(kind, '_', ' ');
    html += fmt::format("<li><b class=\"{}\">{}</b><span>{}</span></li>\n", finding.kind, kind, as_html(finding.text));
  }
  return section("summary", ranking.title, html + "</ul>\n");
}

std::string hottest_actors(const Analysis& analysis) {
  const std::span<const HotActor> actors = hottest_of(analysis.snapshot);
  std::vector<double> shares;
  shares.reserve(actors.size());
  for (const HotActor& actor : actors)
    shares.push_back(ratio(seconds(actor.time), seconds(actors.front().time)).value_or(0));
  const Table table = hottest_table(analysis);
  return section("hottest", table.title, html_table(table, shares));
}

std::string profiles(const Analysis& analysis) {
  const std::vector<Table> tables = profile_tables(analysis);
  std::string html;
  for (std::size_t i = 0; i < std::min(tables.size(), kMostProfileTables); ++i) html += folded(tables[i], i < 4);
  if (tables.size() > kMostProfileTables) html += note("The rest are in the JSON.");
  return section("profiles", "Profiled work", html);
}

std::string masthead(const Analysis& analysis) {
  const auto figure = [](const std::string& value, std::string_view name) {
    return fmt::format("<p><b>{}</b>{}</p>", as_html(value), name);
  };
  std::uint64_t handled = 0;
  for (const RankedHandler& handler : analysis.handlers) handled += handler.message->handled;
  const Load& load = analysis.device;
  std::string html = fmt::format("<header><h1>troupe profile<small>{}</small></h1><div>",
                                 as_html(printable(analysis.snapshot.device)));
  html += figure(show_time(analysis.duration), "duration") + figure(show_count(handled), "messages");
  html += figure(show_share(load.share(load.busy)), "busy") + figure(show_share(load.share(load.polling)), "polling");
  html += figure(show_share(load.share(load.idle)), "idle");
  if (analysis.on_gpu()) html += figure(show_share(load.occupancy(analysis.snapshot.peaks)), "warp occupancy");
  return html + "</div></header>\n";
}

std::string page_of(const Analysis& analysis, const Trace& trace) {
  std::string html = fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>troupe profile</title>
<style>{}</style></head><body>
)",
                                 kReportStyle);
  Table each_processor = processor_table(analysis);
  const std::string processors = std::exchange(each_processor.title, "As a table");
  html += masthead(analysis) + summary(analysis);
  html += section("timeline", "Timeline", timeline(trace) + folded(span_table(trace)));
  html += section("latency", "Latency", histograms(analysis));
  html += section("processors", processors, heat_map(analysis) + folded(each_processor));
  html += section("roofline", "Roofline", roofline(analysis) + html_table(work_table(analysis)));
  html += hottest_actors(analysis);
  html += section("handlers", handler_table(analysis)) + section("pools", pool_table(analysis));
  html += section("backlogs", queue_table(analysis)) + section("webgpu", dispatch_table(analysis));
  html += section("trouble", trouble_table(analysis)) + section("dead-letters", dead_letter_table(analysis));
  return html + profiles(analysis) + "<footer>" + note(kExactness) + "</footer></body></html>\n";
}

}  // namespace
}  // namespace troupe::detail::report

std::string troupe::to_html(const Snapshot& snapshot, const Trace& trace) {
  detail::report::check_indices(trace);
  return detail::report::page_of(detail::report::Analysis(snapshot, trace), trace);
}
