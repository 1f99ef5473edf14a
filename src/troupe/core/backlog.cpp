#include <troupe/core/backlog.hpp>

#include <troupe/core/open_calls.hpp>

namespace troupe::detail {

bool Backlog::push(Gate& gate, Parts message, std::shared_ptr<Call> call, bool forced) {
  const std::scoped_lock lock(mutex_);
  if (bytes_ + cost(message) > byte_limit_ && !forced) return false;
  queues_[&gate].push_back({{message.begin(), message.end()}, std::move(call)});
  bytes_ += cost(message);
  gate.backed_up = true;
  return true;
}

bool Backlog::release(Gate& gate, const Waiting& waiting) {
  if (!waiting.call) return gate.put(waiting.parts);
  if (!waiting.call->settle([&] { return gate.put(waiting.parts); })) return waiting.call->done();
  calls_.forget(*waiting.call);
  waiting.call->complete({});
  return true;
}

bool Backlog::flush() {
  if (empty()) return false;
  for (std::unique_lock lock(mutex_); auto& [gate, queue] : queues_) {
    if (queue.empty()) continue;
    // The mutex is free during a put, which may itself send an answer. Pushes move neither queues nor their fronts.
    for (int budget = 1024; budget != 0 && !queue.empty(); --budget) {
      const Waiting& waiting = queue.front();
      lock.unlock();
      const bool gone = release(*gate, waiting);
      lock.lock();
      if (!gone) break;
      bytes_ -= cost(waiting.parts);
      queue.pop_front();
    }
    if (queue.empty()) gate->backed_up = false;
  }
  return !empty();
}

std::unique_lock<std::mutex> Backlog::save(std::vector<Part>& messages) {
  std::unique_lock lock(mutex_);
  for (const auto& [gate, queue] : queues_) {
    for (const Waiting& waiting : queue) {
      if (!waiting.call) append(messages, waiting.parts);
    }
  }
  return lock;
}

}  // namespace troupe::detail
