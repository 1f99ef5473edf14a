// What a checkpoint holds beside the arena's pages. None of it depends on the back end, or on how many homes a pool
// has.
#pragma once

#include <troupe/core/host_actors.hpp>
#include <troupe/core/host_timers.hpp>
#include <troupe/core/open_calls.hpp>
#include <troupe/core/topics.hpp>
#include <troupe/kernels/timers.hpp>

namespace troupe::detail {

struct SavedPool {
  std::string name;  ///< Only for error messages.
  std::vector<TypeInfo> types;
};

struct SavedAlarm {
  u64 due;
  u64 name;
  Address home;  ///< An address in the home that is to keep it.
};

struct Contents {
  std::string application;
  u64 memory_limit = 0;
  u64 salt = 0;
  u64 now = 0;
  u32 incarnation = 0;
  std::vector<SavedPool> pools;
  std::map<std::string, Named> names;
  /// Whole messages with no stamps, for pools and host actors alike. Each actor's are in order.
  std::vector<Part> messages;
  /// The host's, which had not reached an inbox. They take no room under the ceiling, and come after the others.
  std::vector<Part> unsent;
  std::vector<SavedAlarm> alarms;
  std::vector<Subscription> subscriptions;
  std::vector<Move> moves;

  std::vector<SavedHostActor> host_actors;
  std::vector<HostTimer> host_timers;
  std::vector<SavedCall> host_calls;
  u64 last_host_actor = 0;
  u64 last_host_timer = 0;
  u64 last_host_call = 0;
};

inline std::set<u64> named_host_actors(const std::map<std::string, Named>& names) {
  std::set<u64> actors;
  for (const auto& [name, entry] : names) {
    if (entry.kind == "Ref" && Address{entry.value[0]}.pool() == kHostPool) actors.insert(entry.value[0]);
  }
  return actors;
}

}  // namespace troupe::detail
