#include <troupe/core/open_calls.hpp>

#include <utility>

#include <troupe/core/actor_call.hpp>

namespace troupe::detail {

void OpenCalls::insert(const std::shared_ptr<Call>& call, u64 number, Clock::time_point deadline) {
  call->number = number;
  entries_.emplace(number, Entry{call, deadlines_.emplace(deadline, number)});
  if ((number & kMonitorBit) != 0) monitors_.emplace(call->asker()->actor.bits, number);
  if (deadline < earliest_.load()) earliest_ = deadline;
}

bool OpenCalls::open(const std::shared_ptr<Call>& call, Clock::time_point deadline, std::optional<u32> cell) {
  std::unique_lock lock(mutex_);
  if (const Error cause = closed_; cause != Error::none) {
    lock.unlock();
    call->finish({cause});
    return false;
  }
  const u64 number = ++last_number_ | (call->asker() != nullptr && call->asker()->watches != 0 ? kMonitorBit : 0);
  const bool sooner = deadline < earliest_.load();
  insert(call, number, deadline);
  if (cell) {
    arrivals_.push_back({*cell, number});
    has_arrivals_ = true;
  }
  return sooner || cell;
}

std::shared_ptr<Call> OpenCalls::remove(u64 number) {
  const std::scoped_lock lock(mutex_);
  auto node = entries_.extract(number);
  if (!node) return nullptr;
  deadlines_.erase(node.mapped().deadline);
  if ((number & kMonitorBit) != 0) monitors_.erase({node.mapped().call->asker()->actor.bits, number});
  return std::move(node.mapped().call);
}

Error OpenCalls::answer(u64 number, const Outcome& outcome) {
  const std::shared_ptr<Call> call = remove(number);
  if ((call && call->finish(outcome)) || (number & kMonitorBit) != 0) return Error::none;
  return dead_letters_.count(Error::late_reply, {});
}

std::shared_ptr<Call> OpenCalls::withdraw(u64 number) {
  const std::shared_ptr<Call> call = remove(number);
  return call && call->settle([] { return true; }) ? call : nullptr;
}

std::vector<u64> OpenCalls::monitors_of(Address watcher) {
  const std::scoped_lock lock(mutex_);
  std::vector<u64> numbers;
  for (auto next = monitors_.lower_bound({watcher.bits, 0}); next != monitors_.end() && next->first == watcher.bits;) {
    numbers.push_back(next++->second);
  }
  return numbers;
}

std::vector<SavedCall> OpenCalls::save(u64& last_number) {
  const std::scoped_lock lock(mutex_);
  last_number = last_number_;
  std::vector<SavedCall> calls;
  for (const auto& [deadline, number] : deadlines_) {
    const u64 remaining = deadline == Clock::time_point::max() ? kNever : nanoseconds_of(time_until(deadline));
    if (const Asker* asker = entries_.at(number).call->asker()) calls.push_back({number, remaining, *asker});
  }
  return calls;
}

void OpenCalls::restore(Hub& hub, const std::vector<SavedCall>& calls, u64 last_number) {
  const std::scoped_lock lock(mutex_);
  last_number_ = std::max(last_number_, last_number);
  for (const SavedCall& call : calls) {
    insert(std::make_shared<ActorCall>(hub, call.asker), call.number,
           deadline_after(call.remaining == kNever ? Duration::max() : Duration(call.remaining)));
  }
}

bool OpenCalls::is_open(u64 number) {
  const std::scoped_lock lock(mutex_);
  return entries_.contains(number);
}

Clock::time_point OpenCalls::tend(Clock::time_point now) {
  if (has_arrivals_) {
    const std::scoped_lock lock(mutex_);
    watches_.insert(watches_.end(), arrivals_.begin(), arrivals_.end());
    arrivals_.clear();
    has_arrivals_ = false;
  }
  Outcome outcome;
  std::erase_if(watches_, [&](const Watch& watch) {
    if (!cells_.collect(watch.cell, outcome)) return false;
    cells_.give(watch.cell);
    answer(watch.number, std::exchange(outcome, {}));
    return true;
  });
  while (earliest_.load() <= now) {
    std::unique_lock lock(mutex_);
    earliest_ = deadlines_.empty() ? Clock::time_point::max() : deadlines_.begin()->first;
    if (earliest_.load() > now) break;
    const u64 number = deadlines_.begin()->second;
    lock.unlock();
    if (const std::shared_ptr<Call> call = remove(number)) call->finish({Error::timed_out});
  }
  return earliest_;
}

void OpenCalls::close(Error cause) {
  std::unique_lock lock(mutex_);
  if (closed_ == Error::none) closed_ = cause;
  const auto entries = std::exchange(entries_, {});
  deadlines_.clear();
  monitors_.clear();
  lock.unlock();
  for (const auto& [number, entry] : entries) {
    if (entry.call->asker() == nullptr || cause != Error::shut_down) entry.call->finish({cause});
  }
}

}  // namespace troupe::detail
