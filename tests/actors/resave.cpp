// resave FROM TO: loads a model and saves it as one file, for compare_loads.py.
#include <iostream>
#include <troupe/storage.hpp>

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: resave FROM TO");
  troupe::Runtime runtime{troupe::best_device()};
  troupe::Storage storage{runtime};
  const troupe::Model model = storage.load(argv[1]);
  storage.save(argv[2], model.tensors(), {.metadata = model.contents().metadata});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
