// Banking: a teller orders transfers, and an account takes no other order until its transfer has been confirmed.
#pragma once

#include "go.hpp"

namespace bench::field {

struct Account;
struct Teller;

struct Order {
  troupe::Ref<Account> other;
  std::uint32_t cents;
  bool outgoing;  ///< A transfer to `other`, or else a deposit from it.
};
struct Confirmed {};

struct Teller {
  using Accepts = troupe::Messages<Confirmed, Go>;
  Cue cue;
  troupe::Range<Account> accounts;
  std::uint64_t random = 0;
  std::uint32_t sent = 0;
  std::uint64_t result = 0;

  TROUPE_FN void start(troupe::Context& context) {
    random = cue.work.seed_of(context.index());
    context.subscribe(*this, cue.go);
  }
  TROUPE_FN void on(Go go, troupe::Context& context);
  TROUPE_FN void on(Confirmed /*confirmed*/) { ++result; }
};

struct Account {
  using Accepts = troupe::Messages<Order, Confirmed>;
  troupe::Ref<Teller> teller;
  std::uint64_t result = 0;  ///< The balance, which wraps when it is overdrawn.
  troupe::Queue<Order> put_off{};
  bool waiting = false;

  TROUPE_FN void on(Order order, troupe::Context& context) {
    if (!waiting) return carry_out(order, context);
    if (const troupe::Error error = put_off.push(order, context); error != troupe::Error::none) context.fail(error);
  }
  TROUPE_FN void on(Confirmed confirmed, troupe::Context& context) {
    context.tell(teller, confirmed);
    waiting = false;
    while (!waiting && !put_off.empty()) carry_out(*put_off.pop(context), context);
  }
  TROUPE_FN void carry_out(Order order, troupe::Context& context) {
    waiting = order.outgoing;
    if (order.outgoing) {
      result -= order.cents;
      context.tell(order.other, Order{context.self(*this), order.cents, false});
    } else {
      result += order.cents;
      context.tell(order.other, Confirmed{});
    }
  }
};

TROUPE_FN inline void Teller::on(Go go, troupe::Context& context) {
  const std::uint32_t first = context.index() * cue.work.members;
  do {
    random = next_random(random);
    const Payment payment = payment_for(random, cue.work.members);
    context.tell(accounts[first + payment.from], Order{accounts[first + payment.to], payment.cents, true});
    ++sent;
  } while (sent != cue.work.rounds && sent % kBurst != 0);
  if (sent != cue.work.rounds) context.tell(context.self(*this), go);
}

}  // namespace bench::field
