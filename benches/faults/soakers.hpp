// The actors of the soak. Every message has a sequence number and a check value, which its receiver verifies.
#pragma once

#include <troupe/actor.hpp>

#include "../totals.hpp"

namespace bench {

/// One in this many hops makes its node fail, and another makes it spawn.
inline constexpr std::uint64_t kSoakRarity = 4096;
inline constexpr std::uint32_t kSoakLinks = 2;
inline constexpr std::uint32_t kErrandMessages = 3;

struct Packet {
  std::uint64_t random;
  std::uint32_t hops;
  std::uint32_t number : 23;  ///< Its place among the messages over this link.
  std::uint32_t link : 1;
  std::uint32_t check : 8;

  [[nodiscard]] TROUPE_FN std::uint32_t expected_check() const { return seed_for(random + hops + number) >> 56; }
};
struct Launch {
  std::uint64_t random;
  std::uint32_t hops;
};
struct Task {
  std::uint64_t number;
  std::uint64_t check;
};
/// What an errand reports as it stops.
struct ErrandDone {
  bool right;
};

/// A short-lived actor, and also the slow one that the host floods.
struct Errand {
  using Accepts = troupe::Messages<Task>;
  troupe::Recipient<ErrandDone> parent;
  std::uint32_t effort = 0;
  std::uint64_t next = 0;
  std::uint64_t violations = 0;
  std::uint64_t work = 1;

  TROUPE_FN void on(Task task) {
    violations += task.number != next++ || task.check != seed_for(task.number) ? 1 : 0;
    for (std::uint32_t i = 0; i < effort; ++i) work = next_random(work);
  }
  TROUPE_FN void stop(troupe::Error /*reason*/, troupe::Context& context) const {
    context.tell(parent, ErrandDone{next == kErrandMessages && violations == 0});
  }
};

/// Has one link out and one in for each of two strides through its range, whose size is a power of two.
struct Node {
  using Accepts = troupe::Messages<Packet, Launch, ErrandDone>;

  std::uint64_t received = 0;
  std::uint64_t sum = 0;  ///< Of the random values that it has sent, less those that it has received.
  std::uint32_t next_out[kSoakLinks] = {};
  std::uint32_t next_in[kSoakLinks] = {};
  std::uint32_t violations = 0;
  std::uint32_t failures = 0;
  std::uint32_t restarts = 0;
  std::uint32_t errands = 0;
  std::uint32_t errands_done = 0;

  TROUPE_FN void restart(const Node& old, troupe::Error /*cause*/) {
    *this = old;
    ++restarts;
  }

  TROUPE_FN void on(Launch launch, troupe::Context& context) { pass_on(launch.random, launch.hops, context); }
  TROUPE_FN void on(ErrandDone done) { ++(done.right ? errands_done : violations); }

  TROUPE_FN void on(Packet packet, troupe::Context& context) {
    ++received;
    sum -= packet.random;
    const std::uint32_t expected = packet.link == 0 ? next_in[0]++ : next_in[1]++;
    violations += packet.number != expected % (1U << 23) || packet.check != packet.expected_check() ? 1 : 0;
    if (packet.hops > 1) pass_on(packet.random, packet.hops - 1, context);
    if (packet.random % kSoakRarity == 0) {
      ++failures;
      context.fail(troupe::kApplicationError<0>);
    } else if (packet.random % kSoakRarity == 1) {
      send_on_errand(context);
    }
  }

  TROUPE_FN void pass_on(std::uint64_t random, std::uint32_t hops, troupe::Context& context) {
    random = next_random(random);
    const std::uint32_t link = random >> 63;
    Packet packet{random, hops, (link == 0 ? next_out[0]++ : next_out[1]++) % (1U << 23), link, 0};
    packet.check = packet.expected_check();
    sum += random;
    const auto nodes = context.range(*this);
    context.tell(nodes[(context.index() * (link == 0 ? 40'503U : 69'069U) + 1 + link) & (nodes.size() - 1)], packet);
  }

  TROUPE_FN void send_on_errand(troupe::Context& context) {
    ++errands;
    const auto errand = *context.spawn_one<Errand>(troupe::Recipient<ErrandDone>(context.self(*this)));
    for (std::uint64_t i = 0; i < kErrandMessages; ++i) context.tell(errand, Task{i, seed_for(i)});
    context.stop(errand);
  }
};

using Soakers = troupe::Pool<Node, Errand>;

}  // namespace bench
