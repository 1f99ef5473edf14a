// The host finds its own queues empty, has the device take a census, and finds its queues empty and unchanged again.
#include <troupe/core/quiet.hpp>

#include <troupe/core/hub.hpp>
#include <troupe/core/in_handler.hpp>
#include <troupe/core/patience.hpp>
#include <troupe/kernels/census.hpp>

namespace troupe::detail {
namespace {

struct HostReading {
  u32 pools = 0;
  u64 sent = 0;
  u32 collected = 0;
  bool operator==(const HostReading&) const = default;
};

/// Nothing if a queue on the host is in use.
std::optional<HostReading> read_host(Hub& hub, LivePool* only) {
  HostReading reading;
  for (LivePool* pool : only != nullptr ? std::span<LivePool* const>(&only, 1) : hub.pools()) {
    reading.pools |= 1U << pool->number();
    for (u32 lane = 0; lane < kLanes; ++lane) {
      const Inlet& inlet = pool->inlet(lane);
      const u64 sent = inlet.sent();
      if (lane == kCensusLane || (sent == kLaneOrigin && !inlet.backed_up)) continue;
      if (inlet.backed_up || inlet.consumed() != sent) return std::nullopt;
      reading.sent += sent;
    }
    for (const std::atomic<u64>& collected : pool->collected) reading.collected += static_cast<u32>(collected.load());
  }
  if (only != nullptr) return HostReading{reading.pools, reading.sent, 0};
  reading.sent += hub.host_actors.posted();
  if (!hub.backlog.empty() || !hub.host_actors.idle()) return std::nullopt;
  return reading;
}

/// Returns `full` while the pools are at work.
Error check_pools(Hub& hub, LivePool* only, const HostReading& reading, Duration timeout) {
  if (reading.pools == 0) return Error::none;
  LivePool& counter = only != nullptr ? *only : *hub.any_pool();
  auto letter = pack<Kind::ask>(0, 0, reading.pools);
  Outcome outcome;
  ask_through(hub, counter.inlet(kCensusLane), letter.parts, ReplyBy::cell, timeout, outcome);
  if (outcome.error != Error::none) return outcome.error;
  const auto census = from_words<Census>(outcome.words.data());
  return census.quiet != 0 && (only != nullptr || census.slots_to_host == reading.collected) ? Error::none
                                                                                             : Error::full;
}

}  // namespace

Error wait_quiet(Hub& hub, LivePool* pool, Timeout timeout) {
  if (in_handler) return Error::would_deadlock;
  for (Patience patience(timeout.value_or(hub.options.timeout)); hub.failure() == Error::none;) {
    if (const std::optional<HostReading> before = read_host(hub, pool)) {
      const Error error = check_pools(hub, pool, *before, patience.remaining());
      if (error == Error::none && read_host(hub, pool) == before) return Error::none;
      if (error != Error::none && error != Error::full) return error;
      if (!patience.wait_after_round_trip()) return Error::timed_out;
    } else if (!patience.wait()) {
      return Error::timed_out;
    }
  }
  return hub.failure();
}

}  // namespace troupe::detail
