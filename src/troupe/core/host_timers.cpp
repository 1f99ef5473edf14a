#include <troupe/core/host_timers.hpp>

#include <troupe/core/hub.hpp>
#include <troupe/core/sending.hpp>
#include <troupe/kernels/timers.hpp>

namespace troupe::detail {

void HostTimers::insert(HostTimer timer) {
  const u64 number = timer.number;
  bytes_ += cost(timer);
  by_due_.emplace(timer.due, number);
  if (timer.owner != 0) by_owner_.emplace(timer.owner, number);
  timers_.emplace(number, std::move(timer));
  earliest_ = by_due_.begin()->first;
}

HostTimer HostTimers::remove(u64 number) {
  HostTimer timer = std::move(timers_.extract(number).mapped());
  bytes_ -= cost(timer);
  by_due_.erase({timer.due, number});
  by_owner_.erase({timer.owner, number});
  earliest_ = by_due_.empty() ? kNever : by_due_.begin()->first;
  return timer;
}

Result<Timer> HostTimers::set(const Part* message, u64 delay, u64 period, Address owner) {
  const Parts parts = first_message(message);
  HostTimer timer{0, nanoseconds_of(hub_.arena.now()) + delay, period, owner.bits, {parts.begin(), parts.end()}};
  std::unique_lock lock(mutex_);
  if (bytes_ + cost(timer) > hub_.options.host_memory_limit && Header::in(*message).kind() != Kind::order) {
    return Error::out_of_memory;
  }
  const u64 number = timer.number = ++last_number_;
  const bool sooner = timer.due < earliest_;
  insert(std::move(timer));
  lock.unlock();
  if (sooner) hub_.keeper.nudge();
  return Access::make<Timer>(Token::of(Token::Kind::mail, number).bits);
}

Error HostTimers::cancel(u64 number, Address caller) {
  const std::scoped_lock lock(mutex_);
  const auto found = timers_.find(number);
  if (found == timers_.end()) return Error::too_late;
  if (found->second.owner != 0 && found->second.owner != caller.bits) return Error::not_owner;
  remove(number);
  return Error::none;
}

void HostTimers::cancel_owned(Address owner) {
  const std::scoped_lock lock(mutex_);
  for (auto next = by_owner_.lower_bound({owner.bits, 0}); next != by_owner_.end() && next->first == owner.bits;) {
    remove(next++->second);
  }
}

Clock::time_point HostTimers::tend(Clock::time_point now) {
  constexpr int kMostInARound = 256;
  const u64 time = nanoseconds_of(now - hub_.arena.when(Duration::zero()));
  for (int sent = 0; sent < kMostInARound && earliest_ <= time; ++sent) {
    // The mutex stays held, so that nothing is sent after a `cancel` that succeeded.
    const std::scoped_lock lock(mutex_);
    if (earliest_ > time) break;
    HostTimer timer = remove(by_due_.begin()->second);
    if (Header::in(timer.message[0]).kind() == Kind::order) {
      hub_.host_actors.deliver(timer.message);
    } else {
      send_or_queue(hub_, timer.message.data());
    }
    if (timer.period == 0) continue;
    timer.due = next_beat(timer.due, timer.period, time);
    insert(std::move(timer));
  }
  const u64 next = earliest_;
  return next == kNever ? Clock::time_point::max() : hub_.arena.when(Duration(next));
}

std::unique_lock<std::mutex> HostTimers::save(std::vector<HostTimer>& timers, u64& last_number) {
  std::unique_lock lock(mutex_);
  for (const auto& [number, timer] : timers_) timers.push_back(timer);
  last_number = last_number_;
  return lock;
}

void HostTimers::restore(const std::vector<HostTimer>& timers, u64 last_number) {
  const std::scoped_lock lock(mutex_);
  for (const HostTimer& timer : timers) insert(timer);
  last_number_ = last_number;
}

bool HostTimers::used() {
  const std::scoped_lock lock(mutex_);
  return last_number_ != 0;
}

Result<Timer> tell_after(Hub& hub, const Part* message, Duration delay) {
  if (const Error refusal = hub.refusal(); refusal != Error::none) return refusal;
  if (hub.gate_for({message->low}) == nullptr) return Error::no_such_actor;
  return hub.timers.set(message, nanoseconds_of(delay), 0, {});
}

Result<Timer> tell_every(Hub& hub, const Part* message, Duration period, Address owner) {
  if (const Error refusal = hub.refusal(); refusal != Error::none) return refusal;
  if (period <= Duration::zero()) return Error::invalid_argument;
  if (hub.gate_for({message->low}) == nullptr) return Error::no_such_actor;
  return hub.timers.set(message, nanoseconds_of(period), nanoseconds_of(period), owner);
}

Error cancel_timer(Hub& hub, Timer timer, Address caller) {
  if (const Error failure = hub.failure(); failure != Error::none) return failure;
  Chore chore{};
  chore.op = Chore::Op::cancel;
  chore.number = Access::inner(timer);
  if (kept_on_host(chore.number)) return hub.timers.cancel(Token{chore.number}.number(), caller);
  return hub.arena.perform(chore).error;
}

Duration runtime_now(const Hub& hub) { return hub.arena.now(); }

}  // namespace troupe::detail
