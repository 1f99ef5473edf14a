// A program's view that has drifted from till.hpp: its Sale is larger.
#pragma once

#include "till.hpp"

namespace drifted {

struct Sale {
  std::uint64_t cents;
  std::uint64_t tax;
};

struct Till {
  using Accepts = troupe::Messages<Sale, store::Takings, store::Rally, store::Branch, store::Dawdle>;
  static constexpr troupe::Schema kSchema = store::Till::kSchema;

  std::uint64_t takings = 0;

  std::uint64_t on(Sale sale);
  std::uint64_t on(store::Takings takings_so_far) const;
  void on(store::Rally rally);
  troupe::Ref<store::Till> on(store::Branch branch) const;
  void on(store::Dawdle dawdle) const;
};

using Tills = troupe::Pool<Till>;

inline constexpr const char* kComplaint =
    "the message drifted::Sale of drifted::Till has 16 bytes in the program and 8 bytes in the source";

}  // namespace drifted
