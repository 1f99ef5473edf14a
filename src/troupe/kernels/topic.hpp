// A topic is a buffer that names, for each pool, a table with a row of subscribers for each home. A publication goes
// to the homes that have a row, and each runs its own subscribers. A row is an open-addressed set.
#pragma once

#include <troupe/kernels/cells.hpp>
#include <troupe/kernels/row.hpp>
#include <troupe/kernels/site.hpp>
#include <troupe/kernels/time.hpp>

namespace troupe {

/// Names a topic that carries messages of type `M`. It is a plain value, valid in messages, in state and on the host.
template <class M>
class Topic {
 public:
  Topic() = default;
  /// False for the empty one. It does not tell whether what it names still exists.
  TROUPE_INLINE explicit operator bool() const { return inner_ != 0; }
  TROUPE_INLINE bool operator==(const Topic& other) const { return inner_ == other.inner_; }

 private:
  friend detail::Access;
  TROUPE_INLINE explicit Topic(detail::u64 name) : inner_(name) {}
  detail::u64 inner_ = 0;
};

namespace detail {

struct TopicRecord {
  u32 tables[kMaxPools];
  u32 on_host;  ///< A host actor subscribes. Only the host writes this.
};

/// The target of a publication for host actors. Like any other, it is an ask whose token is the topic's name.
inline constexpr Address kHostSubscribers = Address::of(kHostPool, 1, 0, 0);

/// An address that belongs to no actor, and leads to that home.
TROUPE_INLINE constexpr Address address_of_home(u32 pool, u32 home) { return Address::of(pool, 1, 0, home); }

/// The target of a publication from a checkpoint, for the actors of `home` when their pool had that many `homes`.
TROUPE_INLINE constexpr Address address_of_former_home(u32 pool, u32 home, u32 homes) {
  return Address::of(pool, 1, homes, home);
}

/// Whether a publication with that target is for a subscriber of the home that it has reached.
TROUPE_INLINE bool is_meant_for(Address target, Address actor) {
  const u32 homes = target.generation();
  return homes == 0 || (actor.cell() + actor.generation()) % homes == target.cell() % homes;
}

struct alignas(16) Subscriber {
  Address actor;
  std::uint16_t id;
  std::uint16_t stride;
  u32 active;  ///< One that has left keeps its entry, so that a publication under way is not disturbed.

