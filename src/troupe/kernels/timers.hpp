// Each home has a heap of alarms, which the block's clock duty rings. An alarm names a ticket, to send or to time out,
// or a buffer that holds a periodic message. Cancelling ends that thing and leaves the alarm, which is then stale.
#pragma once

#include <troupe/kernels/answer.hpp>
#include <troupe/kernels/cells.hpp>
#include <troupe/kernels/row.hpp>
#include <troupe/kernels/time.hpp>

namespace troupe::detail {

struct alignas(16) Alarm {
  u64 due;
  u64 name;  ///< A ticket's token, or the complement of a buffer's name: in both cases the seal without its salt.

  [[nodiscard]] TROUPE_INLINE bool periodic() const { return name >> 63 != 0; }
  [[nodiscard]] TROUPE_INLINE u32 granule() const { return static_cast<u32>((periodic() ? ~name : name) >> 32); }
  [[nodiscard]] TROUPE_INLINE bool live(const World& world) const {
    return is_sealed(world, granule(), name ^ world.salt);
  }
  /// Tickets that are due together keep the order of their serial numbers.
  [[nodiscard]] TROUPE_INLINE bool before(const Alarm& other) const {
    return due != other.due ? due < other.due : static_cast<std::int32_t>(name - other.name) < 0;
  }
};

/// The payload follows it.
struct Periodic {
  u64 period;
  Address target;
  Header header;
  u32 words;

