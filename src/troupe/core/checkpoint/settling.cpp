#include <troupe/core/checkpoint/homes.hpp>

#include <numeric>

#include <troupe/core/error.hpp>
#include <troupe/kernels/perform.hpp>

namespace troupe::detail {
namespace {

void need(bool had_memory) {
  if (!had_memory) fail(Error::out_of_memory, "restore: the checkpoint and these pools do not fit under the ceiling");
}

Inbox& inbox_for(const World& world, Address actor) {
  const Route route = world.route(actor.pool());
  return world.granule<Inbox>(route.inboxes)[route.home_of(actor)];
}

void post_to_home_of(const World& world, Address actor, Parts message) {
  const u32 position = claim(world, inbox_for(world, actor), Header::in(message[0]).slots(), Fund::host_reply).position;
  need(position != 0);
  std::ranges::transform(message, world.slot(position), [](const Part& part) { return with_stamp(part, kStampBit); });
}

void post_again(const World& world, const Part* message) {
  const Address target{message->low};
  u32 homes = 1;
  u32 step = 1;
  if (Header::in(*message).kind() == Kind::sweep) {
    const auto sweep = unpack<Sweep>(message);
    const u32 all = world.route(target.pool()).homes;
    step = std::max<u32>(sweep.step, 1);
    homes = std::min(sweep.count, all / std::gcd(step, all));
  }
  for (u32 i = 0; i < homes; ++i) post_to_home_of(world, target.plus(i * step), first_message(message));
}

}  // namespace

PoolMemory house_pool(Image& image, u32 number, u32 homes, const PoolState& positions) {
  const World& world = image.world;
  Chore chore = PoolMemory{homes}.chore(Chore::Op::reserve_pool, number);
  need(reserve_pool(world, chore));
  const PoolMemory memory{homes, chore.extent.buffer.granule};
  std::ranges::fill(image.bytes({memory.start(), memory.bytes()}), std::byte{0});
  *world.at<PoolState>(memory.state()) = positions;
  std::ranges::copy(memory.empty_inboxes(positions), world.at<Inbox>(memory.inboxes()));
  open_pool(world, number, memory.route());
  return memory;
}

std::vector<Part> settle_homes(Image& image, const Contents& contents) {
  const World& world = image.world;
  for (const SavedAlarm& alarm : contents.alarms) {
    need(push_alarm(world, inbox_for(world, alarm.home).alarms, {alarm.due, alarm.name}, 0));
  }
  for (const auto& [topic, actor, id, stride] : contents.subscriptions) {
    if (actor.pool() == kHostPool) continue;
    const Subscriber subscriber{actor, static_cast<std::uint16_t>(id), static_cast<std::uint16_t>(stride), 1};
    need(add_subscriber(world, *find_topic(world, topic), world.route(actor.pool()), subscriber));
  }
  std::vector<Part> for_host;
  each_message(contents.messages, [&](const Part* message) {
    if (Header::in(*message).kind() == Kind::answer || Address{message->low}.pool() == kHostPool) {
      append(for_host, first_message(message));
    } else {
      post_again(world, message);
    }
  });
  return for_host;
}

}  // namespace troupe::detail