  [[nodiscard]] TROUPE_INLINE bool listens(const World& world) const {
    return active != 0 && locate(world, actor, stride).alive(world);
  }
};

/// Null if there is no such topic.
TROUPE_INLINE TopicRecord* find_topic(const World& world, u64 name) {
  const BufferId id = BufferId::named(name);
  return is_sealed(world, id.granule, seal_of(world, id)) ? world.at<TopicRecord>(data_offset(id.granule)) : nullptr;
}

/// The word that names a home's row, or null if the pool has no table.
TROUPE_INLINE u32* row_word(const World& world, const TopicRecord& topic, u32 pool, u32 home) {
  const u32 table = load(&topic.tables[pool]);
  return table != 0 ? world.granule<u32>(table) + home : nullptr;
}

/// The actor's entry, or the empty one where it belongs.
TROUPE_INLINE Subscriber& entry_for(Row<Subscriber>& row, Address actor) {
  u32 at = pick(scatter(actor.cell() ^ scatter(actor.generation())), row.capacity);
  while (row[at].actor.bits != 0 && row[at].actor.bits != actor.bits) at = at + 1 == row.capacity ? 0 : at + 1;
  return row[at];
}

/// True unless the entry is that of an actor that listens.
TROUPE_INLINE bool drop_if_stopped(const World& world, Row<Subscriber>& row, u32 index) {
  if (row[index].listens(world)) return false;
  if (row[index].active != 0) fetch_sub(&row.active, 1);
  row[index].active = 0;
  return true;
}

/// Returns an empty row, or 0 if there is no memory.
TROUPE_INLINE u32 make_subscriber_row(const World& world, u32 capacity, u32 seed) {
  const u32 granule = make_row<Subscriber>(world, capacity, seed);
  TROUPE_ROLLED
  for (u32 i = 0; granule != 0 && i < row_at<Subscriber>(world, granule).capacity; ++i)
    row_at<Subscriber>(world, granule)[i] = {};
  return granule;
}

/// Copies those who listen into a row with room for as many again. Returns it, or 0 if there is no memory.
TROUPE_COLD u32 regrow_subscribers(const World& world, u32 old, u32 seed) {
  const u32 capacity = old != 0 ? row_at<Subscriber>(world, old).capacity : 0;
  u32 active = 0;
  TROUPE_ROLLED
  for (u32 i = 0; i < capacity; ++i) active += drop_if_stopped(world, row_at<Subscriber>(world, old), i) ? 0 : 1;
  const u32 granule = make_subscriber_row(world, 3 * active + 3, seed);
  if (granule == 0) return 0;
  Row<Subscriber>& row = row_at<Subscriber>(world, granule);

  TROUPE_ROLLED
  for (u32 i = 0; i < capacity; ++i) {
    const Subscriber subscriber = row_at<Subscriber>(world, old)[i];
    if (subscriber.active == 0) continue;
    entry_for(row, subscriber.actor) = subscriber;
    ++row.size;
  }
  store(&row.active, row.size);
  free_row<Subscriber>(world, old);
  return granule;
}

TROUPE_INLINE bool need_table(const World& world, TopicRecord& topic, u32 pool, u32 homes, u32 seed) {
  if (load(&topic.tables[pool]) != 0) return true;
  const u32 table = allocate_block(world, sizeof(u32) * homes, seed);
  if (table == 0) return false;
  TROUPE_ROLLED
  for (u32 home = 0; home < homes; ++home) store(world.granule<u32>(table) + home, 0);
  release_fence();  // The zeros must land before any home's row.
  if (compare_swap(&topic.tables[pool], 0, table) != 0) free_block(world, table, sizeof(u32) * homes);
  return true;
}

/// The caller has the sole use of the home's row. False if there is no memory.
TROUPE_COLD bool add_subscriber(const World& world, TopicRecord& topic, Route route, Subscriber subscriber) {
  const u32 home = route.home_of(subscriber.actor);
  if (!need_table(world, topic, subscriber.actor.pool(), route.homes, home)) return false;
  u32* word = row_word(world, topic, subscriber.actor.pool(), home);
  u32 granule = load(word);
  const auto crowded = [&](Row<Subscriber>& row) {
    return entry_for(row, subscriber.actor).actor.bits == 0 && u64{4} * (row.size + 1) > u64{3} * row.capacity;
  };
  if (granule == 0 || crowded(row_at<Subscriber>(world, granule))) {
    granule = regrow_subscribers(world, granule, home);
    if (granule == 0) return false;
    store(word, granule);
  }
  Row<Subscriber>& row = row_at<Subscriber>(world, granule);
  Subscriber& entry = entry_for(row, subscriber.actor);
  if (entry.actor.bits == 0) ++row.size;
  if (entry.active == 0) fetch_add(&row.active, 1);
  entry = subscriber;
  return true;
}

TROUPE_COLD Error subscribe(Site site, u64 name, Cell cell, u32 id) {
  const World& world = site.world();
  TopicRecord* topic = find_topic(world, name);
  if (topic == nullptr) return Error::no_such_topic;
  const TablesLock lock(site);
  const u32* word = row_word(world, *topic, site.lease->pool, site.home);
  const bool first = word == nullptr || load(word) == 0;
  const Subscriber subscriber{cell.address, static_cast<std::uint16_t>(id), static_cast<std::uint16_t>(cell.stride), 1};
  if (!add_subscriber(world, *topic, site.lease->route, subscriber)) return Error::out_of_memory;
  if (first) {
    store(&site.lease->link->has_subscribers, 1);
    release_to_host();  // Whoever hears from this actor afterwards, and publishes, must find the row and the flag.
  }
  return Error::none;
}

TROUPE_COLD void unsubscribe(Site site, u64 name, Address actor) {
  const World& world = site.world();
  const TopicRecord* topic = find_topic(world, name);
  const TablesLock lock(site);
  const u32* word = topic != nullptr ? row_word(world, *topic, site.lease->pool, site.home) : nullptr;
  if (word == nullptr || load(word) == 0) return;
  Row<Subscriber>& row = row_at<Subscriber>(world, load(word));
  Subscriber& entry = entry_for(row, actor);
  if (entry.active != 0) fetch_sub(&row.active, 1);
  entry.active = 0;
}

}  // namespace detail
}  // namespace troupe
