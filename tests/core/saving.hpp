// The fixture of the tests of checkpoints.
#pragma once

#include <filesystem>
#include <numeric>

#include "core/trial.hpp"
#include "kernels/actors/accounts.hpp"

namespace cast {

namespace fs = std::filesystem;
using OldAccount = accounts::Account<1>;
using NewAccount = accounts::Account<2>;

/// TROUPE_TEST_DATA names the folder where the tests run away from their sources.
inline fs::path version_1_file() {
  const char* const folder = std::getenv("TROUPE_TEST_DATA");  // NOLINT(concurrency-mt-unsafe)
  return fs::path(folder != nullptr ? folder : TROUPE_TEST_DATA) / "version1.checkpoint";
}

/// A host actor whose state survives.
struct Treasurer {
  using Accepts = troupe::Messages<accounts::Deposit, accounts::Interest, accounts::Balance>;
  static constexpr troupe::Schema kSchema{"accounts.Treasurer"};

  troupe::Topic<accounts::Interest> interest;
  u64 balance = 0;

  void start(troupe::HostContext& context) const { context.subscribe(*this, interest); }
  [[nodiscard]] std::string save() const { return std::to_string(balance); }
  void load(std::string_view saved) { balance = std::stoull(std::string(saved)); }
  void on(accounts::Deposit deposit) { balance += deposit.coins; }
  void on(accounts::Interest paid) { balance += paid.coins; }
  [[nodiscard]] u64 on(accounts::Balance /*balance*/) const { return balance; }
};

class Saving : public Trial {
 protected:
  Saving() {
    // A child process finds its parent's folder.
    std::string name = testing::UnitTest::GetInstance()->current_test_info()->name();
    std::ranges::replace(name, '/', '-');
    const char* const parent = std::getenv(kOwner);  // NOLINT(concurrency-mt-unsafe)
    is_child_ = parent != nullptr;
    const std::string owner = is_child_ ? parent : std::to_string(getpid());
    setenv(kOwner, owner.c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
    folder = fs::temp_directory_path() / ("troupe-" + owner + "-" + name);
    fs::create_directories(folder);
    path = folder / "state";
  }
  ~Saving() override {
    unsetenv(kOwner);  // NOLINT(concurrency-mt-unsafe)
    if (!is_child_) fs::remove_all(folder);
  }

  /// The back end under test, and the CPU with another number of homes.
  std::vector<std::pair<troupe::Device, troupe::PoolOptions>> destinations() {
    return {{device(), {.processors = on_gpu() ? 3U : 1U}},
            {troupe::find_device("cpu"), {.processors = 1}},
            {device(), {}}};
  }

  template <class A>
  static std::pair<u64, u64> balances_and_visits(troupe::Runtime& where, Range<A> range) {
    where.wait_quiet();
    std::pair<u64, u64> sums;
    for (const A& account : where.read(range)) sums = {sums.first + account.balance, sums.second + account.visits};
    return sums;
  }

  fs::path folder;
  fs::path path;

 private:
  static constexpr const char* kOwner = "TROUPE_TEST_OWNER";
  bool is_child_;
};

}  // namespace cast
