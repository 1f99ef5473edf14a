#include <troupe/actors/profiler/work/sitting.hpp>

#include <troupe/core/checkpoint/freeze.hpp>

namespace troupe::detail::profiler {

Sitting::~Sitting() {
  if (!instrument_) return;
  failure_of([this] { instrument_->await_device(); });  // The work may have thrown, and left kernels running.
  // If the pools cannot be held, the instrument is still switched off, but stays attached.
  failure_of([this] {
    while_frozen([this] {
      if (detach_) instrument_->detach_at_end();
      instrument_.reset();
    });
  });
}

void Sitting::while_frozen(const std::function<void()>& step) {
  const std::scoped_lock structure(hub_.structure_mutex);
  const Freeze freeze(hub_, deadline_after(hub_.options.timeout), "holding the pools for the profile");
  step();
}

// A lease that is under way would leave no record, and could handle all of the work's messages.
std::string Sitting::start_recording(const Attach& attach) {
  return failure_of([&] {
    std::unique_ptr<Instrument> idle = attach();
    idle->await_device();  // So that earlier kernels do not delay those of the work. One may be waiting for an actor.
    while_frozen([&] {
      std::unique_ptr<Instrument> recording = std::move(idle);
      recording->start_recording();
      instrument_ = std::move(recording);
    });
  });
}

std::string Sitting::stop_recording(std::vector<KernelRun>& runs) {
  return failure_of([&] {
    instrument_->await_device();  // While the pools still run: a kernel of the work may be waiting for an actor.
    while_frozen([&] { runs = instrument_->stop_recording(); });
  });
}

std::string Sitting::count(const std::function<void()>& work, std::size_t launches, std::vector<KernelCounts>& counts) {
  // Not a `Freeze`, since the work may copy to a buffer.
  const std::scoped_lock structure(hub_.structure_mutex);
  const Parking parking(hub_);
  std::string refusal = failure_of([&] {
    parking.await_leases(deadline_after(hub_.options.timeout), "parking the pools for the profile");
    instrument_->start_counting(launches);
  });
  if (!refusal.empty()) return refusal;
  try {
    work();
  } catch (...) {
    failure_of([this] { instrument_->stop_counting(); });  // Before the pools go on.
    throw;
  }
  refusal = failure_of([&] { counts = instrument_->stop_counting(); });
  if (!refusal.empty() || counts.size() == launches) return refusal;
  return fmt::format("the work launched {} kernels, and {} were counted in its second call", launches, counts.size());
}

}  // namespace troupe::detail::profiler
