// docs/checkpoints.md.
#include "audit.hpp"
#include "page.hpp"
#include "rules/account.hpp"

namespace manual {
namespace {

using ManualCheckpoints = Page;
TROUPE_ON_EACH_BACKEND(ManualCheckpoints);

TEST_P(ManualCheckpoints, EachRunCarriesOnFromTheLast) {
  const std::filesystem::path path = "bank.checkpoint";
  for (std::int64_t run = 1; run <= 3; ++run) {
    troupe::Runtime runtime{device(), kSmall};
    // begin: restore
    auto bank = runtime.start<Bank>();  // The same pools, in the same order.
    std::string position;
    if (std::filesystem::exists(path)) {
      position = runtime.restore(path);
      runtime.revive<Audit>("audit", executor);
    } else {
      runtime.name("accounts", bank.spawn<Account>(100'000));
      runtime.name("audit", runtime.spawn_on_host<Audit>(executor));
    }
    auto accounts = runtime.find<troupe::Range<Account>>("accounts");
    // end: restore
    EXPECT_EQ(runtime.ask(accounts[99'999], Deposit{10}), 10 * run);
    EXPECT_EQ(runtime.ask(runtime.find<troupe::Ref<Audit>>("audit"), Deposit{7}), 7 * run);
    EXPECT_EQ(position, std::string(run - 1, '+'));
    position += '+';
    // begin: restore
    runtime.checkpoint(path, position);  // Later, with a few bytes of your own.
    // end: restore
  }
}

// begin: upgrade
struct AccountV1 {
  static constexpr troupe::Schema kSchema{"bank.Account", 1};
  std::int64_t balance;
};
// end: upgrade

TEST_P(ManualCheckpoints, AnUpgradeGivesOldAccountsACurrency) {
  const std::filesystem::path path = "bank.checkpoint";
  {
    troupe::Runtime old{device(), kSmall};
    old.name("accounts", old.start<::Bank>().spawn<::Account>(3, 250));
    old.checkpoint(path);
  }
  troupe::Runtime runtime{device(), kSmall};
  runtime.start<Bank>();
  EXPECT_THAT([&] { runtime.restore(path); }, FailsWith(troupe::Error::bad_checkpoint, "bank.Account"));
  // begin: upgrade
  const auto in_euros = [](const AccountV1& old) { return Account{old.balance, "EUR"}; };
  runtime.restore(path, {troupe::upgrade<AccountV1>(in_euros)});
  // end: upgrade
  const Account last = runtime.read(runtime.find<troupe::Range<Account>>("accounts")).at(2);
  EXPECT_EQ(last.balance, 250);
  EXPECT_STREQ(last.currency, "EUR");
}

}  // namespace
}  // namespace manual
