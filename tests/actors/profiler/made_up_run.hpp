// The figures of a run that never was, with a slow handler, a hot actor and a divergent handler planted in it.
#pragma once

#include <bit>
#include <functional>
#include <random>

#include <troupe/actors/profiler/snapshot.hpp>
#include <troupe/actors/profiler/trace.hpp>

namespace made_up {

using namespace std::chrono_literals;
using troupe::Duration;

inline troupe::AnyRef actor(std::uint64_t bits) {
  return troupe::detail::Access::make<troupe::AnyRef>(troupe::detail::Address{bits});
}

inline troupe::Histogram times_around(Duration mean, std::int64_t count) {
  troupe::Histogram times{.sum = mean * count};
  const auto middle = static_cast<std::size_t>(std::bit_width(static_cast<std::uint64_t>(mean.count())));
  const auto hundredth = static_cast<std::uint64_t>(count / 100);
  for (std::size_t i = middle - 2; const std::uint64_t share : {4, 25, 58, 11, 2})
    times.buckets.at(i++) = share * hundredth;
  return times;
}

inline troupe::MessageFigures handler(std::string name, std::int64_t count, Duration mean, Duration wait, int lanes = 1,
                                      int divergence = 1) {
  troupe::MessageFigures figures;
  figures.name = std::move(name);
  figures.handled = static_cast<std::uint64_t>(count);
  figures.handler_time = times_around(mean, count);
  figures.wait = times_around(wait, count);
  figures.warp_time = mean * count / lanes;
  figures.alone = {20, 20, 20 * mean / divergence};
  if (lanes > 1) figures.together = {980, 980U * static_cast<unsigned>(lanes), 980 * mean};
  return figures;
}

inline troupe::WorkProfile profile() {
  const troupe::Figure absent{{}, "the driver permits hardware counters only to administrators"};
  return {"blur",
          {0.0031, "the host's clock"},
          {0.0024, "CUPTI's activity records"},
          {{"blur<float, 3>(float const*, float*)",
            4,
            {512, 1, 1},
            {256, 1, 1},
            {0.0024, "CUPTI's activity records"},
            {40, "the launch"},
            {8192, "the launch"},
            {75, "the occupancy calculator"},
            absent,
            absent,
            absent}}};
}

inline troupe::Snapshot snapshot() {
  troupe::Snapshot run;
  run.device = "A made-up GPU";
  run.peaks = {3e12, 60e12, 800e12, 132, 16, 32};
  run.began = 1s;
  run.ended = 3s;
  run.pools = {
      {"bank",
       1,
       40,
       3,
       1200,
       65536,
       48'000'000,
       {{"Account",
         2,
         17,
         {handler("Deposit", 90'000'000, 900ns, 6us, 30), handler("Audit", 200'000, 400us, 90us),
          handler("Close", 0, 8ns, 8ns)}},
        {"Parser<Order>",
         0,
         0,
         {handler("Parse", 30'000'000, 24us, 15us, 24, 8), handler("Flush", 2000, 30us, 4us, 4, 20)}},
        {"Ledger", 0, 0, {handler("Post", 1'500'000, 1200ns, 3ms)}}},
       {},
       {}},
      {"tensor",
       2,
       12,
       12,
       0,
       0,
       4096,
       {{"Tensor", 0, 0, {handler("Run", 3000, 150us, 20us)}}},
       {},
       troupe::WorkFigures{3000, 600'000'000'000, 0, 100'000'000'000'000, 500ms}},
      {"host", 0, 0, 0, 0, 0, 0, {{"Printer", 0, 0, {handler("Line", 500, 8us, 40us)}}}, {{0, 4ms, 0ms, 4ms}}, {}}};
  run.pools[0].types[0].messages[1].failures = 2;
  for (unsigned sm = 0; sm < 132; ++sm) {
    const Duration busy = sm == 7 ? 1400ms : 500ms + sm * 37 % 64 * 10ms;
    if (sm < 120) run.pools[0].processors.push_back({sm, busy, 1400ms - busy, busy * (1 + sm % 5)});
    run.pools[1].processors.push_back({sm, 450ms, 50ms, 5400ms});
  }
  run.hottest = {{actor(0x2a00000221), "Ledger", 1, 1'500'000, 1800ms}};
  for (unsigned i = 1; i < 8; ++i)
    run.hottest.push_back({actor(0x201 + (977ULL * i << 32)), "Account", 1, 900 - 40 * i, 60ms - i * 5ms});
  run.dead_letters_by_reason = {{troupe::Error::no_such_actor, 17}, {troupe::Error::late_reply, 3}};
  run.profiles = {profile()};
  return run;
}

inline troupe::Trace trace(std::uint32_t spans, std::uint32_t threads) {
  using Kind = troupe::Trace::Span::Kind;
  troupe::Trace run;
  run.began = 1s;
  run.ended = run.began + 20ms;
  run.dropped = 5;
  run.names = {"ask",           "lease",   "Account / Deposit", "Parser<Order> / Parse", "Account / Audit",
               "Ledger / Post", "checksum"};
  run.tracks = {{"host", "main", {}}, {"bank 1", "leases", {}}};
  for (std::uint32_t i = 0; i < threads; ++i) run.tracks.push_back({"bank 1", "thread " + std::to_string(i), i % 132});
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed)
  const std::uint32_t rounds = spans / threads;
  const Duration period = Duration(20ms) / rounds;
  for (std::uint32_t round = 0; round < rounds; ++round) {
    const Duration now = run.began + round * period;
    run.spans.push_back({now, period / 2, 0, 0, 0, Kind::call, actor(0x201)});
    run.spans.push_back({now, period * 9 / 10, 1, 1, 0, Kind::lease, {}});
    run.arrows.push_back({now + 1ns, 0, static_cast<std::uint32_t>(run.spans.size())});
    for (std::uint32_t i = 0; i < threads; ++i) {
      const auto name =
          static_cast<std::uint32_t>(i % 132 == 7 ? 5 : 2 + (3 * round / rounds + (random() % 5 == 0)) % 3);
      run.spans.push_back({now + period / 10, period * (1 + random() % 7) / 10, 2 + i, name, 1, Kind::handler,
                           actor(0x201 + (std::uint64_t{i} << 32))});
    }
    run.spans.push_back({now + period / 8, period / 20, 2, 6, 0, Kind::mark, actor(0x201)});
  }
  return run;
}

/// Replaces every piece of text.
inline void rename(troupe::Snapshot& figures, troupe::Trace& events, const std::function<std::string()>& name) {
  figures.device = name();
  for (auto& pool : figures.pools) {
    pool.name = name();
    for (auto& type : pool.types) {
      type.name = name();
      for (auto& message : type.messages) message.name = name();
    }
  }
  for (auto& hot : figures.hottest) hot.type = name();
  for (auto& work : figures.profiles) {
    work.name = name();
    work.wall_seconds.source = name();
    for (auto& kernel : work.kernels) kernel.name = name();
  }
  for (auto& text : events.names) text = name();
  for (auto& track : events.tracks) {
    track.group = name();
    track.name = name();
  }
}

}  // namespace made_up
