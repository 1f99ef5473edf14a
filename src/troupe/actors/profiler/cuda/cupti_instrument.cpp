// The instrument of the CUDA back end.
#include <troupe/actors/profiler/cuda/cupti_counters.hpp>
#include <troupe/actors/profiler/cuda/cupti_records.hpp>
#include <troupe/backends/cuda/handles.hpp>
#include <troupe/core/error.hpp>

namespace troupe::detail::cupti {
namespace {

class CuptiInstrument final : public profiler::Instrument {
 public:
  explicit CuptiInstrument(int device) : device_(device), context_(device) {}
  CuptiInstrument(const CuptiInstrument&) = delete;
  CuptiInstrument& operator=(const CuptiInstrument&) = delete;

  ~CuptiInstrument() override {
    const cuda::Scope scope(context_);
    if (detach_) cuda::driver().cuCtxSynchronize();
    counting_.reset();
    recording_.reset();
    subscription_.reset();
    // Until this call CUPTI's hooks stay in the driver, and slow every launch even with nothing enabled.
    if (detach_) library().cuptiFinalize();
  }

  void await_device() override {
    const cuda::Scope scope(context_);
    synchronise();
  }

  void start_recording() override {
    const cuda::Scope scope(context_);
    subscription_ = std::make_unique<Subscription>();
    recording_ = std::make_unique<Recording>();
  }

  std::vector<profiler::KernelRun> stop_recording() override {
    const cuda::Scope scope(context_);
    synchronise();
    std::vector<Record> records = Recording::take();
    recording_.reset();
    recorded_ = Subscription::take();
    if (records.empty() && !recorded_.empty()) fail(Error::device_unavailable, "CUPTI recorded none of the launches");
    return describe(std::move(records), recorded_, device_, limits_of(device_));
  }

  void start_counting(std::size_t launches) override {
    const cuda::Scope scope(context_);
    synchronise();
    counting_ = std::make_unique<Counting>(device_, launches);
    Subscription::take();
  }

  std::vector<profiler::KernelCounts> stop_counting() override {
    const cuda::Scope scope(context_);
    const std::unique_ptr<Counting> counting = std::move(counting_);
    const CUresult finished = cuda::driver().cuCtxSynchronize();
    const std::string difference = mismatch(recorded_, Subscription::take());
    std::vector<profiler::KernelCounts> counts = counting->stop();
    cuda::require(finished, "cuCtxSynchronize");
    if (!difference.empty()) fail(Error::invalid_argument, difference);
    return counts;
  }

  void detach_at_end() override { detach_ = true; }

 private:
  static void synchronise() { cuda::require(cuda::driver().cuCtxSynchronize(), "cuCtxSynchronize"); }

  int device_;
  cuda::Context context_;
  bool detach_ = false;
  std::unique_ptr<Subscription> subscription_;
  std::unique_ptr<Recording> recording_;
  std::unique_ptr<Counting> counting_;
  std::vector<Launch> recorded_;
};

}  // namespace
}  // namespace troupe::detail::cupti

std::unique_ptr<troupe::detail::profiler::Instrument> troupe::detail::profiler::attach_cupti(int device) {
  return std::make_unique<cupti::CuptiInstrument>(device);
}
