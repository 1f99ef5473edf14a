#include <troupe/actors/tensor/host/roster.hpp>

namespace troupe::detail::tensor {

Roster::Roster(Liaison& liaison) : names_(liaison.hub().names), prefix_(liaison.name() + ".program.") {}

void Roster::add(const Program& program) { names_.set(name_of(program), named(program)); }

void Roster::remove(const Program& program) {
  const std::scoped_lock lock(names_.mutex);
  names_.entries.erase(name_of(program));
}

std::vector<Program> Roster::programs() const {
  std::vector<Program> found;
  const std::scoped_lock lock(names_.mutex);
  for (const auto& [name, entry] : names_.entries) {
    if (name.starts_with(prefix_)) found.push_back(from_words<Program>(entry.value.data()));
  }
  return found;
}

std::string Roster::name_of(const Program& program) const {
  return prefix_ + std::to_string(Access::inner(program).memory.name());
}

}  // namespace troupe::detail::tensor
