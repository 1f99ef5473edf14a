// The sentences with which every report opens.
#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include <troupe/actors/profiler/report/analysis.hpp>
#include <troupe/actors/profiler/report/names.hpp>

namespace troupe::detail::report {
namespace {

using Findings = std::vector<Finding>;

Finding about(const char* kind, const RankedHandler& handler, std::string text) {
  return {kind, std::move(text), handler.pool, &handler.type->name, &handler.message->name};
}

/// Null if none has a positive score.
template <class Score>
const RankedHandler* top_by(const Analysis& analysis, Score score) {
  const auto top = std::ranges::max_element(analysis.handlers, {}, score);
  return top != analysis.handlers.end() && score(*top) > 0 ? &*top : nullptr;
}

void find_time(const Analysis& analysis, Findings& findings) {
  if (analysis.warp_time <= Duration()) {
    const bool any_ran = top_by(analysis, [](const RankedHandler& one) { return one.message->handled; }) != nullptr;
    findings.push_back({"time", any_ran ? "No handler has been timed." : "No handler has run."});
    return;
  }
  const RankedHandler& top = analysis.handlers.front();
  findings.push_back(
      about("time", top,
            fmt::format("{} takes the most time: {} of all handlers' {} time, for {}.", top.label,
                        show_share(top.share), analysis.warp_word(), show_count(top.message->handled, "message"))));
}

void find_slow(const Analysis& analysis, Findings& findings) {
  const auto* top = top_by(analysis, [](const RankedHandler& one) { return one.message->handler_time.mean().count(); });
  if (top == nullptr) return;
  const Histogram& times = top->message->handler_time;
  findings.push_back(
      about("slow", *top,
            fmt::format("{} is the slowest handler: {} a message on average, and {} at the 99th percentile.",
                        top->label, show_time(times.mean()), show_time(times.quantile(0.99)))));
}

void find_hot(const Analysis& analysis, Findings& findings) {
  const std::vector<HotActor>& hottest = analysis.snapshot.hottest;
  if (hottest.empty()) return;
  const HotActor& top = hottest.front();
  const Number share = analysis.share_of(top);
  // Among a million actors, one that never rests still has a small share. It stands out from the next ones instead.
  const bool stands_out = top.time > 4 * hottest[hottest.size() / 2].time && 10 * top.time > analysis.duration;
  if (share.value_or(0) < 0.1 && !stands_out) return;
  const auto pool = std::ranges::find(analysis.snapshot.pools, top.pool, &PoolFigures::number);
  const std::string text = fmt::format(
      "{} {} is the hottest actor: busy for {} of the duration with about {}, and {} of all actors' time.",
      printable(top.type), address_of(top.actor), show_share(ratio(seconds(top.time), seconds(analysis.duration))),
      show_count(top.handled, "message"), show_share(share));
  findings.push_back(
      {"hot", text, pool == analysis.snapshot.pools.end() ? nullptr : &*pool, &top.type, nullptr, top.actor});
}

/// The warp time that would be saved if lanes that run together took as long as one alone.
double lost_seconds(const RankedHandler& handler) {
  const MessageFigures& message = *handler.message;
  const double divergence = message.divergence().value_or(1);
  if (divergence <= 1.5) return 0;
  const Number together = ratio(seconds(message.together.time), seconds(message.together.time + message.alone.time));
  return seconds(message.warp_time) * together.value_or(0) * (1 - 1 / divergence);
}

void find_divergent(const Analysis& analysis, Findings& findings) {
  const auto* top = top_by(analysis, lost_seconds);
  if (top == nullptr) return;
  findings.push_back(about(
      "divergent", *top,
      fmt::format("{} diverges: it takes {} times as long beside other lanes as alone, which loses {} of warp time.",
                  top->label, show_number(top->message->divergence()), show_seconds(lost_seconds(*top)))));
}

void find_queues(const Analysis& analysis, Findings& findings) {
  const auto* top = top_by(analysis, [](const RankedHandler& one) { return one.mean_backlog.value_or(0); });
  if (top != nullptr && top->mean_backlog > 1.0) {
    findings.push_back(
        about("backlog", *top,
              fmt::format("{} has the longest backlog: {} messages on average, which wait {} each.", top->label,
                          show_number(top->mean_backlog), show_time(top->message->wait.mean()))));
  }
  for (const PoolFigures& pool : analysis.snapshot.pools) {
    if (pool.overflows == 0) continue;
    findings.push_back({"overflow",
                        fmt::format("Inboxes of {} overflowed {}. Its backlog has peaked at {}.", label_of(pool),
                                    show_count(pool.overflows, "time"),
                                    show_amount(static_cast<double>(pool.peak_backlog_bytes), "B")),
                        &pool});
  }
}

void find_failures(const Analysis& analysis, Findings& findings) {
  const auto* top = top_by(analysis, [](const RankedHandler& one) { return one.message->failures; });
  if (top == nullptr) return;
  std::uint64_t all = 0;
  for (const RankedHandler& handler : analysis.handlers) all += handler.message->failures;
  const std::uint64_t others = all - top->message->failures;
  findings.push_back(about("failures", *top,
                           fmt::format("{} failed {}{}.", top->label, show_count(top->message->failures, "time"),
                                       others == 0 ? "" : ", and other handlers " + show_count(others, "time"))));
}

void find_dead_letters(const Snapshot& snapshot, Findings& findings) {
  std::uint64_t all = 0;
  for (const auto& [reason, count] : snapshot.dead_letters_by_reason) all += count;
  if (all == 0) return;
  const auto top =
      std::ranges::max_element(snapshot.dead_letters_by_reason, {}, [](const auto& entry) { return entry.second; });
  findings.push_back(
      {"dead_letters", fmt::format("{} went undelivered. The commonest reason is {}, with {}.",
                                   show_count(all, "message"), name_of(top->first), show_count(top->second))});
}

}  // namespace

std::vector<Finding> findings_of(const Analysis& analysis, const Trace& trace) {
  Findings findings;
  find_time(analysis, findings);
  find_slow(analysis, findings);
  find_hot(analysis, findings);
  find_divergent(analysis, findings);
  find_queues(analysis, findings);
  find_failures(analysis, findings);
  find_dead_letters(analysis.snapshot, findings);
  if (trace.dropped != 0) {
    findings.push_back(
        {"dropped", fmt::format("The trace lacks {}. Trace a shorter stretch, or raise TraceOptions::max_events.",
                                show_count(trace.dropped, "dropped event"))});
  }
  return findings;
}

}  // namespace troupe::detail::report
