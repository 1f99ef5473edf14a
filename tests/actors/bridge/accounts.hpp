// The actors that the bridge's tests export, and one that calls them from a pool.
#pragma once

#include <troupe/actor.hpp>

namespace accounts {

using i64 = std::int64_t;
using u64 = std::uint64_t;

/// Replies with the balance, and refuses to make it negative.
struct Deposit {
  static constexpr troupe::Schema kSchema{"bank.Deposit", 1};
  i64 cents;
};
inline constexpr troupe::Error kOverdrawn = troupe::kApplicationError<7>;

/// An account's events are numbered from 1, so that it notices one that is lost, repeated or out of order.
struct Event {
  static constexpr troupe::Schema kSchema{"bank.Event", 1};
  u64 serial;
  troupe::HybridTime at{};
};
struct Read {
  static constexpr troupe::Schema kSchema{"bank.Read", 1};
};
struct Statement {
  u64 events;
  u64 faults;
  troupe::HybridTime last;
};
/// The largest that travels by key, and of an odd size. It comes back reversed.
struct Mirror {
  static constexpr troupe::Schema kSchema{"bank.Mirror", 1};
  unsigned char bytes[230];
  bool flag;
};
/// Is never answered.
struct Hang {
  static constexpr troupe::Schema kSchema{"bank.Hang", 1};
};
/// Is never exported.
struct Wipe {
  static constexpr troupe::Schema kSchema{"bank.Wipe", 1};
};

struct Account {
  static constexpr troupe::Schema kSchema{"bank.Account", 1};
  using Accepts = troupe::Messages<Wipe, Deposit, Event, Read, Mirror, Hang>;

  i64 balance = 0;
  Statement statement{};

  TROUPE_FN void on(Wipe /*order*/) { balance = 0; }
  TROUPE_FN troupe::Result<i64> on(Deposit deposit) {
    if (balance + deposit.cents < 0) return kOverdrawn;
    return balance += deposit.cents;
  }
  TROUPE_FN u64 on(Event event) {
    if (event.serial != ++statement.events || !(statement.last < event.at)) ++statement.faults;
    statement.last = event.at;
    return statement.events;
  }
  TROUPE_FN Statement on(Read /*question*/) const { return statement; }
  TROUPE_FN Mirror on(const Mirror& mirror) const {
    Mirror image{{}, !mirror.flag};
    for (unsigned i = 0; i < sizeof image.bytes; ++i) image.bytes[i] = mirror.bytes[sizeof image.bytes - 1 - i];
    return image;
  }
  TROUPE_FN void on(Hang /*question*/, troupe::Request<void> /*dropped*/) {}
};

/// Tells each of the first accounts its key in cents, asks it for one more, and replies with the sum of the balances.
struct Round {
  troupe::Keyed<Account> group;
  u64 count;
};

struct Teller {
  static constexpr troupe::Schema kSchema{"bank.Teller", 1};
  using Accepts = troupe::Messages<Round, troupe::Reply<i64>>;

  troupe::Request<i64> request{};
  u64 awaited = 0;
  i64 sum = 0;

  TROUPE_FN void on(Round round, troupe::Request<i64> asker, troupe::Context& context) {
    *this = {asker, round.count, 0};
    for (u64 key = 0; key < round.count; ++key) {
      context.tell(round.group[key], Deposit{static_cast<i64>(key)});
      context.ask(*this, round.group[key], Deposit{1});
    }
  }
  TROUPE_FN void on(troupe::Reply<i64> reply, troupe::Context& context) {
    sum += reply.value;
    if (reply.error != troupe::Error::none) {
      context.answer(request, reply.error);
    } else if (--awaited == 0) {
      context.answer(request, sum);
    }
  }
};

using Branch = troupe::Pool<Account, troupe::Directory<Account>, Teller>;

}  // namespace accounts
