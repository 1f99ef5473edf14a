// A porter: the crew that reads lanes from the host and hands their messages to the homes.
#pragma once

#include <troupe/kernels/census.hpp>
#include <troupe/kernels/muster.hpp>

namespace troupe::detail {

/// A porter's room. A read across the link is slow, so a busy porter fetches several windows with each.
struct Haul {
  Part parts[2 * kHaulSlots];
  u8 starts[kHaulSlots + 1];  ///< The slot of each message, and then the end of the last.
};

/// A porter's place in one lane.
struct LanePlace {
  u64 position;
  u32 span;
};

struct PorterState {
  u32 credit;
  u32 held;  ///< One more than the number of a door that it keeps for a team's turn, or 0.
};

class Porter {
 public:
  TROUPE_INLINE Porter(const Site& site, Haul& haul) : site_(site), haul_(haul) {}

  /// Serves a block's own lane. Like the next two, it returns false if nothing moved.
  template <class P>
  TROUPE_INLINE bool serve_shared(u32 number, LanePlace& place) {
    const auto give_up = [&] { return site_.lease_is_over() || (kHasTeams<P> && just_mustered(site_)); };
    const auto called = [&] { return crew_is_called<P>(site_); };
    const bool moved = serve(number, place, give_up, called, [&](u32 ready) {
      const Part first = load_staged(haul_.parts);
      const Header header = Header::in(first);
      return header.slots() == ready && header.kind() < Kind::sweep && run_directly<P>({first.low}) ? ready
                                                                                                    : forward(ready);
    });
    if constexpr (kHasGrid<P>) {
      Muster& muster = site_.block->muster;
      if (state_.held != 0 && crew::rank() == 0 && load(&muster.lines[kGridLine].caller) == crew_bit()) {
        muster.lane_position = place.position;
      }
    }
    return moved;
  }

  TROUPE_INLINE bool serve_port(u32 number, LanePlace& place) {
    return glance(number, place, [&](u32 ready) { return forward(ready); });
  }

  /// Serves the answer lane or the census lane, which overload never holds up.
  TROUPE_INLINE bool serve_control(u32 number, LanePlace& place) {
    return glance(number, place, [&](u32 ready) {
      const u32 count = list_messages(ready);
      TROUPE_ROLLED
      for (u32 i = 0; i < count; ++i) control(site_, message(i));
      return u32{haul_.starts[count]};
    });
  }

  /// Finishes with a message whose team has had its turn, and with those that an encore has taken.
  TROUPE_INLINE void resume(u32 number, LanePlace& place) {
    if (state_.held == 0) return;
    u64& after_encore = site_.block->muster.lane_position;
    if (after_encore != 0) place.position = after_encore;
    crew::sync();
    if (crew::rank() == 0) {
      after_encore = 0;
      give_flag(&site_.block->doors[state_.held - 1].taken);
      store(&site_.lease->link->inward[number].consumed, place.position);  // As in `serve`.
    }
    state_.held = 0;
  }

  TROUPE_INLINE void leave() { repay(); }
  [[nodiscard]] TROUPE_INLINE PorterState state() const { return state_; }
  TROUPE_INLINE void restore(PorterState state) { state_ = state; }

 private:
  /// Runs the lone message in the place of its home, if that is in this block and has nothing queued. The outcome is
  /// that of posting the message and taking it out at once, without two trips through memory.
  template <class P>
  TROUPE_INLINE bool run_directly(Address target) {
    if constexpr (kHasTeams<P>) {
      if (line_bit_for<P>(haul_.parts) != 0) return call_team_directly<P>(target);
    }
    const auto run = [&]() -> u32 {
      const Site site = site_of<P>(target);
      const u64 tail = load(&site.lease->inboxes[site.home].tail);
      const StoreLevel store(site.world());
      Door& door = site.door();
      if (site.block_number() != site_.block_number() || !take_flag(&door.taken)) return 1;
      const u64 empty = door.hot != target.bits ? tail_at(door.position) : 0;
      Progress progress;
      run_messages<P>(site, {haul_.parts, target, 1}, [&] { return tail == empty && !store.low(); }, progress);
      give_flag(&door.taken);
      if (progress.handled != 0) fetch_add(&site.lease->state->handled, 1);
      return progress.left;
    };
    return crew::once(run) == 0;
  }

