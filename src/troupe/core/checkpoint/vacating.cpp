#include <troupe/core/checkpoint/homes.hpp>

namespace troupe::detail {
namespace {

class Vacator {
 public:
  Vacator(Image& image, Contents& contents) : world_(image.world), contents_(contents) {}

  /// Records a message that has yet to run, of which `progress` says how much has.
  void keep(const Part* message, u32 home, u32 progress) {
    const Address target{message->low};
    const Kind kind = Header::in(*message).kind();
    if (kind == Kind::publication) {
      keep_publication(message, progress);
    } else if (kind == Kind::sweep) {
      keep_sweep(target, unpack<Sweep>(message), home, progress);
    } else if (Part* kept = keep_whole(message); target.bits != kHostSubscribers.bits) {
      forget_reply_cell(kept);
    }
  }

  /// Reads an inbox from its oldest message on, and gives back its pages.
  void empty_inbox(const Inbox& inbox, u32 home) {
    const auto give_back = [&](u32 page) {
      if (page != 0 && page != inbox.own_page) give_mail_page(world_, page);
    };
    // Between the rear and the front, all but the hot actor's messages have run.
    bool behind_front = inbox.hot != 0;
    for (Cursor at = behind_front ? inbox.rear : inbox.front; at.position != position_of(inbox.tail);) {
      const bool is_front = at.position == inbox.front.position;
      if (is_front) at.finished |= inbox.front.finished;
      behind_front = behind_front && !is_front;
      const Part* message = world_.slot(at.position);
      const Header header = Header::in(*message);
      if (header.kind() == Kind::jump) {
        give_back(at.position / kPageSlots);
        at = {jump_target(message), 0};
        continue;
      }
      const bool has_run =
          (at.finished & 1) != 0 || (behind_front && (message->low != inbox.hot || header.kind() >= Kind::sweep));
      if (!has_run) keep(message, home, is_front ? inbox.swept : 0);
      at = {at.position + header.slots(), at.finished >> header.slots()};
    }
    give_back(position_of(inbox.tail) / kPageSlots);
    give_back(inbox.spare);
  }

  void empty_alarms(const Inbox& inbox, Address home) {
    for (u32 i = 0; inbox.alarms != 0 && i < row_at<Alarm>(world_, inbox.alarms).size; ++i) {
      const Alarm alarm = row_at<Alarm>(world_, inbox.alarms)[i];
      if (!alarm.live(world_)) continue;
      // One sender's timers to one actor must stay together, to keep their order.
      const Address target = alarm.periodic() ? home : world_.granule<Ticket>(alarm.granule())->target;
      contents_.alarms.push_back({alarm.due, alarm.name, target.pool() == kHostPool ? home : target});
    }
    free_row<Alarm>(world_, inbox.alarms);
  }

  void empty_topic(u64 name, u32 pool, u32 homes) {
    u32& table = find_topic(world_, name)->tables[pool];
    if (table == 0) return;
    for (const u32 granule : std::span(world_.granule<u32>(table), homes)) {
      each_listener(granule, 0, [&](const Subscriber& subscriber) {
        contents_.subscriptions.push_back({name, subscriber.actor, subscriber.id, subscriber.stride});
      });
      free_row<Subscriber>(world_, granule);
    }
    free_block(world_, std::exchange(table, 0), sizeof(u32) * homes);
  }

  /// Returns what has been kept. Births may run earlier than they would have, and must run before any message to a
  /// sibling.
  std::vector<Part> take() {
    append(births_, std::exchange(messages_, {}));
    return std::exchange(births_, {});
  }

 private:
  template <class Visit>
  void each_listener(u32 granule, u32 first, Visit visit) const {
    for (u32 i = first; granule != 0 && i < row_at<Subscriber>(world_, granule).capacity; ++i) {
      if (const Subscriber& subscriber = row_at<Subscriber>(world_, granule)[i]; subscriber.listens(world_))
        visit(subscriber);
    }
  }

  /// One that has not begun stays one message, for the actors of this home wherever they come to be.
  void keep_publication(const Part* message, u32 progress) {
    const Address target{message->low};
    const Route route = world_.route(target.pool());
    const u32 home = route.home_of(target);
    if (progress == 0 && target.generation() == 0) {
      const Address former = address_of_former_home(target.pool(), home, route.homes);
      keep_whole(copy_for(message, former, Kind::publication, 0).parts);
      return;
    }
    const TopicRecord& topic = *find_topic(world_, token_in_last(first_message(message).back()).bits);
    const u32* word = row_word(world_, topic, target.pool(), home);
    each_listener(word != nullptr ? *word : 0, progress, [&](const Subscriber& subscriber) {
      if (is_meant_for(target, subscriber.actor))
        keep_whole(copy_for(message, subscriber.actor, Kind::ask, subscriber.id).parts);
    });
  }

  Part* keep_whole(const Part* message) {
    const std::size_t at = messages_.size();
    for (const Part& part : first_message(message)) messages_.push_back(with_stamp(part, 0));
    return &messages_[at];
  }

  /// Keeps just this home's share, which other homes will have to pick out.
  void keep_sweep(Address first, const Sweep& sweep, u32 home, u32 progress) {
    if (sweep.op == Sweep::Op::read || sweep.op == Sweep::Op::write) return;  // Its caller has timed out.
    const Route route = world_.route(first.pool());
    const Share share = Share::of(sweep, first, route, home);
    const auto add = [&](u32 item, u32 count) {
      Sweep part = sweep;
      part.count = count;
      part.step = static_cast<std::uint16_t>(count == 1 || share.step == 1 ? 0 : share.step);
      const Address start = first.plus(share.offset + item * share.step);
      if (route.home_of(start) != home) return;
      append(sweep.op == Sweep::Op::birth ? births_ : messages_, pack<Kind::sweep>(start.bits, 0, part).parts);
    };
    if (sweep.step == 0) {
      add(progress, share.count - progress);
    } else {
      for (u32 item = progress; item < share.count; ++item) add(item, 1);
    }
  }

  const World& world_;
  Contents& contents_;
  std::vector<Part> births_;
  std::vector<Part> messages_;
};

}  // namespace

void vacate_homes(Image& image, std::span<const PoolMemory> pools, const HostMail& mail, Contents& contents) {
  const World& world = image.world;
  Vacator vacator(image, contents);
  const auto keep = [&](const Part* message) { vacator.keep(message, 0, 0); };
  each_message(mail.ahead, keep);
  for (u32 pool = 0; pool < pools.size(); ++pool) {
    for (u32 home = 0; home < pools[pool].inbox_count(); ++home) {
      const Inbox& inbox = world.at<Inbox>(pools[pool].inboxes())[home];
      vacator.empty_inbox(inbox, home);
      vacator.empty_alarms(inbox, address_of_home(pool, home));
    }
  }
  contents.messages = vacator.take();
  each_message(mail.behind, keep);
  contents.unsent = vacator.take();

  for (u32 pool = 0; pool < pools.size(); ++pool) {
    for (const auto& [name, entry] : contents.names) {
      if (entry.kind == "Topic") vacator.empty_topic(entry.value[0], pool, pools[pool].homes);
    }
    free_block(world, pools[pool].granule, pools[pool].bytes());
  }
  for (const Move& move : std::span(world.granule<Move>(world.moves), world.move_slots)) {
    if (move.count != 0) contents.moves.push_back(move);
  }
  if (world.move_slots != 0) free_block(world, world.moves, sizeof(Move) * world.move_slots);
}

}  // namespace troupe::detail
