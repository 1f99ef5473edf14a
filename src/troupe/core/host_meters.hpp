// What the runtime counts of host actors, for the profiler.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <typeindex>

#include <troupe/core/gate.hpp>
#include <troupe/core/tracer.hpp>
#include <troupe/core/type_info.hpp>
#include <troupe/kernels/sampling.hpp>

namespace troupe::detail {

class HostActor;

/// Any thread may use the counters, by `load` and `bump`.
struct HostTypeMeter {
  /// For messages that enter the mailbox of an actor of this type, and that leave it.
  void add(Parts messages);
  void remove(Parts messages);

  TypeInfo type;
  u32 first_kind;
  std::vector<KindMeter> kinds;
  std::vector<KindCount> counts;
  Pileup pileup{};
  u64 restarts = 0;
  u64 dead_letters = 0;
  /// Each type has its own, since an address does not tell a host actor's.
  std::array<HotSlot, kHotSlots> hot{};
};

class HostMeters {
 public:
  /// These last as long as the runtime. They are in the order of their first use.
  HostTypeMeter& of(const HostActor& actor);
  std::vector<const HostTypeMeter*> all();

 private:
  std::mutex mutex_;
  std::deque<HostTypeMeter> meters_;
  std::map<std::type_index, HostTypeMeter*> by_type_;
};

/// Counts one handler of a host actor, and times it if it is sampled.
class HostLap {
 public:
  HostLap(Tracer& tracer, HostTypeMeter& meter, const Part* message);
  /// Once the handler has returned.
  void close(bool failed);

 private:
  Tracer& tracer_;
  HostTypeMeter& meter_;
  const Part* message_;
  u32 id_;
  u32 weight_;
  u64 began_ = 0;
};

}  // namespace troupe::detail