  TROUPE_INLINE u32* payload() { return reinterpret_cast<u32*>(this + 1); }
};

/// A node's children are fetched in one trip to memory.
inline constexpr u32 kAlarmChildren = 4;

/// Puts `alarm` at or below the hole at `at`.
TROUPE_COLD void sink_alarm(Row<Alarm>& heap, u32 at, Alarm alarm) {
  for (const u32 size = heap.size; at * kAlarmChildren + 1 < size;) {
    const u32 first = at * kAlarmChildren + 1;
    u32 child = first;
    Alarm earliest = heap[first];
    for (u32 k = 1; k < kAlarmChildren; ++k) {
      const u32 index = least(first + k, size - 1);
      if (const Alarm other = heap[index]; other.before(earliest)) {
        earliest = other;
        child = index;
      }
    }
    if (!earliest.before(alarm)) break;
    heap[at] = earliest;
    at = child;
  }
  heap[at] = alarm;
}

/// False if there is no memory.
TROUPE_COLD bool push_alarm(const World& world, u32& granule, Alarm alarm, u32 seed) {
  if (!has_room<Alarm>(world, granule)) {
    if (!make_room<Alarm>(world, granule, seed, [&](const Alarm& old) { return old.live(world); })) return false;
    Row<Alarm>& sifted = row_at<Alarm>(world, granule);
    for (u32 at = divide_up(sifted.size, kAlarmChildren); at-- != 0;) sink_alarm(sifted, at, sifted[at]);
  }
  Row<Alarm>& heap = row_at<Alarm>(world, granule);
  u32 at = heap.size++;
  for (; at != 0 && alarm.before(heap[(at - 1) / kAlarmChildren]); at = (at - 1) / kAlarmChildren) {
    heap[at] = heap[(at - 1) / kAlarmChildren];
  }
  heap[at] = alarm;
  return true;
}

TROUPE_INLINE u64 first_due(const World& world, const Inbox& inbox) {
  return inbox.alarms != 0 ? row_at<Alarm>(world, inbox.alarms)[0].due : kNever;
}

/// Sets an alarm in this home. False if there is no memory.
TROUPE_COLD bool arm(Site site, Alarm alarm) {
  const World& world = site.world();

  const TablesLock lock(site);
  if (!push_alarm(world, site.inbox().alarms, alarm, site.home)) return false;
  store(&site.door().due, first_due(world, site.inbox()));
  return true;
}

/// Returns the timer's name, or 0 if there is no memory.
TROUPE_COLD u64 send_later(Site site, Parcel parcel, u64 delay) {
  const u64 due = runtime_now(site.world()) + delay;
  const Token token = open_ticket(site, parcel);
  if (token.bits == 0 || arm(site, {due, token.bits})) return token.bits;
  withdraw_ticket(site.world(), token);
  return 0;
}

/// The same for a message that repeats for as long as the actor keeps its buffers.
TROUPE_COLD u64 send_periodically(Site site, Cell cell, Parcel parcel, u64 period) {
  const World& world = site.world();
  const u64 due = runtime_now(world) + period;
  const BufferId id = allocate_owned(world, cell, sizeof(Periodic) + u64{4} * parcel.words, site.home);
  if (id.granule == 0) return 0;
  Periodic& periodic = *world.at<Periodic>(data_offset(id.granule));
  periodic = {period, parcel.target, parcel.header, parcel.words};
  TROUPE_ROLLED
  for (u32 i = 0; i < parcel.words; ++i) periodic.payload()[i] = parcel.payload[i];
  release_fence();  // For the buffers that the message mentions.
  if (arm(site, {due, ~id.name()})) return ~id.name();
  hand_over(world, id, cell.as_owner(world), kFreedOwner);
  return 0;
}

/// The name of a timer or monitor that the host keeps has a token of kind `mail`.
TROUPE_INLINE bool kept_on_host(u64 name) {
  return !Alarm{0, name}.periodic() && Token{name}.kind() == Token::Kind::mail;
}

/// Cancels a timer or a monitor.
TROUPE_COLD Error cancel_alarm(const World& world, u64 name, Owner caller) {
  if (kept_on_host(name)) return Error::not_owner;
  if (!Alarm{0, name}.periodic()) return withdraw_ticket(world, {name}) ? Error::none : Error::too_late;
  const Error error = hand_over(world, BufferId::named(~name), caller, kFreedOwner);
  return error == Error::stale_view ? Error::too_late : error;
}

/// Returns when it is next due, or `kNever`.
TROUPE_INLINE u64 ring(const Site& site, const Alarm& alarm, u64 now) {
  const World& world = site.world();
  if (!alarm.periodic()) {
    if (Ticket* ticket = take_ticket(world, {alarm.name})) {
      if (ticket->stride != 0) fill_reply(ticket->payload(), ticket->words, Error::timed_out, nullptr, 0);
      deliver_ticket(site, alarm.granule());
    }
    return kNever;
  }
  if (pin(world, {BufferId::named(~alarm.name)}) != Error::none) return kNever;
  Periodic& periodic = *world.at<Periodic>(data_offset(alarm.granule()));
  const Parcel parcel{periodic.target, periodic.header, periodic.payload(), periodic.words};
  if (!post_parcel(world, *inbox_of(site, parcel.target), parcel, Fund::ordinary)) {
    count_dead_letter(world, Error::out_of_memory, parcel.target);
  }
  const u64 next = next_beat(alarm.due, periodic.period, now);
  unpin(world, alarm.granule());
  return next;
}

/// Deals with the home's first alarm if it is due or stale, and returns whether it did.
TROUPE_COLD bool tend_alarm(Site site) {
  const World& world = site.world();
  const TablesLock lock(site);
  Inbox& inbox = site.inbox();
  if (inbox.alarms == 0) return false;
  Row<Alarm>& heap = row_at<Alarm>(world, inbox.alarms);
  const Alarm alarm = heap[0];
  const u64 now = runtime_now(world);
  // While a message waits for memory, later ones must not overtake it.
  if ((alarm.due > now || load(&world.ledger().deferred) != 0) && alarm.live(world)) return false;
  if (const u64 next = alarm.due <= now ? ring(site, alarm, now) : kNever; next != kNever) {
    sink_alarm(heap, 0, {next, alarm.name});
  } else if (--heap.size != 0) {
    sink_alarm(heap, 0, heap[heap.size]);
  } else {
    free_row<Alarm>(world, inbox.alarms);
    inbox.alarms = 0;
  }
  store(&site.door().due, first_due(world, inbox));
  return true;
}

/// Rings the alarms of a block's homes, with a thread for each.
class ClockDuty {
 public:
  TROUPE_INLINE explicit ClockDuty(const Site& site, u32 home_step) : site_(site), home_step_(home_step) {}

  TROUPE_INLINE bool work() {
    again_ = crew::select(low_bits(kHomes), [&](u32 home) {
      const u64 due = load(&site_.block->doors[home].due);
      if (due == kNever || ((again_ >> home & 1) == 0 && due > runtime_now(site_.world()))) return false;
      // On the CPU a round also runs many handlers, each of which may set an alarm.
      u32 rung = 0;
      while (rung < (kOnGpu ? 1 : 256) && tend_alarm(site_.at_door(home, home_step_))) ++rung;
      return rung != 0;
    });
    return again_ != 0;
  }

  [[nodiscard]] TROUPE_INLINE u32 state() const { return again_; }
  TROUPE_INLINE void restore(u32 state) { again_ = state; }

 private:
  Site site_;
  u32 home_step_;
  // The alarm after one that has gone may be stale. So may any at first; a pool should not be woken for those.
  u32 again_ = crew::kAll;
};

}  // namespace troupe::detail
