// Two versions of a program that keeps checkpoints. tests/core/data/version1.checkpoint holds the first, so it and its
// messages must never change.
#pragma once

#include <troupe/actor.hpp>

namespace accounts {

using u32 = std::uint32_t;
using u64 = std::uint64_t;
using troupe::Context;

/// Goes from account to account. Each passes on the coins that it brought.
struct Purse {
  u64 coins;
  u64 random;
  u32 hops;
};
struct Deposit {
  u64 coins;
};
struct Interest {
  u64 coins;
};
struct Balance {};
struct Fail {};
/// Has an account set up all that a checkpoint must keep.
struct Prepare {
  troupe::Topic<Interest> interest;
  troupe::Recipient<Deposit> partner;
  troupe::AnyRef watched;
  troupe::Duration delay;
};
/// Has an account send a deposit to its partner, of the amount in its buffer.
struct Share {};

/// The second version has a larger state, which moves every actor.
template <u32 kVersion>
struct Account {
  using Accepts = troupe::Messages<Purse, Deposit, Interest, Balance, Fail, Prepare, Share, troupe::Down>;
  static constexpr troupe::Schema kSchema{"accounts.Account", kVersion};

  u64 balance = 0;
  u64 visits = 0;
  troupe::Recipient<Deposit> partner{};
  troupe::View<u64> note{};
  u64 starts[kVersion == 1 ? 1 : 5] = {};

  TROUPE_FN void start() { ++starts[0]; }

  TROUPE_FN void on(Purse purse, Context& context) {
    ++visits;
    if (purse.hops == 0) {
      balance += purse.coins;
      return;
    }
    const auto all = context.range(*this);
    const u64 random = purse.random * 6364136223846793005ULL + 1442695040888963407ULL;
    context.tell(all[(random >> 33) % all.size()], Purse{purse.coins, random, purse.hops - 1});
  }
  TROUPE_FN void on(Deposit deposit) { balance += deposit.coins; }
  TROUPE_FN void on(Interest interest) { balance += interest.coins; }
  TROUPE_FN u64 on(Balance /*balance*/) const { return balance; }
  TROUPE_FN void on(Fail /*fail*/, Context& context) const { context.fail(troupe::kApplicationError<1>); }
  TROUPE_FN void on(const Prepare& prepare, Context& context) {
    partner = prepare.partner;
    note = *context.allocate<u64>(1);
    context.open(note)[0] = 20;
    context.subscribe(*this, prepare.interest);
    static_cast<void>(context.monitor(*this, prepare.watched, 300));
    static_cast<void>(context.tell_after(prepare.delay, context.self(*this), Deposit{4000}));
  }
  TROUPE_FN void on(Share /*share*/, Context& context) const { context.tell(partner, Deposit{context.open(note)[0]}); }
  TROUPE_FN void on(troupe::Down down) { balance += down.tag; }
};

using First = troupe::Pool<Account<1>>;
using Second = troupe::Pool<Account<2>>;

}  // namespace accounts
