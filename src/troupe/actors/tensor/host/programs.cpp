// Recording, running and changing programs.
#include <spdlog/fmt/fmt.h>

#include <troupe/actors/tensor/graph/checks.hpp>
#include <troupe/actors/tensor/host/office.hpp>

namespace troupe {
namespace detail::tensor {
namespace {

std::string listed(std::span<const Given> all) {
  std::vector<std::string> each;
  for (const Given& given : all) each.push_back(describe(given.dtype, given.shape));
  return fmt::format("({})", fmt::join(each, "; "));
}

const Tensor& replacement(Office& office, const Weight& old, const std::map<std::string, Tensor>& weights) {
  const auto found = weights.find(old.name);
  if (found == weights.end()) fail(Error::no_such_name, "swap: the new weights lack " + old.name);
  const Tensor& tensor = found->second;
  const std::string call = "swapping " + old.name;
  const Use use(call.c_str(), {old.tensor, tensor});
  use.require_one_dtype(2);
  use.require(tensor.shape() == old.tensor.shape(), "the shapes differ");
  use.require(tensor.strides() == old.tensor.strides() || (tensor.is_dense() && old.tensor.is_dense()),
              "the strides differ");
  office.check_alive(tensor, call.c_str());
  return tensor;
}

/// One that is gone already, or that an actor owns, is not ours to free. This may run the application's deleters, so
/// hold no lock.
void free_retired(Office& office, const std::vector<BufferId>& buffers) {
  for (const BufferId buffer : buffers) office.loans.release(buffer);
}

/// `Tenancy` is not saved, so it learns from the restored programs themselves which weights they use.
void count_restored_programs(Office& office) {
  std::vector<Program> restored = office.roster.programs();
  std::erase_if(restored, [&](const Program& program) { return office.tenancy.knows(Access::inner(program).memory); });
  if (!restored.empty()) office.liaison.catch_up();  // The checkpoint may have caught a swap in the queue.
  for (const Program& program : restored) {
    try {
      office.tenancy.replace(office.liaison.memory_of(program), {}, office.liaison.weights_of(program), false);
    } catch (const Exception& error) {
      if (error.code() != Error::stale_view) throw;
      office.roster.remove(program);
    }
  }
}

/// Where the device cannot write to the host's memory, a buffer takes the place of a tray.
Error run_through_buffer(Liaison& liaison, const Program& program, Envelope envelope, std::span<std::byte> result) {
  const Extent extent = liaison.allocate(result.size());
  const Provisional memory(liaison, extent.buffer);
  envelope.aim_last(extent);
  Output output;
  const Error error = liaison.try_run(program, envelope, output);
  if (error == Error::none) liaison.hub().arena.read(extent, result);
  return error;
}

}  // namespace
}  // namespace detail::tensor

Program Compute::record(const std::vector<Expr>& inputs, const std::vector<Expr>& outputs,
                        const ProgramOptions& options) {
  const detail::tensor::Plan plan = detail::tensor::plan_program(inputs, outputs, options, office_->target);
  const Program program = office_->liaison.install(plan, true);
  office_->tenancy.replace(office_->liaison.memory_of(program), {}, plan.notes.weights, false);
  office_->roster.add(program);
  return program;
}

Error Compute::try_run(const Program& program, const Run& run, Output& output) {
  return office_->liaison.try_run(program, detail::Access::inner(run), output);
}

Error Compute::try_run_into(const Program& program, const Run& run, std::span<std::byte> result) {
  using detail::tensor::Trays;
  if (result.size() > Trays::kBytes) {
    detail::fail(Error::limit_reached,
                 fmt::format("run_into takes a result of at most {} bytes, not {}; pass a tensor to run", Trays::kBytes,
                             result.size()));
  }
  detail::tensor::Envelope envelope = detail::Access::inner(run);
  const detail::World& world = office_->liaison.hub().arena.world();
  if (world.mirror != nullptr) return detail::tensor::run_through_buffer(office_->liaison, program, envelope, result);
  std::byte* tray = office_->trays.take();
  envelope.aim_last(
      {{detail::tensor::kHostGranule, world.incarnation}, reinterpret_cast<detail::u64>(tray), result.size()});
  Output output;
  const Error error = office_->liaison.try_run(program, envelope, output);
  if (error == Error::none) std::copy_n(tray, result.size(), result.data());
  office_->trays.give(tray, error);
  return error;
}

void Compute::explain(Error error, const Program& program, std::initializer_list<detail::tensor::Given> arguments) {
  using detail::tensor::listed;
  std::string text = "run with " + listed(arguments);
  if (error == Error::wrong_shape || error == Error::wrong_dtype || error == Error::invalid_argument ||
      error == Error::limit_reached) {
    const detail::tensor::Heading heading = office_->liaison.heading_of(program);
    const std::vector<detail::tensor::Given> ports = office_->liaison.ports_of(program);
    text += fmt::format(" of a program from {} to {}", listed(std::span(ports).first(heading.inputs)),
                        listed(std::span(ports).subspan(heading.inputs)));
    if (heading.max_length > 1) {
      text += fmt::format(", with a length from {} to {}", heading.min_length, heading.max_length);
    }
  }
  if (error == Error::invalid_argument)
    text +=
        "; arguments are dense, and outputs are in buffers and overlap neither another nor a tensor of the program's";
  if (error == Error::limit_reached) {
    text += fmt::format("; a message has room for {} bytes and a reply for {}, so pass buffers", Run::kMaxBytes,
                        Output::kMaxBytes);
  }
  detail::fail(error, text);
}

void Compute::swap(const Program& program, const std::map<std::string, Tensor>& weights, const SwapOptions& options) {
  using namespace detail::tensor;
  std::unique_lock lock(office_->swap_mutex);
  if (!office_->has_swapped) count_restored_programs(*office_);
  office_->has_swapped = true;
  std::vector<detail::Extent> extents;
  const std::vector<Weight> old = office_->liaison.weights_of(program);
  std::vector<Weight> fresh = old;
  for (Weight& weight : fresh) {
    if (!weight.name.empty()) weight.tensor = replacement(*office_, weight, weights);
    extents.push_back(detail::Access::inner(weight.tensor.view()));
  }
  const detail::BufferId memory = office_->liaison.memory_of(program);
  const Error error = office_->liaison.rebind(program, extents);
  if (error == Error::none || error == Error::timed_out) {
    // A swap that has timed out takes effect later.
    office_->tenancy.replace(memory, old, fresh, options.free_old);
  }
  detail::check(error, "swap");
  const std::vector<detail::BufferId> retired = office_->tenancy.settle(memory, fresh);
  lock.unlock();
  free_retired(*office_, retired);
}

ProgramInfo Compute::info(const Program& program) {
  const detail::tensor::Heading heading = office_->liaison.heading_of(program);
  return {heading.steps - 2, heading.memory_bytes};
}

void Compute::free(const Program& program) {
  const detail::BufferId memory = office_->liaison.memory_of(program);
  detail::check(office_->liaison.release(memory), "free");
  std::unique_lock lock(office_->swap_mutex);
  office_->roster.remove(program);
  const std::vector<detail::BufferId> retired = office_->tenancy.settle(memory, {});
  lock.unlock();
  detail::tensor::free_retired(*office_, retired);
}

}  // namespace troupe
