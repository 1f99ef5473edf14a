#include <troupe/core/live_pool.hpp>

#include <spdlog/logger.h>

#include <algorithm>

#include <troupe/core/error.hpp>
#include <troupe/core/hub.hpp>
#include <troupe/core/log.hpp>
#include <troupe/core/patience.hpp>
#include <troupe/core/system.hpp>

namespace troupe::detail {
namespace {

constexpr Duration kHealthInterval = std::chrono::milliseconds(20);

}  // namespace

LivePool::LivePool(Hub& hub, u32 number, const PoolImage& image, PoolShare share)
    : hub_(hub), image_(image), memory_{share.blocks << hub.traits.home_shift} {
  Backend& backend = hub.arena.backend();
  engine_ = backend.load(image, share, [&hub] { hub.keeper.nudge(); });

  lease_.pool = number;
  lease_.blocks = share.blocks;
  lease_.ticks = static_cast<u32>(hub.traits.ticks_per_ms * static_cast<u64>(hub.traits.lease.count()) / 1000);
  take_memory();
  make_meters();
  lease_.link = reinterpret_cast<Link*>(backend.map(sizeof(Link)));
  inlets_.route = lease_.route;
  inlets_.to_block = engine_->deals_homes() ? PoolMemory{share.blocks}.route() : lease_.route;
  inlets_.block_shift = engine_->deals_homes() ? 0 : hub.traits.home_shift;
  for (u32 lane = 0; lane < kLanes; ++lane) inlet(lane).attach(*this, awake_, lease_.link->inward[lane]);
  for (u32 lane = 0; lane < kOutboxes; ++lane) collected[lane] = lease_.link->outward[lane].consumed = kLaneOrigin;
  inlet(kAnswerLane).is_control = inlet(kCensusLane).is_control = true;
  hub.arena.perform(memory_.chore(Chore::Op::open_pool, number));
}

void LivePool::take_memory() {
  const Chore chore = hub_.arena.perform(memory_.chore(Chore::Op::reserve_pool, number()));
  if (chore.error != Error::none) {
    fail(chore.error, fmt::format("pool {} needs {} bytes for its inboxes, and {} more kept free for messages", name(),
                                  memory_.bytes(), u64{memory_.inbox_count() + kMailPages} * kPageBytes));
  }
  move_to({memory_.homes, chore.extent.buffer.granule});
  PoolState positions{};
  std::ranges::fill(positions.inward, kLaneOrigin);
  std::ranges::fill(positions.outward, kLaneOrigin);
  const std::vector<Inbox> inboxes = memory_.empty_inboxes(number(), positions);
  hub_.arena.backend().zero(memory_.start(), memory_.state() - memory_.start());
  hub_.arena.backend().upload(memory_.state(), std::as_bytes(std::span(&positions, 1)));
  hub_.arena.backend().upload(memory_.inboxes(), std::as_bytes(std::span(inboxes)));
}

void LivePool::make_meters() {
  PoolGauges::Directory directory{};
  u32 kinds = 0;
  const std::vector<TypeInfo> all = types();
  for (u32 type = 0; type < kMaxTypes; ++type) {
    if (type < all.size()) kinds += static_cast<u32>(all[type].message_spellings.size());
    directory.first_kinds[type + 1] = static_cast<std::uint16_t>(kinds);
  }
  constexpr u32 kLine = 128;
  const auto row = round_up<u32>(kinds, kLine / sizeof(KindCount));
  const u64 counts = round_up(sizeof(PoolMeters) + kinds * sizeof(KindMeter), kLine);
  std::byte* memory = hub_.arena.backend().set_apart(counts + u64{blocks()} * row * sizeof(KindCount));
  lease_.meters = {reinterpret_cast<PoolMeters*>(memory), reinterpret_cast<KindCount*>(memory + counts), row};
  directory.meters = lease_.meters;
  directory.blocks = blocks();
  hub_.arena.backend().upload(
      hub_.arena.plan().gauges + number() * sizeof(PoolGauges) + offsetof(PoolGauges, directory),
      std::as_bytes(std::span(&directory, 1)));
}

void LivePool::make_trace_ring() {
  // Its one caller at a time is the one writer, so the memory can be had without holding up the keeper.
  if (trace_ring_.is_made()) return;
  std::byte* memory = hub_.arena.backend().map(TraceRoom::kRingEvents * sizeof(Event));
  const std::scoped_lock lock(mutex_);
  trace_ring_.make(memory);
}

void LivePool::note_lease_end() {
  trace_ring_.settle(load(&lease_.link->traced));
  if (outside_range_) outside_ranges.load()->end(*outside_range_);
  outside_range_.reset();
}

void LivePool::drain_trace(u64 most_events) {
  const std::scoped_lock lock(mutex_);
  if (lease_has_ended()) note_lease_end();
  trace_ring_.drain(hub_.tracer, number(), most_events);
}

void LivePool::move_to(const PoolMemory& memory) {
  const std::scoped_lock lock(mutex_);
  memory_.granule = memory.granule;
  lease_.world = hub_.arena.world();
  lease_.state = lease_.world.at<PoolState>(memory.state());
  lease_.inboxes = lease_.world.at<Inbox>(memory.inboxes());
  lease_.route = memory.route();
}

std::vector<TypeInfo> LivePool::types() const { return image_.describe(); }

bool LivePool::lease_has_ended() const { return load(&lease_.link->report) / 2 == launched_.load(); }

bool LivePool::drained(u32 first_lane, u32 lanes) const {
  return std::ranges::all_of(std::span(inlets_.lanes).subspan(first_lane, lanes), &Inlet::drained);
}

void LivePool::launch() {
  if (hub_.failure() != Error::none) {
    awake_ = false;
    return;
  }
  if (frozen_) {
    awake_ = stirred_ = true;  // The keeper finds that the lease has ended, and tries again.
    return;
  }
  // A closed port is polled until its lanes are empty.
  for (u32 closed = lease_.ports & ~open_ports_; closed != 0; closed &= closed - 1) {
    const u32 port = first_bit(closed);
    if (drained(kFirstPortLane + port * kLanesPerPort, kLanesPerPort)) lease_.ports &= ~(1U << port);
  }
  lease_.reports_dead_letters = hub_.dead_letters.publishes();
  lease_.world.traces = hub_.tracer.on() && trace_ring_.is_made();
  if (lease_.world.traces) lease_.trace = trace_ring_.lend(hub_.tracer);
  if (const OutsideRanges* ranges = outside_ranges.load()) outside_range_ = ranges->start(name());
  launched_at_ = Clock::now();
  lease_.number = ++launched_;  // First, or the keeper could take the last lease's report for this one's.
  awake_ = true;
  try {
    engine_->launch(lease_);
  } catch (const Exception& error) {
    --launched_;
    awake_ = false;
    hub_.report_loss(error.what());
  }
}

void LivePool::wake() {
  {
    const std::scoped_lock lock(mutex_);
    if (awake()) return;
    ++wakes_;
    launch();
    last_busy_ = Clock::now();
  }
  hub_.keeper.nudge();
}

void LivePool::stir() {
  {
    const std::scoped_lock lock(mutex_);
    stirred_ = true;
  }
  wake();
}

u32 LivePool::open_port() {
  const std::scoped_lock lock(mutex_);
  if (open_ports_ == low_bits(kMaxPorts)) {
    fail(Error::limit_reached, fmt::format("pool {} already has {} open ports", name(), kMaxPorts));
  }
  const u32 port = first_bit(~open_ports_);
  open_ports_ |= 1U << port;
  lease_.ports |= 1U << port;
  return port;
}

void LivePool::close_port(u32 port) {
  const std::scoped_lock lock(mutex_);
  open_ports_ &= ~(1U << port);
}

Clock::time_point LivePool::tend(Clock::time_point now) {
  // A ring that this store wipes out came before the stir, which covers it.
  if (u32* bell = &hub_.arena.world().commons->bells[number()]; load(bell) != 0) {
    store(bell, 0);
    stir();
  }
  if (awake()) renew_or_park(now);
  // A whole ring would take milliseconds, for which no lease would be renewed.
  if (hub_.tracer.on()) drain_trace(512);
  return awake() ? Clock::time_point::max() : watch_parked(now);
}

/// A port's claim that the parking missed shows at the first look, at once. The later ones, ever rarer, are there
/// because the language sets no bound on how long a store may stay unseen.
Clock::time_point LivePool::watch_parked(Clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  if (awake()) return Clock::time_point::max();
  if (alarm_ <= now || (lease_.ports != 0 && !drained(kFirstPortLane, kLanes - kFirstPortLane))) {
    ++wakes_;
    launch();
  }
  return open_ports_ == 0 ? alarm_ : std::min(alarm_, now + std::max<Duration>(now - parked_at_, kSpinTime));
}

Health LivePool::health(Clock::time_point limit) const {
  if (lease_has_ended() || launched_at_.load() >= limit) return {};
  using Words = std::remove_cvref_t<decltype(link().suspects[0])>;
  Address actor;
  for (const auto word : {&Words::actor, &Words::on_block, &Words::on_grid}) {
    for (const Words& words : link().suspects) actor.bits = actor.bits != 0 ? actor.bits : load(&(words.*word));
  }
  if (actor.bits != 0) {
    return {Health::State::stalled,
            fmt::format("a handler of {} in the pool {} has not returned", types().at(actor.type()).spelling, name()),
            Access::make<AnyRef>(actor)};
  }
  return {Health::State::stalled,
          fmt::format("the pool {} has not finished its lease; other work may be holding the device", name()),
          {}};
}

void LivePool::check_health(Clock::time_point now) {
  if (const std::string fault = engine_->fault(); !fault.empty()) hub_.report_loss(fault);
  if (reported_lease_ == launched_) return;
  if (const Health found = health(watchdog_limit(hub_.options, now)); found.state != Health::State::healthy) {
    reported_lease_ = launched_;
    logger()->error("watchdog: {}", found.reason);
  }
}

void LivePool::renew_or_park(Clock::time_point now) {
  if (!lease_has_ended()) {
    if (now < next_health_check_) return;
    next_health_check_ = now + kHealthInterval;
    check_health(now);
    return;
  }
  next_health_check_ = now + kHealthInterval;
  const std::scoped_lock lock(mutex_);
  if (!awake()) return;
  note_lease_end();
  const bool busy = std::exchange(stirred_, false) || load(&lease_.link->report) % 2 != 0;
  if (busy) last_busy_ = now;
  // Counting from the launch wakes the pool a lease early, and needs no agreement between the two clocks.
  const u64 until_alarm = load(&lease_.link->until_alarm);
  alarm_ = until_alarm == kNever ? Clock::time_point::max() : launched_at_.load() + Duration(until_alarm);
  if (!busy && now - last_busy_ >= hub_.options.park_after && now < alarm_) {
    awake_ = false;  // Before the look at the lanes: see `Inlet::keep_awake`.
    if (std::ranges::any_of(std::span(inlets_.lanes).first(kSharedLanes), &Inlet::biased)) fence_all_threads();
    parked_at_ = now;
  }
  if (awake() || !drained(0, kLanes)) launch();
}

void LivePool::freeze() {
  const std::scoped_lock lock(mutex_);
  frozen_ = true;
}

void LivePool::thaw() {
  const std::scoped_lock lock(mutex_);
  frozen_ = false;
}

bool LivePool::await_lease(Clock::time_point deadline) {
  for (Patience waiting(time_until(deadline)); !lease_has_ended() && engine_->fault().empty();) {
    if (!waiting.wait()) return false;
  }
  return true;
}

bool LivePool::await_this_lease(Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  const u64 number = launched_.load();
  lock.unlock();
  for (Patience waiting(time_until(deadline)); load(&lease_.link->report) / 2 < number;) {
    if (hub_.failure() != Error::none || !waiting.wait()) return false;
  }
  return true;
}

bool LivePool::halt(Clock::time_point deadline) {
  const std::scoped_lock lock(mutex_);
  if (!await_lease(deadline)) return false;
  awake_ = false;
  return true;
}

bool LivePool::has_leftovers() const { return !drained(0, kLanes) || load(&lease_.link->report) % 2 != 0; }

}  // namespace troupe::detail
