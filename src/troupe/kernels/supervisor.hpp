// A supervisor is a record in a buffer, with a row of its children. It has no thread: whoever fails, in a pool or on
// the host, applies the policy.
#pragma once

#include <troupe/kernels/ranges.hpp>
#include <troupe/kernels/result.hpp>
#include <troupe/kernels/row.hpp>
#include <troupe/kernels/supervision.hpp>

namespace troupe::detail {

inline constexpr u32 kMostRestarts = 4096;

/// A range, a host actor, or with a count of 0 a supervisor. It has ended when its block no longer has the seal.
struct Child {
  u64 name;
  u64 seal;
  u64 ordinal;
  u32 granule;
  u32 count;

  [[nodiscard]] TROUPE_INLINE bool alive(const World& world) const { return is_sealed(world, granule, seal); }
};

/// An order for a supervisor's children, and how far it has been passed on.
struct Command {
  Sweep order;
  u64 from;  ///< The ordinal of the first child that it is for.
  u32 homes_done;
  bool after_failed;  ///< In the failed actor's own range, it is only for the actors after that one.
  /// Another failure has joined it, whose actor has not waited for it. So it leaves out neither failed actor.
  bool merged = false;
};

/// The times of the last `max_restarts` restarts follow it.
struct SupervisorRecord {
  Supervision policy;
  BufferId self;
  Lineage lineage;
  // All access to these four is atomic.
  u64 restarts;
  u64 since;    ///< Restarts before this time do not count.
  u64 backoff;  ///< The last wait, and when it ended.
  u64 backoff_end;
  u32 lock;  ///< Guards the rest. A parent's is taken before its child's.
  u32 children;
  u64 ordinals;
  Command command;
  u32 next;     ///< In a list of supervisors that have a command to pass on.
  bool listed;  ///< Only whoever takes it from that list may free it.
  bool ended;

  TROUPE_INLINE u64* times() { return reinterpret_cast<u64*>(this + 1); }
};

TROUPE_INLINE BufferId id_of(Supervisor supervisor) { return BufferId::named(Access::inner(supervisor)); }

TROUPE_INLINE SupervisorRecord& record_of(const World& world, u32 granule) {
  return *world.at<SupervisorRecord>(data_offset(granule));
}

/// The holder runs no handler and waits for no actor, so the wait is short.
class SupervisorLock {
 public:
  TROUPE_INLINE explicit SupervisorLock(SupervisorRecord& record) : word_(&record.lock) {
    for (u32 wait = 64; load(word_) != 0 || exchange(word_, 1) != 0; wait = least(2 * wait, 4096U)) pause(wait);
    acquire_fence();  // Pairs with the fence of the last holder.
  }
  SupervisorLock(const SupervisorLock&) = delete;
  SupervisorLock& operator=(const SupervisorLock&) = delete;
  TROUPE_INLINE ~SupervisorLock() {
    release_fence();  // Pairs with the fence of the next holder.
    store(word_, 0);
  }

 private:
  u32* word_;
};

/// Has `make(lineage)` make a child, which it returns with granule 0 for lack of memory, and records that child.
template <class Make>
TROUPE_INLINE Error add_child(const World& world, BufferId supervisor, u32 seed, Make make) {
  if (supervisor.granule == 0) return make(Lineage{}).granule != 0 ? Error::none : Error::out_of_memory;
  if (pin(world, {supervisor}) != Error::none) return Error::no_supervisor;
  const Error error = [&] {
    SupervisorRecord& record = record_of(world, supervisor.granule);
    const SupervisorLock lock(record);
    if (record.ended) return Error::no_supervisor;
    if (!has_room<Child>(world, record.children) &&
        !make_room<Child>(world, record.children, seed, [&](const Child& child) { return child.alive(world); })) {
      return Error::out_of_memory;
    }
    Child child = make(Lineage{supervisor, record.ordinals});
    if (child.granule == 0) return Error::out_of_memory;
    child.ordinal = record.ordinals++;
    Row<Child>& children = row_at<Child>(world, record.children);
    children[children.size++] = child;
    return Error::none;
  }();
  unpin(world, supervisor.granule);
  return error;
}

TROUPE_COLD Result<Address> spawn_under(const World& world, BufferId supervisor, Brood brood, const void* prototype,
                                        u32 seed) {
  Born born{};
  const Error error = add_child(world, supervisor, seed, [&](Lineage lineage) {
    born = spawn_range(world, brood, prototype, lineage, seed);
    return Child{born.first.bits, RangeHeader::seal_for(world, born.first), 0, born.granule, brood.count};
  });
  return error == Error::none ? Result<Address>(born.first) : Result<Address>(error);
}

TROUPE_COLD Result<BufferId> make_supervisor(const World& world, Supervision policy, BufferId parent, u32 seed) {
  if (policy.strategy > Strategy::stop || policy.max_restarts > kMostRestarts || policy.window.count() < 0 ||
      policy.backoff.count() < 0 || policy.max_backoff.count() < policy.backoff.count()) {
    return Error::invalid_argument;
  }
  BufferId id;
  const Error error = add_child(world, parent, seed, [&](Lineage lineage) {
    id = make_zeroed_buffer(world, sizeof(SupervisorRecord) + sizeof(u64) * policy.max_restarts, seed);
    if (id.granule == 0) return Child{};
    SupervisorRecord& record = record_of(world, id.granule);
    record.policy = policy;
    record.self = id;
    record.lineage = lineage;
    release_fence();  // Pairs with the acquire in `pin`.
    return Child{id.name(), seal_of(world, id), 0, id.granule, 0};
  });
  return error == Error::none ? Result<BufferId>(id) : Result<BufferId>(error);
}

}  // namespace troupe::detail
