// The recorded programs. They are listed among the runtime's names, so that a checkpoint brings the list back.
#pragma once

#include <troupe/actors/tensor/host/liaison.hpp>

namespace troupe::detail::tensor {

class Roster {
 public:
  explicit Roster(Liaison& liaison);

  void add(const Program& program);
  void remove(const Program& program);
  /// Some may be gone: with an earlier worker, or by a `free` that timed out or that a checkpoint cut short.
  [[nodiscard]] std::vector<Program> programs() const;

 private:
  [[nodiscard]] std::string name_of(const Program& program) const;

  Names& names_;
  std::string prefix_;
};

}  // namespace troupe::detail::tensor
