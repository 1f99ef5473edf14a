// A built-in actor as the host reaches it.
#pragma once

#include <troupe/core/hub.hpp>
#include <troupe/core/names.hpp>
#include <troupe/core/running_pool.hpp>

namespace troupe::detail {

/// Asks and waits, where there is no `Runtime` at hand. Returns the handler's error.
template <class A, class M>
Error ask_resident(Hub& hub, Ref<A> actor, const M& message, Timeout timeout = std::nullopt) {
  auto letter = letter_to<Kind::ask>(actor, message);
  Outcome outcome;
  ask(hub, letter.parts, ReplyBy::mail, timeout, outcome);
  return outcome.error;
}

/// `count` actors of the pool `P`. They are spawned at their first use, since a restore needs a runtime that has none,
/// and brings its own.
template <class P, class A>
class Resident {
 public:
  Resident(std::shared_ptr<Hub> hub, LivePool& pool, u32 count)
      : hub_(std::move(hub)),
        pool_(pool),
        count_(count),
        name_(std::string(A::kSchema.name) + "." + std::to_string(pool.number())) {}
  Resident(const Resident&) = delete;
  Resident& operator=(const Resident&) = delete;
  ~Resident() { dismiss(); }

  /// What the runtime's names know them by.
  [[nodiscard]] const std::string& name() const { return name_; }

  Range<A> actors() {
    const std::scoped_lock lock(mutex_);
    if (const std::scoped_lock names(hub_->names.mutex); hub_->names.entries.contains(name_)) {
      return from_words<Range<A>>(hub_->names.entries.at(name_).value.data());
    }
    const Range<A> spawned = Access::make<RunningPool<P>>(hub_, &pool_).template spawn<A>(count_);
    hub_->names.set(name_, named(spawned));
    return spawned;
  }

  /// Stops the actors, if there are any, without waiting, and returns them.
  Range<A> dismiss() {
    std::unique_lock names(hub_->names.mutex);
    const auto entry = hub_->names.entries.extract(name_);
    names.unlock();
    if (!entry) return {};
    const auto found = from_words<Range<A>>(entry.mapped().value.data());
    for (std::size_t i = 0; i < found.size(); ++i) {
      send_or_queue(*hub_, stop_letter(Access::inner(found[i]).bits).parts);
    }
    return found;
  }

 private:
  std::shared_ptr<Hub> hub_;
  LivePool& pool_;
  u32 count_;
  std::string name_;
  std::mutex mutex_;
};

}  // namespace troupe::detail
