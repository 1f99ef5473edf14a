// The actors of docs/cookbook.md.
#pragma once

#include "account.hpp"

namespace manual {

// begin: answer-later
struct NextPrice {};
struct Trade {
  double price;
};

struct Ticker {
  using Accepts = troupe::Messages<NextPrice, Trade>;
  troupe::Queue<troupe::Request<double>> waiting{};

  TROUPE_FN void on(NextPrice, troupe::Request<double> request, troupe::Context& context) {
    const troupe::Error error = waiting.push(request, context);
    if (error != troupe::Error::none) context.answer(request, error);
  }
  TROUPE_FN void on(Trade trade, troupe::Context& context) {
    while (const auto request = waiting.pop(context)) context.answer(*request, trade.price);
  }
};
// end: answer-later

// begin: gather
struct FindRichest {
  troupe::Range<Account> accounts;
};

struct Survey {
  using Accepts = troupe::Messages<FindRichest, troupe::Reply<std::int64_t>>;
  troupe::Request<std::uint64_t> request{};
  std::size_t awaited = 0;
  std::uint64_t richest = 0;
  std::int64_t most = INT64_MIN;

  TROUPE_FN void on(FindRichest find, troupe::Request<std::uint64_t> asked, troupe::Context& context) {
    request = asked;
    awaited = find.accounts.size();
    troupe::Error error = awaited == 0 ? troupe::Error::invalid_argument : troupe::Error::none;
    for (std::size_t i = 0; i < awaited && error == troupe::Error::none; ++i) {
      error = context.ask(*this, find.accounts[i], Balance{}, i);  // The index is the tag.
    }
    if (error != troupe::Error::none) finish(error, context);
  }
  TROUPE_FN void on(const troupe::Reply<std::int64_t>& reply, troupe::Context& context) {
    if (reply.error != troupe::Error::none) return finish(reply.error, context);
    if (reply.value > most) {
      most = reply.value;
      richest = reply.tag;
    }
    if (--awaited == 0) finish(richest, context);
  }
  TROUPE_FN void finish(troupe::Result<std::uint64_t> outcome, troupe::Context& context) const {
    context.answer(request, outcome);
    context.stop();
  }
};
// end: gather

// begin: grow
struct Sample {
  std::int64_t value;
};

struct MovingSum {
  using Accepts = troupe::Messages<Sample>;
  std::size_t length = 0;
  std::int64_t sum = 0;
  troupe::Queue<Sample> window{};

  TROUPE_FN troupe::Result<std::int64_t> on(Sample sample, troupe::Context& context) {
    if (const troupe::Error error = window.push(sample, context); error != troupe::Error::none) return error;
    sum += sample.value;
    if (window.size() > length) sum -= window.pop(context)->value;
    return sum;
  }
};
// end: grow

// begin: reserve
struct Pay {
  troupe::Ref<Account> seller, broker;
  std::int64_t price, fee;
};

struct Wallet {
  using Accepts = troupe::Messages<Pay>;
  std::int64_t balance = 0;

  TROUPE_FN troupe::Error on(const Pay& pay, troupe::Context& context) {
    if (pay.price + pay.fee > balance) return kOverdrawn;
    if (const troupe::Error error = context.reserve(2); error != troupe::Error::none) return error;
    balance -= pay.price + pay.fee;
    context.tell(pay.seller, Deposit{pay.price});
    context.tell(pay.broker, Deposit{pay.fee});
    return troupe::Error::none;
  }
};
// end: reserve

// begin: publish
struct Reading {
  float celsius;
};
struct Alarm {
  std::uint32_t sensor;
};

struct Sensor {
  using Accepts = troupe::Messages<Reading>;
  troupe::Topic<Alarm> alarms{};

  TROUPE_FN void on(Reading reading, troupe::Context& context) const {
    if (reading.celsius > 90) context.publish(alarms, Alarm{context.index()});
  }
};
// end: publish

// begin: deadline
struct Heartbeat {};
struct Overdue {
  std::uint64_t beat;
};

struct Lookout {
  using Accepts = troupe::Messages<Heartbeat, Overdue>;
  troupe::Topic<Alarm> alarms{};
  troupe::Duration patience{};
  troupe::Timer timer{};
  std::uint64_t beats = 0;

  TROUPE_FN troupe::Error on(Heartbeat, troupe::Context& context) {
    const auto next = context.tell_after(patience, context.self(*this), Overdue{beats + 1});
    if (!next) return next.error();  // The old deadline stands.
    if (timer) context.cancel(timer);
    timer = *next;
    ++beats;
    return troupe::Error::none;
  }
  TROUPE_FN void on(Overdue overdue, troupe::Context& context) const {
    if (overdue.beat == beats) context.publish(alarms, Alarm{context.index()});
  }
};
// end: deadline

// begin: forward
struct Purchase {
  float amount;
};

struct Card {
  using Accepts = troupe::Messages<Purchase>;
  troupe::Program model{};
  float spent = 0;

  TROUPE_FN void on(Purchase purchase, troupe::Request<troupe::Output> request, troupe::Context& context) {
    const float features[] = {purchase.amount, spent};
    spent += purchase.amount;
    const troupe::Error error = context.forward(request, model.actor(), troupe::Run(model, features));
    if (error != troupe::Error::none) context.answer(request, error);
  }
};
// end: forward

}  // namespace manual
