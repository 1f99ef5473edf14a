// The program's view of a pool from source. Its account is also version 1 of the one in actors/account.hpp.
#pragma once

#include <troupe/actor.hpp>

struct Deposit {
  static constexpr troupe::Schema kSchema{"bank.Deposit", 1};
  std::int64_t cents;
};

struct Account {
  using Accepts = troupe::Messages<Deposit>;
  static constexpr troupe::Schema kSchema{"bank.Account", 1};
  std::int64_t balance = 0;

  TROUPE_FN std::int64_t on(Deposit deposit);
};

using Bank = troupe::Pool<Account>;
