// Starts the README's pool from source, and deposits an amount twice. It prints the milliseconds from before the
// compiler is loaded until the first reply, whether the code was cached, and the balance.
#include <iostream>
#include <troupe/troupe.hpp>

#include "../../../examples/bank/bank.hpp"
#include "../../timing.hpp"
#include "bank_text.hpp"

int main(int argc, char** argv) try {
  if (argc != 4) throw std::runtime_error("usage: bench_jit_child GPU_INDEX CACHE_FOLDER CENTS");
  const Deposit deposit{std::stoll(argv[3])};
  troupe::Runtime runtime(troupe::find_device("cuda", std::stoi(argv[1])));

  const double began = bench::now_us();
  const auto bank =
      troupe::compile<Bank>(runtime.device(), {.pool = "Bank", .text = std::string(kBankText)}, {.folder = argv[2]});
  const auto account = runtime.start(bank).spawn_one<Account>();
  runtime.tell(account, deposit);
  const std::int64_t balance = runtime.ask(account, deposit);
  std::cout << (bench::now_us() - began) / 1e3 << ' ' << bank.cached() << ' ' << balance << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << "bench_jit_child: " << error.what() << '\n';
  return 1;
}
