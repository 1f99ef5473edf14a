#include <troupe/core/open_calls.hpp>

#include <utility>

namespace troupe::detail {

bool OpenCalls::open(const std::shared_ptr<Call>& call, Clock::time_point deadline, std::optional<u32> cell) {
  std::unique_lock lock(mutex_);
  if (const Error cause = closed_; cause != Error::none) {
    lock.unlock();
    call->finish({cause});
    return false;
  }
  const u64 number = ++last_number_;
  call->number = number;
  entries_.emplace(number, Entry{call, deadlines_.emplace(deadline, number)});
  if (cell) {
    arrivals_.push_back({*cell, number});
    has_arrivals_ = true;
  }
  const bool sooner = deadline < earliest_.load();
  if (sooner) earliest_ = deadline;
  return sooner || cell;
}

std::shared_ptr<Call> OpenCalls::remove(u64 number) {
  const std::scoped_lock lock(mutex_);
  auto node = entries_.extract(number);
  if (!node) return nullptr;
  deadlines_.erase(node.mapped().deadline);
  return std::move(node.mapped().call);
}

Error OpenCalls::answer(u64 number, const Outcome& outcome) {
  const std::shared_ptr<Call> call = remove(number);
  return call && call->finish(outcome) ? Error::none : dead_letters_.count(Error::late_reply);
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
  lock.unlock();
  for (const auto& [number, entry] : entries) entry.call->finish({cause});
}

}  // namespace troupe::detail
