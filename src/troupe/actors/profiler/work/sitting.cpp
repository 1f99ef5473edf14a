#include <troupe/actors/profiler/work/sitting.hpp>

#include <troupe/core/checkpoint/freeze.hpp>

namespace troupe::detail::profiler {
namespace {

std::string refusal_of(const std::function<void()>& step) {
  try {
    step();
    return {};
  } catch (const Exception& error) {
    return particulars_of(error);
  }
}

/// Allows no lease. Unlike a `Freeze` it leaves the arena and the keeper alone, since the work may copy to a buffer.
class Parking {
 public:
  explicit Parking(Hub& hub) : hub_(hub), structure_(hub.structure_mutex) {
    for (LivePool* pool : hub_.pools()) pool->freeze();
  }
  Parking(const Parking&) = delete;
  Parking& operator=(const Parking&) = delete;
  ~Parking() {
    for (LivePool* pool : hub_.pools()) pool->thaw();
    hub_.keeper.nudge();
  }

  void await_leases() const {
    const Clock::time_point deadline = deadline_after(hub_.options.timeout);
    for (LivePool* pool : hub_.pools()) {
      if (!pool->await_lease(deadline))
        fail(Error::timed_out, fmt::format("a handler in the pool {} has not returned", pool->name()));
    }
  }

 private:
  Hub& hub_;
  std::scoped_lock<std::mutex> structure_;
};

}  // namespace

Sitting::~Sitting() {
  if (!instrument_) return;
  refusal_of([this] { instrument_->await_device(); });  // The work may have thrown, and left kernels running.
  // If the pools cannot be held, the instrument is still switched off, but stays attached.
  refusal_of([this] {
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
  return refusal_of([&] {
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
  return refusal_of([&] {
    instrument_->await_device();  // While the pools still run: a kernel of the work may be waiting for an actor.
    while_frozen([&] { runs = instrument_->stop_recording(); });
  });
}

std::string Sitting::count(const std::function<void()>& work, std::size_t launches, std::vector<KernelCounts>& counts) {
  const Parking parking(hub_);
  std::string refusal = refusal_of([&] {
    parking.await_leases();
    instrument_->start_counting(launches);
  });
  if (!refusal.empty()) return refusal;
  try {
    work();
  } catch (...) {
    refusal_of([this] { instrument_->stop_counting(); });  // Before the pools go on.
    throw;
  }
  refusal = refusal_of([&] { counts = instrument_->stop_counting(); });
  if (!refusal.empty() || counts.size() == launches) return refusal;
  return fmt::format("the work launched {} kernels, and {} were counted in its second call", launches, counts.size());
}

}  // namespace troupe::detail::profiler
