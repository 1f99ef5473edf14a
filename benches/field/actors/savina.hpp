// The pool of all the Savina programs. The actors that bear on an answer keep their part of it in `result`.
#pragma once

#include "banking.hpp"
#include "big.hpp"
#include "counting.hpp"
#include "fibonacci.hpp"
#include "fork_join.hpp"
#include "ping_pong.hpp"
#include "ring.hpp"

namespace bench::field {

using Savina = troupe::Pool<Pinger, Ponger, Link, Producer, Tally, Hand, Term, Neighbour, Teller, Account>;

}  // namespace bench::field
