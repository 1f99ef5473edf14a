// The host's part in topics: making them, publishing, and the host actors that subscribe.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include <troupe/core/names.hpp>

namespace troupe::detail {

class Hub;

/// One subscriber of one topic, as a checkpoint holds it.
struct Subscription {
  u64 topic;
  Address actor;
  u32 id;
  u32 stride;
};

/// A publication for another home, or as an ask that nobody awaits, for one subscriber.
Letter<kMaxSlots> copy_for(const Part* publication, Address to, Kind kind, u32 id);

class Topics {
 public:
  explicit Topics(Hub& hub) : hub_(hub) {}

  /// Finds the topic with that name and kind, or makes it. Throws if the name is taken, or at the ceiling.
  u64 open(const std::string& name, Named kind);

  /// `message` is an ask whose token is the topic's name. Outside a handler it waits for room first.
  Error publish(const Part* message);
  /// Hands such a message to each host actor that subscribes.
  void fan_out(const Part* message);
  /// Those actors, each with its id for the message.
  std::vector<std::pair<u64, u32>> listeners(u64 topic);

  Error subscribe(u64 topic, Address actor, u32 id);
  void unsubscribe(u64 topic, Address actor);
  void unsubscribe_all(Address actor);

  /// Copies out the subscriptions. The host publishes nothing while the lock is held.
  [[nodiscard]] std::unique_lock<std::mutex> save(std::vector<Subscription>& subscriptions);
  /// The names must have been restored.
  void restore(const std::vector<Subscription>& subscriptions);

 private:
  template <class Visit>
  void each_target(u64 topic, Visit visit);

  Hub& hub_;
  std::mutex publishing_;
  std::mutex mutex_;                             // Guards the rest.
  std::map<u64, std::map<u64, u32>> listeners_;  // For every topic, its host actors and their ids for the message.
  std::set<std::pair<u64, u64>> by_actor_;
  std::set<u64> flagged_;  // The topics whose records say that the host subscribes.
};

}  // namespace troupe::detail
