// Checks the answers of the programs that bench_teams times.
#include "field.hpp"

int main(int argc, char** argv) {
  const bench::Suite suite{"field", "Checks the compared programs at small sizes.", {{"check", bench::check_field}}};
  return bench::run_suite(suite, argc, argv);
}
