// The actors whose asks the teams suite times.
#pragma once

#include "../actors.hpp"

namespace bench {

template <class ATeam>
struct Squad {
  using Accepts = troupe::Messages<Query>;
  Totals totals;

  TROUPE_FN Payload on(const Query& query, ATeam& team) {
    team.sync();
    return totals.answer(query);
  }
};

using Squads = troupe::Pool<Squad<troupe::BlockTeam>, Squad<troupe::GridTeam>>;

}  // namespace bench
