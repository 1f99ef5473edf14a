// The programs for CAF. Messages hold built-in types, which CAF matches fastest, and a reply is a plain send, which
// allocates less than a returned value does.
#pragma once

#include "stage.hpp"

namespace bench::field::with_caf {

struct Ponger : Member {
  using Member::Member;
  caf::behavior handlers() override {
    return {[this](std::uint64_t value) { send(stage.leaders[index], next_random(value)); }};
  }
};

struct Pinger : Member {
  using Member::Member;
  std::uint32_t pings = 0;

  caf::behavior handlers() override {
    return {[this](std::uint64_t value) { ping(value); }, [this](Go) { ping(stage.work.seed_of(index)); }};
  }
  void ping(std::uint64_t value) {
    result = value;
    if (pings++ == stage.work.rounds) return finish();
    send(stage.others[index], value);
  }
};

struct Link : Member {
  using Member::Member;

  caf::behavior handlers() override {
    const std::uint32_t place = index % stage.work.members;
    const std::uint32_t next = index - place + (place + 1) % stage.work.members;
    return {[this, place, next](std::uint64_t value, std::uint32_t hops_left) {
              value = next_random(value ^ place);
              if (hops_left != 0) return send(stage.leaders[next], value, hops_left - 1);
              result = value;
              finish();
            },
            [this, next](Go) {
              send(stage.leaders[next], stage.work.seed_of(index / stage.work.members), stage.work.rounds - 1);
            }};
  }
};

struct Tally : Member {
  using Member::Member;
  std::uint64_t total = 0;

  caf::behavior handlers() override {
    return {[this](std::uint64_t amount) { total += amount; },
            [this](caf::get_atom) { send(stage.leaders[index], total); }};
  }
};

struct Producer : Member {
  using Member::Member;

  caf::behavior handlers() override {
    return {[this](Go) {
              const caf::actor& tally = stage.others[index];
              std::uint64_t random = stage.work.seed_of(index);
              for (std::uint32_t i = 0; i < stage.work.rounds; ++i) send(tally, random = next_random(random));
              send(tally, caf::get_atom::value);
            },
            [this](std::uint64_t total) {
              result = total;
              finish();
            }};
  }
};

struct Hand : Member {
  using Member::Member;
  std::uint32_t done = 0;

  caf::behavior handlers() override {
    return {[this](std::uint64_t random) {
      result += squared_sine(random);
      if (++done == stage.work.rounds) finish();
    }};
  }
};

struct Term : caf::event_based_actor {
  /// It is not scheduled before its first message, nor counted in the system's registry.
  static constexpr caf::spawn_options kCheaply = caf::lazy_init + caf::hidden;
  caf::actor parent;
  std::uint64_t first = 0;

  Term(caf::actor_config& config, caf::actor its_parent) : event_based_actor(config), parent(std::move(its_parent)) {}
  caf::behavior make_behavior() override {
    return {[this](std::uint32_t n) {
              if (n <= 2) return finish(1);
              send(spawn<Term, kCheaply>(caf::actor{this}), n - 1);
              send(spawn<Term, kCheaply>(caf::actor{this}), n - 2);
            },
            [this](std::uint64_t part) {
              if (first != 0) finish(first + part);
              first = part;
            }};
  }
  void finish(std::uint64_t value) {
    send(parent, value);
    quit();
  }
};

/// Starts the first term, and takes its answer.
struct Root : Member {
  using Member::Member;

  caf::behavior handlers() override {
    return {[this](Go) { send(spawn<Term, Term::kCheaply>(caf::actor{this}), stage.work.rounds); },
            [this](std::uint64_t value) {
              result = value;
              finish();
            }};
  }
};

struct Neighbour : Member {
  using Member::Member;
  std::uint64_t random = stage.work.seed_of(index);
  std::uint32_t answered = 0;

  caf::behavior handlers() override {
    return {[this](caf::ping_atom, std::uint32_t from) { send(stage.leaders[from], index); },
            [this](std::uint32_t from) {
              result += from + 1;
              ++answered == stage.work.rounds ? finish() : hail_someone();
            },
            [this](Go) { hail_someone(); }};
  }
  void hail_someone() {
    random = next_random(random);
    send(stage.leaders[random_below(random, stage.leaders.size())], caf::ping_atom::value, index);
  }
};

/// It keeps the orders that it puts off. `await` would leave them in the mailbox, to be matched again and again.
struct Account : Member {
  struct Order {
    std::uint32_t other, cents;
    bool outgoing;
  };
  using Member::Member;
  std::vector<Order> put_off;
  std::size_t taken = 0;
  bool waiting = false;

  caf::behavior handlers() override {
    return {[this](std::uint32_t other, std::uint32_t cents, bool outgoing) {
              const Order order{other, cents, outgoing};
              waiting ? put_off.push_back(order) : carry_out(order);
            },
            [this](caf::ok_atom confirmed) {
              send(stage.leaders[index / stage.work.members], confirmed);
              waiting = false;
              while (!waiting && taken != put_off.size()) carry_out(put_off[taken++]);
            }};
  }
  void carry_out(Order order) {
    waiting = order.outgoing;
    if (order.outgoing) {
      result -= order.cents;
      send(stage.others[order.other], index, order.cents, false);
    } else {
      result += order.cents;
      send(stage.others[order.other], caf::ok_atom::value);
    }
  }
};

struct Teller : Member {
  using Member::Member;

  caf::behavior handlers() override {
    return {[this](caf::ok_atom) {
              if (++result == stage.work.rounds) finish();
            },
            [this](Go) {
              const std::uint32_t first = index * stage.work.members;
              std::uint64_t random = stage.work.seed_of(index);
              for (std::uint32_t i = 0; i < stage.work.rounds; ++i) {
                const Payment payment = payment_for(random = next_random(random), stage.work.members);
                send(stage.others[first + payment.from], first + payment.to, payment.cents, true);
              }
            }};
  }
};

struct Runner : Member {
  using Member::Member;

  caf::behavior handlers() override {
    return {[this](std::uint64_t random, std::uint64_t hops) {
              result += random + 1;
              hops == 0 ? finish() : pass(random, hops);
            },
            [this](Go) { pass(seed_for(index), stage.work.rounds); }};
  }
  void pass(std::uint64_t random, std::uint64_t hops) {
    random = next_random(random);
    send(stage.leaders[random_below(random, stage.leaders.size())], random, hops - 1);
  }
};

}  // namespace bench::field::with_caf
