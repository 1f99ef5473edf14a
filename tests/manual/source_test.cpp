// docs/source.md. It is outside the namespace, whose Account is another.
#include "page.hpp"
// begin: compile
#include "rules/account.hpp"  // The program's view of the actors.
// end: compile

namespace {

using ManualSource = manual::Page;
TROUPE_ON_EACH_BACKEND(ManualSource);

troupe::Range<Account> spawn_from_source(troupe::Runtime& runtime) {
  // begin: compile
  auto code =
      troupe::compile<Bank>(runtime.device(), {.pool = "Bank", .file = "rules/bank.hpp", .definitions = {"FEE=5"}});
  auto accounts = runtime.start(code).spawn<Account>(1'000'000);
  // end: compile
  return accounts;
}

TEST_P(ManualSource, AGpuCompilesTheRulesAndTheCpuHasThemBuiltIn) {
  std::filesystem::copy(RULES_FOLDER, "rules");
  troupe::Runtime runtime{device(), manual::kSmall};
  EXPECT_EQ(runtime.ask(runtime.start<Bank>().spawn_one<Account>(), Deposit{100}), 100 - FEE);
  if (on_cpu()) {
    EXPECT_THAT([&] { spawn_from_source(runtime); }, FailsWith(troupe::Error::no_compiler, ""));
  } else {
    EXPECT_EQ(runtime.ask(spawn_from_source(runtime)[7], Deposit{100}), 95);
  }
}

}  // namespace
