// The recorded programs. They are listed among the runtime's names, so that a checkpoint brings the list back.
#pragma once

#include <troupe/actors/tensor/host/liaison.hpp>

namespace troupe::detail::tensor {

class Roster {
 public:
  explicit Roster(Liaison& liaison);
  Roster(const Roster&) = delete;
  Roster& operator=(const Roster&) = delete;
  ~Roster();

  void add(const Program& program);
  void remove(const Program& program);
  /// It may hold one that has been freed, if that timed out or a checkpoint came in between.
  [[nodiscard]] std::vector<Program> programs() const;

 private:
  [[nodiscard]] std::string name_of(const Program& program) const;

  Names& names_;
  std::string prefix_;
};

}  // namespace troupe::detail::tensor
