// The source of that pool. It is built in too, for the CPU.
#pragma once

// begin: rules
#include "account.hpp"

TROUPE_FN std::int64_t Account::on(Deposit deposit) { return balance += deposit.cents - FEE; }
// end: rules
