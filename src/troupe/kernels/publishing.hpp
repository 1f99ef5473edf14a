// A handler's publication: a copy for each home that has subscribers, and one for the host.
#pragma once

#include <troupe/kernels/topic.hpp>

namespace troupe::detail {

template <class Visit>
TROUPE_INLINE void each_audience(const World& world, const TopicRecord& topic, Visit visit) {
  if (load(&topic.on_host) != 0) visit(kHostSubscribers);
  u32 pools = 0;
  for (u32 pool = 0; pool < kMaxPools; ++pool) pools |= load(&topic.tables[pool]) != 0 ? 1U << pool : 0;
  for (; pools != 0; pools &= pools - 1) {
    const u32 pool = first_bit(pools);
    const u32* rows = row_word(world, topic, pool, 0);
    const u32 homes = world.route(pool).homes;
    TROUPE_ROLLED
    for (u32 first = 0; first < homes; first += 16) {
      u32 found = 0;
      for (u32 k = 0; k < 16; ++k) found |= load(rows + least(first + k, homes - 1)) != 0 ? 1U << k : 0;
      for (found &= low_bits(homes - first); found != 0; found &= found - 1) {
        visit(address_of_home(pool, first + first_bit(found)));
      }
    }
  }
}

/// Sets aside a page for each copy. Thousands of publishers at once would empty the store that way, so once it is short
/// they take turns; those they wait for are only posting.
TROUPE_INLINE bool fund_publication(const World& world, u32 pages) {
  u32* publishers = &world.ledger().publishers;
  if (draw_mail(world, pages, world.pages / 4)) {
    fetch_add(publishers, 1);
    return true;
  }
  while (load(publishers) != 0 || compare_swap(publishers, 0, 1) != 0) pause(2000);
  if (draw_mail(world, pages)) return true;
  fetch_sub(publishers, 1);
  return false;
}

/// Sends an ask whose token is a topic's name to all its subscribers, or for lack of memory to none.
TROUPE_COLD Error publish_words(Site site, const Part* message, u64 name) {
  const World& world = site.world();
  release_fence();  // For the buffers that the message mentions. It also pairs with the fence in `subscribe`.
  const TopicRecord* topic = find_topic(world, name);
  if (topic == nullptr) return count_dead_letter(world, Error::no_such_topic, {});
  u32 pages = 0;
  each_audience(world, *topic, [&](Address /*target*/) { ++pages; });
  if (pages == 0) return Error::none;
  if (!fund_publication(world, pages)) return count_dead_letter(world, Error::out_of_memory, {});

  const u32 slots = Header::in(*message).slots();
  each_audience(world, *topic, [&](Address target) {
    // The pages can run out only if a home has got its first subscriber since they were counted.
    const Claim room = claim(world, *inbox_of(site, target), slots, pages != 0 ? Fund::prepaid : Fund::actor_reply);
    if (room.position == 0) {
      count_dead_letter(world, Error::out_of_memory, {});
      return;
    }
    pages -= least(pages, room.pages);
    const Header header = Header::of(target.pool() == kHostPool ? Kind::ask : Kind::publication, slots);
    Part* to = world.slot(room.position);
    store_part(to, with_stamp(readdressed(*message, target, header), kStampBit));
    TROUPE_ROLLED
    for (u32 i = 1; i < 2 * slots; ++i) store_part(to + i, with_stamp(message[i], kStampBit));
  });
  repay_mail(world, pages);
  fetch_sub(&world.ledger().publishers, 1);
  return Error::none;
}

}  // namespace troupe::detail
