#include <troupe/actors/bridge/checks.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <numeric>
#include <set>

#include <troupe/actors/bridge/wire.hpp>
#include <troupe/core/error.hpp>

namespace troupe::detail::bridge {
namespace {

constexpr u32 kMostPartitions = 4096;

void require(bool holds, const std::string& rule) {
  if (!holds) fail(Error::invalid_argument, "bridge: " + rule);
}

bool is_word(const std::string& text, std::size_t longest, std::string_view punctuation) {
  return !text.empty() && text.size() <= longest && std::ranges::all_of(text, [&](char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9') ||
           punctuation.find(letter) != std::string_view::npos;
  });
}

}  // namespace

void check_options(const BridgeOptions& options) {
  require(is_word(options.prefix, 32, "-"),
          fmt::format("the prefix '{}' must be 1 to 32 letters, digits and -", options.prefix));
  require(options.queue_limit >= kLeastPayload, "queue_limit must be at least 64 KiB");
  require(options.max_clock_lead >= Duration::zero(), "max_clock_lead must not be negative");
  require(options.password.empty() || !options.user.empty(), "a password needs a user");
}

void check_contract(const Contract& contract) {
  require(is_word(contract.name, 64, "-_"),
          fmt::format("the name '{}' must be 1 to 64 letters, digits, - and _", contract.name));
  require(contract.partitions >= 1 && contract.partitions <= (contract.keyed ? kMostPartitions : 1),
          fmt::format("'{}' has {} partitions; a group has 1 to {}, and an actor 1", contract.name, contract.partitions,
                      kMostPartitions));
  std::set<std::pair<std::string, u32>> schemas;
  for (const Form& form : contract.forms) {
    require(!form.name.empty() && form.name.size() <= 255, "a message's schema name must have 1 to 255 bytes");
    require(schemas.emplace(form.name, form.version).second,
            fmt::format("two messages of '{}' are version {} of '{}'", contract.name, form.version, form.name));
  }
}

std::vector<u32> check_export(const Contract& contract, Directories target, const ExportOptions& options) {
  check_contract(contract);
  require(target.first.bits != 0, fmt::format("what is exported as '{}' is empty", contract.name));
  require(options.replicas >= 1 && options.replicas <= 5, "a log has 1 to 5 replicas");
  require(options.keep_for >= std::chrono::seconds(1), "keep_for must be at least a second");
  std::vector<u32> all(contract.partitions);
  std::iota(all.begin(), all.end(), 0);
  std::vector<u32> owned = options.owned.value_or(all);
  std::ranges::sort(owned);
  require(std::ranges::includes(all, owned),
          fmt::format("the owned partitions of '{}' must differ, and be below {}", contract.name, contract.partitions));
  return owned;
}

}  // namespace troupe::detail::bridge
