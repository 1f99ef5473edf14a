#include <troupe/core/topics.hpp>

#include <troupe/core/hub.hpp>
#include <troupe/core/in_handler.hpp>
#include <troupe/core/patience.hpp>
#include <troupe/core/sending.hpp>

namespace troupe::detail {

Letter<kMaxSlots> copy_for(const Part* publication, Address to, Kind kind, u32 id) {
  Letter<kMaxSlots> letter{};
  std::ranges::copy(first_message(publication), letter.parts);
  letter.parts[0] = readdressed(*publication, to, Header::of(kind, Header::in(*publication).slots(), id));
  if (kind == Kind::ask) set_token(letter.parts, {});
  return letter;
}

u64 Topics::open(const std::string& name, Named kind) {
  {
    const std::scoped_lock lock(hub_.names.mutex);
    if (!hub_.names.entries.contains(name)) {
      kind.value[0] = hub_.arena.allocate(sizeof(TopicRecord)).buffer.name();
      hub_.names.entries.emplace(name, kind);
      const std::scoped_lock own(mutex_);
      listeners_[kind.value[0]];
    }
  }
  return hub_.names.find(name, kind).value[0];
}

/// The host cannot see which homes have subscribers, so it writes to every home of the pools that have had any.
template <class Visit>
void Topics::each_target(u64 topic, Visit visit) {
  for (const auto& [actor, id] : listeners(topic)) visit(Address{actor}, Kind::ask, id);
  for (LivePool* pool : hub_.pools()) {
    if (load(&pool->link().has_subscribers) == 0) continue;
    for (u32 home = 0; home < pool->memory().homes; ++home) {
      visit(address_of_home(pool->number(), home), Kind::publication, 0U);
    }
  }
}

Error Topics::publish(const Part* message) {
  const u64 topic = token_in(message).bits;
  if (const std::scoped_lock lock(mutex_); !listeners_.contains(topic)) {
    return hub_.dead_letters.count(Error::no_such_topic, {});
  }
  // Waiting for the last publication to leave the backlog, and then queueing, means that a timeout sends to nobody.
  for (Patience patience(hub_.options.timeout);;) {
    if (const Error refusal = hub_.refusal(); refusal != Error::none) return refusal;
    bool behind = false;
    if (!in_handler)
      each_target(topic, [&](Address to, Kind, u32) { behind = behind || hub_.gate_for(to)->backed_up; });
    if (!behind) break;
    if (!patience.wait()) return Error::timed_out;
  }
  const std::scoped_lock lock(publishing_);
  if (in_handler && hub_.backlog.is_full()) return hub_.dead_letters.count(Error::out_of_memory, {});
  each_target(topic, [&](Address to, Kind kind, u32 id) {
    force_through(hub_, *hub_.gate_for(to), first_message(copy_for(message, to, kind, id).parts));
  });
  return Error::none;
}

std::vector<std::pair<u64, u32>> Topics::listeners(u64 topic) {
  const std::scoped_lock lock(mutex_);
  const auto found = listeners_.find(topic);
  if (found == listeners_.end()) return {};
  return {found->second.begin(), found->second.end()};
}

void Topics::fan_out(const Part* message) {
  for (const auto& [actor, id] : listeners(token_in(message).bits)) {
    hub_.host_actors.deliver(first_message(copy_for(message, {actor}, Kind::ask, id).parts));
  }
}

Error Topics::subscribe(u64 topic, Address actor, u32 id) {
  std::unique_lock lock(mutex_);
  const auto found = listeners_.find(topic);
  if (found == listeners_.end()) return Error::no_such_topic;
  found->second[actor.bits] = id;
  by_actor_.emplace(actor.bits, topic);
  if (flagged_.contains(topic)) return Error::none;
  lock.unlock();
  constexpr u32 kYes = 1;
  hub_.arena.write({BufferId::named(topic), offsetof(TopicRecord, on_host), sizeof kYes},
                   std::as_bytes(std::span(&kYes, 1)));
  lock.lock();
  flagged_.insert(topic);
  return Error::none;
}

void Topics::unsubscribe(u64 topic, Address actor) {
  const std::scoped_lock lock(mutex_);
  if (by_actor_.erase({actor.bits, topic}) != 0) listeners_[topic].erase(actor.bits);
}

void Topics::unsubscribe_all(Address actor) {
  const std::scoped_lock lock(mutex_);
  for (auto next = by_actor_.lower_bound({actor.bits, 0}); next != by_actor_.end() && next->first == actor.bits;) {
    listeners_[next->second].erase(actor.bits);
    next = by_actor_.erase(next);
  }
}

std::unique_lock<std::mutex> Topics::save(std::vector<Subscription>& subscriptions) {
  std::unique_lock publishing(publishing_);
  const std::scoped_lock lock(mutex_);
  for (const auto& [actor, topic] : by_actor_) subscriptions.push_back({topic, {actor}, listeners_[topic][actor], 0});
  return publishing;
}

void Topics::restore(const std::vector<Subscription>& subscriptions) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, entry] : hub_.names.entries) {
    if (entry.kind == "Topic") listeners_[entry.value[0]];
  }
  for (const Subscription& subscription : subscriptions) {
    if (subscription.actor.pool() != kHostPool) continue;
    listeners_[subscription.topic][subscription.actor.bits] = subscription.id;
    by_actor_.emplace(subscription.actor.bits, subscription.topic);
  }
}

Error publish(Hub& hub, const Part* message) { return hub.topics.publish(message); }
Error subscribe(Hub& hub, u64 topic, Address actor, u32 id) { return hub.topics.subscribe(topic, actor, id); }
void unsubscribe(Hub& hub, u64 topic, Address actor) { hub.topics.unsubscribe(topic, actor); }

}  // namespace troupe::detail
