// Takes the picture of a running runtime.
#include <troupe/core/checkpoint/checkpoint.hpp>

#include <troupe/core/checkpoint/file.hpp>
#include <troupe/core/checkpoint/freeze.hpp>
#include <troupe/core/checkpoint/homes.hpp>
#include <troupe/core/checkpoint/snapshot.hpp>
#include <troupe/core/patience.hpp>

namespace troupe::detail {
namespace {

class PausedHostActors {
 public:
  explicit PausedHostActors(HostActors& actors) : actors_(actors) {}
  PausedHostActors(const PausedHostActors&) = delete;
  PausedHostActors& operator=(const PausedHostActors&) = delete;
  ~PausedHostActors() { actors_.resume(); }

 private:
  HostActors& actors_;
};

std::vector<SavedPool> storable_pools(Hub& hub) {
  std::vector<SavedPool> pools;
  for (const LivePool* pool : hub.pools()) {
    for (const TypeInfo& type : pools.emplace_back(SavedPool{pool->name(), pool->types()}).types) {
      check_storable(type);
    }
  }
  return pools;
}

/// Senders go on while the pools stand still. Two equal readings in a row show the lanes as they were at one instant,
/// and come soon: at the latest when the lanes are full.
std::vector<u64> settled_tails(Hub& hub) {
  for (std::vector<u64> last;;) {
    std::vector<u64> tails;
    for (LivePool* pool : hub.pools()) {
      for (u32 lane = 0; lane < kLanes; ++lane) tails.push_back(pool->inlet(lane).sent());
    }
    if (tails == last) return tails;
    last = std::move(tails);
  }
}

/// False if the part has no stamp yet.
bool read_part(Lane& lane, u64 part, std::vector<Part>& to) {
  Part content{};
  const bool stamped =
      load_part_if(lane.at(part), content, [&](u64 high) { return stamp_in(high) == Lane::stamp(part); });
  if (stamped) to.push_back(content);
  return stamped;
}

void read_lanes(Hub& hub, std::span<const u64> tails, Clock::time_point deadline, HostMail& mail) {
  Patience patience(time_until(deadline));
  for (LivePool* pool : hub.pools()) {
    for (u32 lane = 0; lane < kOutboxes; ++lane) {
      for (u64 part = 2 * pool->collected[lane]; read_part(pool->link().outward[lane], part, mail.ahead);) ++part;
    }
    for (u32 lane = 0; lane < kLanes; ++lane) {
      const u64 end = lane == kCensusLane ? 0 : 2 * tails[pool->number() * kLanes + lane];
      for (u64 part = 2 * pool->inlet(lane).consumed(); part < end; ++part) {
        while (!read_part(pool->link().inward[lane], part, mail.behind)) {
          if (!patience.wait()) fail(Error::timed_out, "checkpoint: a thread has not finished writing its message");
        }
      }
    }
  }
}

/// With all these locks held, nothing on the host changes but the lanes.
HostMail cut_host(Hub& hub, Clock::time_point deadline, Contents& contents) {
  HostMail mail;
  std::vector<Part> backlog;
  const auto topics = hub.topics.save(contents.subscriptions);
  const auto timers = hub.timers.save(contents.host_timers, contents.last_host_timer);
  const auto queued = hub.backlog.save(backlog);
  const auto mailboxes = hub.host_actors.save(mail.ahead, contents.last_host_actor);
  read_lanes(hub, settled_tails(hub), deadline, mail);
  each_message(backlog, [&](const Part* message) {
    if (message->low != 0) append(mail.behind, first_message(message));  // A census has no target.
  });
  contents.host_calls = hub.calls.save(contents.last_host_call);
  return mail;
}

struct Picture {
  Contents contents;
  HostMail mail;
  std::vector<PoolMemory> pools;
};

Picture take_picture(Hub& hub, Snapshot& snapshot) {
  const Clock::time_point deadline = deadline_after(hub.options.timeout);
  Picture picture;
  Contents& contents = picture.contents;
  const PausedHostActors paused(hub.host_actors);
  hub.host_actors.pause(deadline);
  std::unique_lock names(hub.names.mutex);
  const std::set<u64> named = named_host_actors(hub.names.entries);
  names.unlock();
  contents.host_actors = hub.host_actors.describe(named);

  const std::scoped_lock structure(hub.structure_mutex);
  contents.pools = storable_pools(hub);
  for (const LivePool* pool : hub.pools()) picture.pools.push_back(pool->memory());
  names.lock();
  contents.names = hub.names.entries;
  // A host actor that got its name just now has not saved its state.
  std::erase_if(contents.names, [&](const auto& entry) {
    return !named.contains(entry.second.value[0]) && !named_host_actors({entry}).empty();
  });

  const Freeze freeze(hub, deadline, "checkpoint");
  contents.now = nanoseconds_of(hub.arena.now());
  picture.mail = cut_host(hub, deadline, contents);
  check(hub.failure(), "checkpoint");  // A shutdown may have emptied what the cut read.
  snapshot.take();
  return picture;
}

}  // namespace

void save_checkpoint(Hub& hub, const std::filesystem::path& path, std::string_view application_data) {
  check(in_handler ? Error::would_deadlock : hub.failure(), "checkpoint");
  // The file is locked first, so that of two checkpoints the later picture is the one that stays.
  AtomicFile file(path);
  Image image(hub.arena.plan());
  Snapshot snapshot(hub.arena, image);
  std::unique_lock one_at_a_time(hub.bulk_mutex);
  Picture picture = take_picture(hub, snapshot);
  snapshot.fetch();
  one_at_a_time.unlock();

  const World& world = hub.arena.world();
  Contents& contents = picture.contents;
  contents.application = application_data;
  contents.memory_limit = hub.options.memory_limit;
  contents.salt = image.world.salt = world.salt;
  contents.incarnation = world.incarnation;
  image.world.moves = world.moves;
  image.world.move_slots = world.move_slots;
  vacate_homes(image, picture.pools, picture.mail, contents);
  write_checkpoint(file, contents, image);
}

}  // namespace troupe::detail
