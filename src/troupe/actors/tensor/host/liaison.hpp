// The host's messages to the worker.
#pragma once

#include <troupe/actors/data/resident.hpp>
#include <troupe/actors/tensor/plan/plan.hpp>
#include <troupe/actors/tensor/pool/pool.hpp>

namespace troupe::detail::tensor {

/// Tests run the GPU's routines on a machine that stands in for one.
struct Setup {
  std::shared_ptr<Hub> hub;
  ComputeOptions options;
  const PoolImage* image;
  bool plans_for_gpu;
};

/// Any call may throw, except `abandon`.
class Liaison {
 public:
  explicit Liaison(const Setup& setup);

  [[nodiscard]] Hub& hub() const { return *hub_; }
  [[nodiscard]] const std::string& name() const { return resident_.name(); }

  /// A tensor's memory, with unknown contents and no owner.
  Extent allocate(u64 bytes);
  /// A buffer of the worker's that starts with those contents. They are in place for later messages from this thread;
  /// with `confirm`, for anyone's.
  BufferId deposit(std::span<const std::byte> contents, u64 bytes, bool confirm);
  /// Frees a buffer after the requests that the worker has.
  Error release(BufferId buffer);
  /// The same without waiting.
  void abandon(BufferId buffer);
  /// Waits for the requests that the worker has.
  void catch_up();
  Error rebind(const Program& program, std::span<const Extent> weights);

  Program install(const Plan& plan, bool confirm);
  Error try_run(const Program& program, const Envelope& envelope, Output& output) const;
  BufferId memory_of(const Program& program);
  Heading heading_of(const Program& program);
  std::vector<Given> ports_of(const Program& program);
  std::vector<Weight> weights_of(const Program& program);

  /// Stops the worker. True once it is sure to touch no memory again.
  bool dismiss();

 private:
  Ref<NativeWorker> worker() { return resident_.actors()[0]; }
  BufferId allocate_buffer(u64 bytes, bool for_worker);

  std::shared_ptr<Hub> hub_;
  Resident<TensorPool, NativeWorker> resident_;
};

}  // namespace troupe::detail::tensor
