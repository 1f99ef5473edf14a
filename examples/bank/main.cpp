// bank: the README's round trip, with the options that every example has.
#include <CLI/CLI.hpp>
#include <iostream>
#include <troupe/troupe.hpp>

#include "bank.hpp"
#include "profiling.hpp"

int main(int argc, char** argv) try {
  std::string device;
  std::string profile;
  CLI::App app("Makes two deposits in one of a million accounts, and prints its balance.");
  app.add_option("--device", device, "cpu or cuda (default: the best)");
  app.add_option("--profile", profile, examples::kProfileHelp);
  CLI11_PARSE(app, argc, argv);

  troupe::Runtime runtime{device.empty() ? troupe::best_device() : troupe::find_device(device)};
  const auto finish_profile = examples::start_profiling(runtime, profile);
  const auto accounts = runtime.start<Bank>().spawn<Account>(1'000'000);
  runtime.tell(accounts[7], Deposit{250});
  std::cout << runtime.ask(accounts[7], Deposit{100}) << '\n';
  finish_profile();
  return 0;
} catch (const std::exception& error) {
  std::cerr << "bank: " << error.what() << '\n';
  return 1;
}
