#include <troupe/core/live_pool.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include <troupe/core/error.hpp>
#include <troupe/core/hub.hpp>
#include <troupe/core/patience.hpp>

namespace troupe::detail {
namespace {

constexpr Duration kHealthInterval = std::chrono::milliseconds(20);

}  // namespace

LivePool::LivePool(Hub& hub, u32 number, const PoolImage& image, u32 blocks) : hub_(hub), name_(image.name) {
  Backend& backend = hub.arena.backend();
  engine_ = backend.load(image, blocks, [&hub] { hub.keeper.nudge(); });
  lease_.world = hub.arena.world();
  lease_.pool = number;
  lease_.blocks = blocks;
  lease_.ticks = static_cast<u32>(hub.traits.ticks_per_ms * static_cast<u64>(hub.traits.lease.count()) / 1000);
  take_memory(blocks << hub.traits.home_shift);
  lease_.link = reinterpret_cast<Link*>(backend.map(sizeof(Link)));
  inlets_.route = lease_.route;
  inlets_.home_shift = hub.traits.home_shift;
  for (u32 lane = 0; lane < kLanes; ++lane) inlet(lane).attach(*this, awake_, lease_.link->inward[lane]);
  for (u32 lane = 0; lane < kOutboxes; ++lane) collected[lane] = lease_.link->outward[lane].consumed = kLaneOrigin;

  Chore chore{};
  chore.op = Chore::Op::open_pool;
  chore.brood.pool = number;
  chore.route = lease_.route;
  hub.arena.perform(chore);
}

/// One block holds a page for each inbox, the pool's state, and the inboxes.
void LivePool::take_memory(u32 homes) {
  const u32 count = homes + kOutboxes;
  Chore chore{};
  chore.op = Chore::Op::reserve_pool;
  chore.route.homes = homes;
  chore.extent.bytes = u64{count} * (kPageBytes + sizeof(Inbox)) + sizeof(PoolState);
  chore = hub_.arena.perform(chore);
  if (chore.error != Error::none) {
    fail(chore.error, fmt::format("pool {} needs {} bytes for its inboxes, and {} more kept free for messages", name_,
                                  chore.extent.bytes, u64{count + kMailPages} * kPageBytes));
  }
  const u64 start = u64{chore.extent.buffer.granule} * kGranuleBytes;
  const u64 state = start + u64{count} * kPageBytes;
  const u64 first_inbox = state + sizeof(PoolState);

  std::vector<Inbox> inboxes(count);
  for (auto page = static_cast<u32>(start / kPageBytes); Inbox& inbox : inboxes) {
    inbox.own_page = page++;
    inbox.done = inbox.front.position = inbox.rear.position = inbox.own_page * kPageSlots;
    inbox.tail = tail_at(inbox.front.position);
  }
  PoolState positions{};
  std::ranges::fill(positions.inward, kLaneOrigin);
  std::ranges::fill(positions.outward, kLaneOrigin);
  for (Inbox& outbox : std::span(inboxes).last(kOutboxes)) outbox.done |= kLaneOrigin << 32;
  hub_.arena.backend().zero(start, state - start);
  hub_.arena.backend().upload(state, std::as_bytes(std::span(&positions, 1)));
  hub_.arena.backend().upload(first_inbox, std::as_bytes(std::span(inboxes)));
  lease_.state = lease_.world.at<PoolState>(state);
  lease_.inboxes = lease_.world.at<Inbox>(first_inbox);
  lease_.route = {~u64{0} / homes + 1, static_cast<u32>(first_inbox / kGranuleBytes), homes};
}

bool LivePool::lease_has_ended() const { return load(&lease_.link->report) / 2 == launched_.load(); }

bool LivePool::drained(u32 first_lane, u32 lanes) const {
  return std::ranges::all_of(std::span(inlets_.lanes).subspan(first_lane, lanes), &Inlet::drained);
}

void LivePool::launch() {
  if (hub_.failure() != Error::none) {
    awake_ = false;
    return;
  }
  // A closed port is polled until its lanes are empty.
  for (u32 closed = lease_.ports & ~open_ports_; closed != 0; closed &= closed - 1) {
    const u32 port = first_bit(closed);
    if (drained(kFirstPortLane + port * kLanesPerPort, kLanesPerPort)) lease_.ports &= ~(1U << port);
  }
  lease_.number = ++launched_;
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
    fail(Error::limit_reached, fmt::format("pool {} already has {} open ports", name_, kMaxPorts));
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
  if (u32* bell = &lease_.world.commons->bells[number()]; load(bell) != 0) {
    store(bell, 0);
    stir();
  }
  if (awake()) renew_or_park(now);
  return awake() ? Clock::time_point::max() : watch_ports(now);
}

/// A port's claim that the parking missed shows at the first look, at once. The later ones, ever rarer, are there
/// because the language sets no bound on how long a store may stay unseen.
Clock::time_point LivePool::watch_ports(Clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  if (awake() || lease_.ports == 0) return Clock::time_point::max();
  if (!drained(kFirstPortLane, kLanes - kFirstPortLane)) launch();
  if (open_ports_ == 0) return Clock::time_point::max();
  return now + std::max<Duration>(now - parked_at_, kSpinTime);
}

void LivePool::renew_or_park(Clock::time_point now) {
  if (!lease_has_ended()) {
    if (now < next_health_check_) return;
    next_health_check_ = now + kHealthInterval;
    if (const std::string fault = engine_->fault(); !fault.empty()) hub_.report_loss(fault);
    return;
  }
  next_health_check_ = now + kHealthInterval;
  const std::scoped_lock lock(mutex_);
  if (!awake()) return;
  const bool busy = std::exchange(stirred_, false) || load(&lease_.link->report) % 2 != 0;
  if (busy) last_busy_ = now;
  if (!busy && now - last_busy_ >= hub_.options.park_after) {
    awake_ = false;  // Before the look at the lanes: see `Inlet::keep_awake`.
    if (std::ranges::any_of(std::span(inlets_.lanes).first(kSharedLanes), &Inlet::biased)) fence_all_threads();
    parked_at_ = now;
    if (drained(0, kLanes)) return;
  }
  launch();
}

bool LivePool::halt(Duration patience) {
  const std::scoped_lock lock(mutex_);
  for (Patience waiting(patience); !lease_has_ended() && engine_->fault().empty();) {
    if (!waiting.wait()) return false;
  }
  awake_ = false;
  return true;
}

bool LivePool::has_leftovers() const { return !drained(0, kLanes) || load(&lease_.link->report) % 2 != 0; }

}  // namespace troupe::detail
