// The handlers of a till. Each sale counts MARKUP times, so a reply tells which code has run.
#pragma once

#include "till.hpp"

#ifndef MARKUP
#define MARKUP 1
#endif

namespace store {

TROUPE_FN std::uint64_t Till::on(Sale sale) { return takings += MARKUP * sale.cents; }

TROUPE_FN std::uint64_t Till::on(Takings /*takings_so_far*/) const { return takings; }

TROUPE_FN void Till::on(Rally rally, troupe::Context& context) {
  on(Sale{1});
  if (rally.left > 1) context.tell(rally.partner, Rally{context.self(*this), rally.left - 1});
}

TROUPE_FN troupe::Result<troupe::Ref<Till>> Till::on(Branch /*branch*/, troupe::Context& context) const {
  return context.spawn_one<Till>(takings);
}

TROUPE_FN void Till::on(Dawdle dawdle, troupe::Context& context) const {
  for (const troupe::Duration began = context.now(); context.now() - began < dawdle.time;) {
  }
}

}  // namespace store
