#include <iostream>
#include <troupe/troupe.hpp>

#include "bank.hpp"

int main() {
  troupe::Runtime runtime{troupe::best_device()};  // A GPU, or else the CPU.
  auto accounts = runtime.start<Bank>().spawn<Account>(1'000'000);
  runtime.tell(accounts[7], Deposit{250});
  std::cout << runtime.ask(accounts[7], Deposit{100}) << '\n';  // 350
}
