#include <troupe/actors/tensor/host/tenancy.hpp>

namespace troupe::detail::tensor {
namespace {

std::set<u64> buffers_in(std::span<const Weight> weights) {
  std::set<u64> names;
  for (const Weight& weight : weights) names.insert(Access::inner(weight.tensor.view()).buffer.name());
  return names;
}

}  // namespace

void Tenancy::replace(BufferId program, std::span<const Weight> old, std::span<const Weight> fresh, bool retire) {
  const std::scoped_lock lock(mutex_);
  std::set<u64>& buffers = buffers_of_[program.name()];
  const auto use = [&](u64 buffer) -> Users& {
    Users& entry = uses_[buffer];
    if (buffers.insert(buffer).second) ++entry.programs;
    return entry;
  };
  for (const u64 buffer : buffers_in(old)) use(buffer).retired |= retire;
  for (const u64 buffer : buffers_in(fresh)) use(buffer).retired = false;
}

std::vector<BufferId> Tenancy::settle(BufferId program, std::span<const Weight> weights) {
  std::set<u64> kept = buffers_in(weights);
  std::vector<BufferId> unused;
  const std::scoped_lock lock(mutex_);
  const auto before = buffers_of_.extract(program.name());
  if (!before) return unused;
  for (const u64 buffer : before.mapped()) {
    if (kept.contains(buffer) || --uses_[buffer].programs != 0) continue;
    if (uses_.extract(buffer).mapped().retired) unused.push_back(BufferId::named(buffer));
  }
  if (!kept.empty()) buffers_of_[program.name()] = std::move(kept);
  return unused;
}

bool Tenancy::knows(BufferId program) {
  const std::scoped_lock lock(mutex_);
  return buffers_of_.contains(program.name());
}

}  // namespace troupe::detail::tensor
