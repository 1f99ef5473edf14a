// What a program knows of a pool whose handlers, in till_rules.hpp, it compiles at run time.
#pragma once

#include <cstdint>
#include <troupe/actor.hpp>

namespace store {

struct Till;

struct Sale {
  std::uint64_t cents;
};
struct Takings {};
/// A sale of one cent, which goes to and fro between two tills.
struct Rally {
  troupe::Ref<Till> partner;
  std::uint64_t left;
};
/// Has a till spawn another, which starts with its takings.
struct Branch {};
struct Dawdle {
  troupe::Duration time;
};

struct Till {
  using Accepts = troupe::Messages<Sale, Takings, Rally, Branch, Dawdle>;
  static constexpr troupe::Schema kSchema{"store.Till", 1};

  std::uint64_t takings = 0;

  TROUPE_FN std::uint64_t on(Sale sale);
  TROUPE_FN std::uint64_t on(Takings takings_so_far) const;
  TROUPE_FN void on(Rally rally, troupe::Context& context);
  TROUPE_FN troupe::Result<troupe::Ref<Till>> on(Branch branch, troupe::Context& context) const;
  TROUPE_FN void on(Dawdle dawdle, troupe::Context& context) const;
};

using Tills = troupe::Pool<Till>;

}  // namespace store
