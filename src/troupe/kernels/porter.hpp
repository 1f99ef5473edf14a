// A porter: the crew that reads lanes from the host and hands their messages to the homes.
#pragma once

#include <troupe/kernels/census.hpp>
#include <troupe/kernels/dispatch.hpp>

namespace troupe::detail {

/// A read across the link is slow, so a busy porter fetches several windows with each.
inline constexpr u32 kHaulSlots = 4 * kWindowSlots;

/// A porter's place in one lane.
struct LanePlace {
  u64 position;
  u32 span;
};

class Porter {
 public:
  TROUPE_INLINE Porter(const Site& site, Part* room) : site_(site), room_(room) {}

  /// Serves a lane of messages. `deliver(window)` may run a lone message on the spot. False if nothing moved.
  template <class Deliver>
  TROUPE_INLINE bool serve_messages(u32 number, LanePlace& place, Deliver deliver) {
    return serve(number, place,
                 [&](const Window& window) { return (window.messages == 1 && deliver(window)) || forward(window); });
  }

  /// Serves the answer lane or the census lane, which overload never holds up.
  TROUPE_INLINE bool serve_control(u32 number, LanePlace& place) {
    return serve(number, place, [&](const Window& window) {
      for (u32 left = window.messages; left != 0; left &= left - 1) control(site_, window.at(first_bit(left)));
      return true;
    });
  }

  /// Runs a message in the place of its home, if that is in this block and has nothing queued. The outcome is that
  /// of posting the message and taking it out at once, without two trips through memory.
  template <class P>
  TROUPE_INLINE bool run_directly(const Window& window) {
    const Address target{window.target(0)};
    Site site = site_;
    site.home = site.lease->route.home_of(target);
    if (site.home >> kHomeShift != site_.home >> kHomeShift) return false;
    const u32 left = crew::once([&]() -> u32 {
      Door& door = site.block->doors[site.home % kHomes];
      if (!take_flag(&door.taken)) return 1;
      const u64 tail = load(&site.lease->inboxes[site.home].tail);
      Progress progress;
      const auto nothing_queued = [&] { return tail == tail_at(door.position) && door.hot != target.bits; };
      run_messages<P>(site, window.parts, target, 1, nothing_queued, progress);
      give_flag(&door.taken);
      if (progress.handled != 0) fetch_add(&site.lease->state->handled, 1);
      return progress.left;
    });
    return left == 0;
  }

  TROUPE_INLINE void leave() { repay(); }

 private:
  template <class Take>
  TROUPE_INLINE bool serve(u32 number, LanePlace& place, Take take) {
    Lane& lane = site_.lease->link->inward[number];
    const u64 first = 2 * place.position;
    const auto source = [&](u32 i) { return lane.at(first + i); };
    const auto stamped = [&](u32 i, u64 high) { return stamp_in(high) == Lane::stamp(first + i); };
    const u32 ready =
        (place.span <= kWindowSlots / 2 ? crew::gather<1>(room_, 2 * place.span, source, stamped)
                                        : crew::gather<2 * kHaulSlots / 32>(room_, 2 * place.span, source, stamped)) /
        2;
    u32 taken = 0;
    while (taken < ready) {
      const Window window = parse(room_ + 2 * taken, least(ready - taken, kWindowSlots));
      if (window.slots == 0 || !take(window)) break;
      taken += window.slots;
    }
    // Reading far ahead would take cache lines from the host just before it writes them.
    place.span = ready <= kIdleSlots / 2 ? kIdleSlots : least(2 * ready, kHaulSlots);
    if (taken == 0) return false;
    place.position += taken;
    // Pairs with the host's check for room, and tells it that these messages have run or are in inboxes.
    if (crew::rank() == 0) store(&lane.consumed, place.position);
    return true;
  }

  /// Copies a window's messages to their inboxes. False, with nothing copied, while the store is low.
  TROUPE_INLINE bool forward(const Window& window) {
    const World& world = site_.world();
    // With a page in hand for each message no claim can fail, so an accepted message is never lost here.
    if (credit_ < count_bits(window.messages)) {
      const u32 wanted = count_bits(window.messages) + 4 - credit_;
      if (crew::once([&] { return !store_is_low(world) && draw_mail(world, wanted); }) == 0) {
        repay();
        return false;
      }
      credit_ += wanted;
    }
    u32 spent = 0;
    crew::each_group(
        window.messages, [&](u32 slot) { return site_.lease->route.home_of({window.target(slot)}); },
        [&](u32 home, u32 group) {
          u32 slots = 0;
          for (u32 left = group; left != 0; left &= left - 1) slots += window.header(first_bit(left)).slots();
          const Claim room = claim(world, site_.lease->inboxes[home], slots, Fund::prepaid);
          spent += room.pages;
          Part* to = world.slot(room.position);
          for (u32 left = group; left != 0; left &= left - 1) {
            const Part* from = window.at(first_bit(left));
            for (const Part* end = from + 2 * Header::in(*from).slots(); from != end; from += 2, to += 2) {
              store_part(to, from[0]);
              store_part(to + 1, from[1]);
            }
          }
        });
    credit_ -= crew::sum(spent);
    return true;
  }

  TROUPE_INLINE void repay() {
    if (credit_ != 0 && crew::rank() == 0) repay_mail(site_.world(), credit_);
    credit_ = 0;
  }

  TROUPE_COLD static void control(Site site, const Part* message) {
    const Header header = Header::in(*message);
    if (header.kind() == Kind::ask) {
      const Census census = take_census(site.world(), unpack<u32>(message));
      if (crew::rank() == 0) answer_with(site, token_in(message), census);
    } else if (crew::rank() == 0) {
      u32 words[kMaxSlots * kSlotWords];
      const u32 count = header.slots() * kSlotWords - 2;
      for (u32 i = 0; i < count; ++i) words[i] = word_at(message, 2 + i);
      answer_words(site, {message->low}, header.error(), words, count);
    }
    crew::sync();
  }

  Site site_;
  Part* room_;
  u32 credit_ = 0;
};

}  // namespace troupe::detail
