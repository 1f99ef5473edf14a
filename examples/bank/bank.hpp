#pragma once  // bank.hpp
#include <troupe/actor.hpp>

struct Deposit {
  std::int64_t cents;
};
struct Account {
  using Accepts = troupe::Messages<Deposit>;
  std::int64_t balance = 0;
  TROUPE_FN std::int64_t on(Deposit deposit) { return balance += deposit.cents; }  // The return value is the reply.
};
using Bank = troupe::Pool<Account>;