  template <class P>
  TROUPE_INLINE bool call_team_directly(Address target) {
    const Site site = site_of<P>(target);
    const u64 tail = load(&site.inbox().tail);
    const StoreLevel store(site.world());
    Door& door = site.door();
    if (site.block_number() != site_.block_number() || !crew::take(&door.taken)) return false;
    // This brings the cell into the cache in the same trip to memory as the two loads above.
    const Cell cell{target, stride_in(P{}, target)};
    const bool is_running = cell.running(site.world());
    const bool is_idle =
        crew::share(is_running && tail == tail_at(door.position) && door.hot == 0 && !store.low()) != 0;
    const bool done = is_idle && call_team<P>(site, haul_.parts, Caller::porter);
    if (awaits_turn<P>(site)) {
      state_.held = 1 + site.seat % kHomes;
    } else if (crew::rank() == 0) {
      give_flag(&door.taken);
    }
    return done;
  }

  template <class P>
  [[nodiscard]] TROUPE_INLINE Site site_of(Address actor) const {
    const Route& route = site_.lease->route;
    const u32 home = route.home_of(actor);
    return {site_.lease, site_.block, home, kDealsHomes<P> ? route.dealt_seat_of(actor) : home, site_.began};
  }

  /// `take(ready)` deals with slots at the front of the haul, and returns how many. An idle lane is polled
  /// as `crew::await` does.
  template <class GiveUp, class Wanted, class Take>
  TROUPE_INLINE bool serve(u32 number, LanePlace& place, GiveUp give_up, Wanted wanted, Take take) {
    Lane& lane = site_.lease->link->inward[number];
    const u64 first = 2 * place.position;
    const auto source = [&](u32 i) { return lane.at(first + i); };
    const auto stamped = [&](u32 i, u64 high) { return stamp_in(high) == Lane::stamp(first + i); };
    const u32 parts = 2 * place.span;
    const u32 ready =
        (place.span == kIdleSlots ? crew::await(haul_.parts, parts, source, stamped, give_up, wanted)
                                  : crew::gather<2 * kHaulSlots / 32>(haul_.parts, parts, source, stamped)) /
        2;
    u32 taken = 0;
    if (ready != 0) {
      begin_work(site_);
      taken = take(ready);
      end_work(site_);
    }
    // Reading far ahead would take cache lines from the host just before it writes them.
    place.span = ready <= kIdleSlots / 2 ? kIdleSlots : least(2 * ready, kHaulSlots);
    if (taken == 0) return false;
    place.position += taken;
    // Pairs with the host's check for room, and tells it that these messages have run or are in inboxes.
    if (crew::rank() == 0 && state_.held == 0) store(&lane.consumed, place.position);
    crew::sync();
    return true;
  }

  /// The same with one look, for a porter that has other lanes too.
  template <class Take>
  TROUPE_INLINE bool glance(u32 number, LanePlace& place, Take take) {
    const auto always = [] { return true; };
    return serve(number, place, always, always, take);
  }

  /// Fills in `starts`, and returns the number of whole messages. Together they fit in one page.
  TROUPE_INLINE u32 list_messages(u32 ready) {
    ready = least(ready, kUsableSlots);
    u32 count = 0;
    TROUPE_ROLLED
    for (u32 row = 0; row < ready; row += kWindowSlots) {
      const u32 firsts = crew::select(low_bits(ready - row), [&](u32 slot) {
        return Header::in(load_staged(haul_.parts + 2 * (row + slot))).kind() != Kind::none;
      });
      crew::each(firsts, [&](u32 slot) {
        haul_.starts[count + count_bits(firsts & low_bits(slot))] = static_cast<u8>(row + slot);
      });
      count += count_bits(firsts);
    }
    if (haul_.starts[count - 1] + Header::in(load_staged(message(count - 1))).slots() > ready) return count - 1;
    if (crew::rank() == 0) haul_.starts[count] = static_cast<u8>(ready);
    crew::sync();
    return count;
  }

