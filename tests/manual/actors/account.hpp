// The account that most pages use, in a pool that can be saved.
#pragma once

#include <troupe/actor.hpp>

namespace manual {

// begin: deposit
struct Deposit {
  static constexpr troupe::Schema kSchema{"bank.Deposit", 1};  // Its name and version on the wire.
  std::int64_t cents;
};
// end: deposit
struct Withdraw {
  std::int64_t cents;
};
struct Balance {};

// begin: fail
constexpr troupe::Error kOverdrawn = troupe::kApplicationError<1>;  // 0 to 127 are yours.
// end: fail

struct Account {
  using Accepts = troupe::Messages<Deposit, Withdraw, Balance>;
  // begin: schema
  static constexpr troupe::Schema kSchema{"bank.Account", 2};
  // end: schema

  std::int64_t balance = 0;
  char currency[4] = "USD";

  TROUPE_FN std::int64_t on(Deposit deposit) { return balance += deposit.cents; }
  // begin: fail
  TROUPE_FN void on(Withdraw withdraw, troupe::Context& context) {
    if (withdraw.cents > balance) return context.fail(kOverdrawn);
    balance -= withdraw.cents;
  }
  // end: fail
  TROUPE_FN std::int64_t on(Balance) const { return balance; }
};

using Bank = troupe::Pool<Account, troupe::Directory<Account>>;

}  // namespace manual
