#include <troupe/core/dead_letters.hpp>

#include <troupe/core/hub.hpp>

namespace troupe::detail {

Error DeadLetterOffice::count(Error reason, Address target) {
  targets_[static_cast<u32>(reason)].store(target.bits, std::memory_order_relaxed);
  counts_[static_cast<u32>(reason)].fetch_add(1, std::memory_order_release);  // Pairs with the load in `tend`.
  if (target.bits != 0) by_type_[target.pool()][target.type()].fetch_add(1, std::memory_order_relaxed);
  if (publishes()) hub_.keeper.nudge();
  return reason;
}

std::map<Error, u64> DeadLetterOffice::by_reason(const Tally& pools) const {
  std::map<Error, u64> counts;
  for (u32 reason = 0; reason < kErrorRoom; ++reason) {
    if (const u64 count = pools.dead[reason] + (*this)[reason]) counts[static_cast<Error>(reason)] = count;
  }
  return counts;
}

u64 DeadLetterOffice::open_topic() {
  const std::scoped_lock lock(opening_);
  if (publishes()) return topic_;
  const u64 topic = hub_.topics.open(kDeadLetterTopic, kind_of(Topic<DeadLetters>{}));
  std::ranges::copy(hub_.arena.tally().dead, published_from_pools_.begin());
  for (u32 reason = 0; reason < kErrorRoom; ++reason) published_from_host_[reason] = (*this)[reason];
  topic_ = topic;
  // A lease that is under way was not told to report.
  for (LivePool* pool : hub_.pools()) {
    if (pool->awake()) pool->stir();
  }
  return topic;
}

Clock::time_point DeadLetterOffice::tend(Clock::time_point now) {
  if (!publishes()) return Clock::time_point::max();
  if (now < next_look_) return next_look_;
  next_look_ = now + std::chrono::milliseconds(1);
  for (u32 reason = 0; reason < kErrorRoom; ++reason) {
    const auto publish_growth = [&](u64& published, u64 count, auto read_target) {
      if (count <= published) return;
      const DeadLetters report{count - std::exchange(published, count), Access::make<AnyRef>(Address{read_target()}),
                               static_cast<Error>(reason)};
      hub_.topics.publish(pack<Kind::ask>(0, 0, report, {topic_}).parts);
    };
    publish_growth(published_from_host_[reason], counts_[reason].load(), [&] { return targets_[reason].load(); });
    for (LivePool* pool : hub_.pools()) {
      const DeadCount& dead = pool->link().dead[reason];
      publish_growth(published_from_pools_[reason], load(&dead.count), [&] { return load(&dead.target); });
    }
  }
  return Clock::time_point::max();
}

}  // namespace troupe::detail
