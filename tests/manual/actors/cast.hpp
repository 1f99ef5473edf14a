// One pool for all the pages, since each costs a run of nvcc.
#pragma once

#include "clients.hpp"
#include "recipes.hpp"
#include "session.hpp"

namespace manual {

using Cast = troupe::Pool<Account, Archive, Session, troupe::Directory<Session>, Reader, Customer, Book, Ticker, Survey,
                          MovingSum, Wallet, Sensor, Lookout, Card>;

}  // namespace manual
