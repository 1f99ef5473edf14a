#include <troupe/core/keeper.hpp>

#include <troupe/core/hub.hpp>
#include <troupe/core/in_handler.hpp>
#include <troupe/core/patience.hpp>

namespace troupe::detail {
namespace {

constexpr Duration kNap = std::chrono::microseconds(50);
/// The most that one round takes from one lane, so that a flood does not delay the renewal of leases.
constexpr u32 kCollectParts = 1024;

}  // namespace

void Keeper::start() {
  parts_.resize(kCollectParts);
  thread_ = std::thread([this] { run(); });
}

void Keeper::stop() {
  stopping_ = true;
  nudge();
  if (thread_.joinable()) thread_.join();
}

void Keeper::nudge() {
  if (nudged_.exchange(true)) return;
  // Passing through the mutex keeps the notification from falling between the keeper's check and its sleep.
  mutex_.lock();
  mutex_.unlock();
  wakeup_.notify_one();
}

void Keeper::sleep_until(Clock::time_point time) {
  std::unique_lock lock(mutex_);
  wakeup_.wait_until(lock, std::min(time, Clock::now() + std::chrono::hours(1)), [&] { return nudged_.load(); });
  nudged_.exchange(false);  // An exchange, to acquire from a nudge that found it already set.
}

std::unique_lock<std::mutex> Keeper::pause() {
  const std::scoped_lock lock(turnstile_);
  return std::unique_lock(round_mutex_);
}

void Keeper::run() {
  in_handler = true;  // What it sends must never wait.
  Clock::time_point last_moved;
  while (!stopping_) {
    const Clock::time_point now = Clock::now();
    if (const Error failure = hub_.failure(); failure != Error::none) {
      hub_.calls.close(failure);
      sleep_until(Clock::time_point::max());
      continue;
    }
    Round round;
    try {
      const auto own_turn = pause();
      round = go_round(Clock::now());
    } catch (const std::exception& error) {
      hub_.report_loss(error.what());
      continue;
    }
    if (round.moved) {
      last_moved = now;
    } else if (!round.awake && !round.waiting) {
      sleep_until(round.deadline);
    } else if (round.awake && !hub_.traits.shares_host_cores) {
      // A GPU cannot wake this thread, and every microsecond between two leases is one that asks wait.
      for (int i = 0; i < 8; ++i) relax_core();
    } else if (now - last_moved < kSpinTime) {
      std::this_thread::yield();
    } else {
      sleep_until(now + kNap);
    }
  }
}

/// The keeper sleeps only after a round in which every pool was already parked when its turn came, so that round saw
/// all that they wrote.
Keeper::Round Keeper::go_round(Clock::time_point now) {
  Round round;
  for (LivePool* pool : hub_.pools()) round.awake = round.awake || pool->awake();
  for (LivePool* pool : hub_.pools()) {
    round.deadline = std::min(round.deadline, pool->tend(now));
    round.awake = round.awake || pool->awake();
    for (u32 outbox = 0; outbox < kOutboxes; ++outbox) collect(*pool, outbox, round);
  }
  round.deadline = std::min({round.deadline, hub_.timers.tend(now), hub_.dead_letters.tend(now), hub_.calls.tend(now)});
  round.waiting = hub_.backlog.flush() || round.waiting;
  return round;
}

void Keeper::take_answers(Parts messages) {
  each_message(messages, [&](const Part* message) {
    if (Header::in(*message).kind() == Kind::answer) {
      hub_.calls.answer(Token{message->low}.number(), outcome_in(message));
    } else {
      hub_.host_actors.deliver(first_message(message));
    }
  });
}

void Keeper::collect(LivePool& pool, u32 outbox, Round& round) {
  Lane& lane = pool.link().outward[outbox];
  const u64 position = pool.collected[outbox].load(std::memory_order_relaxed);
  std::size_t whole = 0;
  for (std::size_t ready = 0, end = 0; ready < parts_.size();) {
    const u64 part = 2 * position + ready;
    if (!load_part_if(lane.at(part), parts_[ready], [&](u64 high) { return stamp_in(high) == Lane::stamp(part); }))
      break;
    if (ready == whole) end = whole + first_message(&parts_[whole]).size();
    if (++ready == end) whole = end;
  }
  if (whole == 0) return;

  const Parts messages(parts_.data(), whole);
  if (outbox == kAnswerOutbox) {
    take_answers(messages);
  } else if (!hub_.host_actors.put(collator_.by_receiver(messages))) {
    round.waiting = true;
    return;
  }
  // After the messages have their next holder, so that a test for quiet finds them in one place or the other.
  pool.collected[outbox] = position + whole / 2;
  store(&lane.consumed, position + whole / 2);  // Pairs with the courier's check for room.
  round.moved = true;
}

}  // namespace troupe::detail