  [[nodiscard]] TROUPE_INLINE const Part* message(u32 index) const { return haul_.parts + 2 * haul_.starts[index]; }

  /// Copies messages to their inboxes, and returns how many slots. It takes none while the store is low.
  TROUPE_INLINE u32 forward(u32 ready) {
    const StoreLevel store(site_.world());
    const u32 count = list_messages(ready);
    if (crew::share(store.low()) != 0) {
      repay();
      return 0;
    }
    u32 done = 0;
    for (u32 batch = 0; done < count && fund(batch = least(count - done, 32U)); done += batch) {
      u32 spent = 0;
      crew::each_group(
          low_bits(batch),
          [&](u32 item) { return site_.lease->route.home_of({load_staged(message(done + item)).low}); },
          [&](u32 home, u32 group) { spent += post_group(site_.lease->inboxes[home], haul_.starts + done, group); });
      state_.credit -= crew::sum(spent);
    }
    return haul_.starts[done];
  }

  /// With a page in hand for each message no claim can fail, so an accepted message is never lost here.
  TROUPE_INLINE bool fund(u32 messages) {
    if (state_.credit >= messages) return true;
    const World& world = site_.world();
    const u32 wanted = messages + 4 - state_.credit;
    if (crew::once([&] { return draw_mail(world, wanted); }) == 0) {
      repay();
      return false;
    }
    state_.credit += wanted;
    return true;
  }

  /// Posts messages for one home with one claim, and returns the pages that it took.
  TROUPE_INLINE u32 post_group(Inbox& inbox, const u8* starts, u32 group) {
    u32 slots = 0;
    for (u32 left = group; left != 0; left &= left - 1) slots += starts[first_bit(left) + 1] - starts[first_bit(left)];
    const Label label = Label::in(load_staged(haul_.parts + 2 * starts[first_bit(group)]));
    const Claim room = claim(site_.world(), inbox, slots, Fund::prepaid, label);
    Part* to = site_.world().slot(room.position);
    for (u32 left = group; left != 0; left &= left - 1) {
      // The host dates its messages only for a trace.
      const u32 position = static_cast<u32>(to - site_.world().slot(0)) / 2;
      u32 sent = sent_in(haul_.parts + 2 * starts[first_bit(left)]);
      if (sent == 0) sent = date_for(site_.world(), position);
      TROUPE_ROLLED
      for (u32 slot = starts[first_bit(left)], end = starts[first_bit(left) + 1]; slot != end;
           ++slot, to += 2, sent = 0) {
        const Part first = load_staged(haul_.parts + 2 * slot);
        const Part second = load_staged(haul_.parts + 2 * slot + 1);
        store_part(to, first);
        store_part(to + 1, dated(second, sent));
      }
    }
    return room.pages;
  }

  TROUPE_INLINE void repay() {
    if (state_.credit != 0 && crew::rank() == 0) repay_mail(site_.world(), state_.credit);
    state_.credit = 0;
  }

  TROUPE_COLD static void control(Site site, const Part* message) {
    const Header header = Header::in(*message);
    if (header.kind() == Kind::ask) {
      const Census census = take_census(site.world(), unpack<u32>(message));
      if (crew::rank() == 0) answer_with(site, token_in(message), census);
    } else if (crew::rank() == 0) {
      u32 words[kMaxSlots * kSlotWords];
      const u32 count = header.slots() * kSlotWords - 2;
      TROUPE_ROLLED
      for (u32 i = 0; i < count; ++i) words[i] = word_at(message, 2 + i);
      if (header.is_watch()) {
        answer_quietly(site, {message->low}, header.error());
      } else {
        answer_words(site, {message->low}, header.error(), words, count);
      }
    }
    crew::sync();
  }

  Site site_;
  Haul& haul_;
  PorterState state_{0, 0};
};

}  // namespace troupe::detail
