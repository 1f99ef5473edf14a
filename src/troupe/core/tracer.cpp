#include <troupe/core/tracer.hpp>

#include <utility>

#include <troupe/core/hub.hpp>

namespace troupe::detail {

void Tracer::start(std::size_t max_events, Duration ahead) {
  const std::scoped_lock lock(mutex_);
  recording_ = {};
  room_ = max_events;
  ahead_ = ahead;
  on_ = true;
}

Recording Tracer::take() {
  const std::scoped_lock lock(mutex_);
  room_ = 0;
  return std::exchange(recording_, {});
}

u64 Tracer::now() const { return static_cast<u64>(arena_.now().count()); }

void Tracer::add(u32 pool, std::span<const Event> events, u64 dropped) {
  const std::scoped_lock lock(mutex_);
  const auto kept = events.first(std::min(events.size(), room()));
  recording_.events[pool].insert(recording_.events[pool].end(), kept.begin(), kept.end());
  recording_.dropped += dropped + events.size() - kept.size();
  room_.store(room() - kept.size(), std::memory_order_relaxed);
}

void Tracer::add_own(const Event& begun, std::string_view name) {
  static std::atomic<std::uint16_t> threads{0};
  thread_local const std::uint16_t own = threads++;
  Event event = begun;
  event.thread = own;
  event.length = static_cast<u32>(std::clamp<std::int64_t>(static_cast<std::int64_t>(now() - event.began), 0, ~0U));
  name.copy(event.name, Event::kNameBytes);
  add(kHostPool, {&event, 1});
}

Tracer& tracer_of(Hub& hub) { return hub.tracer; }

TraceRoom TraceRing::lend(const Tracer& tracer) {
  lent_ = static_cast<u32>(std::min<u64>(TraceRoom::kRingEvents - (written_ - read_), tracer.room()));
  return {ring_, static_cast<u32>(written_ % TraceRoom::kRingEvents), *lent_};
}

void TraceRing::settle(u32 traced) {
  if (!lent_) return;
  const u32 kept = std::min(traced, *lent_);
  lent_.reset();
  written_ += kept;
  dropped_ += traced - kept;
}

void TraceRing::drain(Tracer& tracer, u32 pool, u64 most_events) {
  for (const u64 end = std::min(written_, read_ + most_events); read_ != end || dropped_ != 0;) {
    const u64 first = read_ % TraceRoom::kRingEvents;
    const u64 count = std::min(end - read_, TraceRoom::kRingEvents - first);
    tracer.add(pool, {ring_ + first, count}, std::exchange(dropped_, 0));
    read_ += count;
  }
}

}  // namespace troupe::detail
