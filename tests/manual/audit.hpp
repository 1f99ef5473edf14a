// The host actor that several pages use.
#pragma once

#include <string>

#include "actors/account.hpp"

namespace manual {

struct Audit {
  using Accepts = troupe::Messages<Deposit>;
  static constexpr troupe::Schema kSchema{"bank.Audit", 1};
  std::int64_t total = 0;

  std::int64_t on(Deposit deposit) { return total += deposit.cents; }
  [[nodiscard]] std::string save() const { return std::to_string(total); }
  void load(std::string_view saved) { total = std::stoll(std::string(saved)); }
};

}  // namespace manual
