#include <troupe/backends/cuda/handles.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include <troupe/core/error.hpp>

namespace troupe::detail::cuda {
namespace {

constexpr std::chrono::seconds kDeadline{30};
// Copies and chores mostly end within this time, and a sleep would cost more than they do.
constexpr std::chrono::microseconds kSpin{200};
constexpr std::chrono::microseconds kNap{20};

}  // namespace

Context::Context(int index) : device_(device_at(index)) {
  require(driver().cuDevicePrimaryCtxRetain(&handle_, device_), "creating the CUDA context");
}

Context::~Context() {
  if (!stuck()) driver().cuDevicePrimaryCtxRelease(device_);
}

void Context::release(const std::function<void()>& free) const noexcept {
  const Scope scope(*this);
  if (scope.entered() && !stuck()) free();
}

Scope::Scope(const Context& context) noexcept
    : exchanged_(driver().cuThreadExchangeStreamCaptureMode(&mode_) == CUDA_SUCCESS),
      pushed_(driver().cuCtxPushCurrent(context.handle_) == CUDA_SUCCESS) {}

Scope::~Scope() {
  CUcontext popped = nullptr;
  if (pushed_) driver().cuCtxPopCurrent(&popped);
  if (exchanged_) driver().cuThreadExchangeStreamCaptureMode(&mode_);
}

Stream::Stream(Context& context, Priority priority) : context_(context) {
  int lowest = 0;
  int highest = 0;
  require(driver().cuCtxGetStreamPriorityRange(&lowest, &highest), "reading the stream priorities");
  const int level = priority == Priority::urgent ? highest : 0;
  require(driver().cuStreamCreateWithPriority(&handle_, CU_STREAM_NON_BLOCKING, level), "creating a stream");
}

Stream::~Stream() {
  context_.release([this] {
    wait();
    driver().cuStreamDestroy(handle_);
  });
}

void Stream::finish(const char* step) {
  const CUresult result = wait();
  if (result == CUDA_ERROR_NOT_READY) {
    fail(Error::device_lost, fmt::format("{}: the device did not finish in {} s", step, kDeadline.count()));
  }
  require(result, step);
}

CUresult Stream::wait() noexcept {
  const auto start = std::chrono::steady_clock::now();
  for (;;) {
    // The clock comes first, so that a process that was paused looks once more before it gives up.
    const auto waited = std::chrono::steady_clock::now() - start;
    const CUresult result = driver().cuStreamQuery(handle_);
    if (result != CUDA_ERROR_NOT_READY) return result;
    if (waited > kDeadline) {
      context_.give_up();
      return result;
    }
    if (waited > kSpin) std::this_thread::sleep_for(kNap);
  }
}

Event::Event(const Context& context, const Stream& stream) : context_(context) {
  require(driver().cuEventCreate(&handle_, CU_EVENT_DISABLE_TIMING), "creating an event");
  const CUresult recorded = driver().cuEventRecord(handle_, stream.handle());
  if (recorded != CUDA_SUCCESS) driver().cuEventDestroy(handle_);
  require(recorded, "recording an event");
}

Event::~Event() {
  context_.release([this] { driver().cuEventDestroy(handle_); });
}

void Event::synchronise() const noexcept { driver().cuEventSynchronize(handle_); }

Module::Module(const Context& context, const void* fatbin, const std::string& owner) : context_(context) {
  const CUresult result = driver().cuModuleLoadData(&handle_, fatbin);
  if (result == CUDA_ERROR_NO_BINARY_FOR_GPU || result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
    fail(Error::device_unavailable,
         fmt::format("{} has no code for this architecture; add {}{} to TROUPE_CUDA_ARCHITECTURES", owner,
                     attribute(context.device(), CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                     attribute(context.device(), CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)));
  }
  require(result, "loading device code");
}

Module::~Module() {
  context_.release([this] { driver().cuModuleUnload(handle_); });
}

CUfunction Module::kernel(const char* name) const {
  CUfunction function = nullptr;
  require(driver().cuModuleGetFunction(&function, handle_, name), "finding a kernel");
  require(driver().cuFuncLoad(function), "loading a kernel");
  return function;
}

CUdeviceptr Module::variable(const char* name) const {
  CUdeviceptr address = 0;
  require(driver().cuModuleGetGlobal(&address, nullptr, handle_, name), "finding a variable in device code");
  return address;
}

Memory allocate_on_device(const Context& context, std::size_t bytes) {
  CUdeviceptr address = 0;
  const CUresult result = driver().cuMemAlloc(&address, std::max<std::size_t>(bytes, 1));
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    std::size_t free = 0;
    std::size_t total = 0;
    require(driver().cuMemGetInfo(&free, &total), "reading the free device memory");
    fail(Error::out_of_memory,
         fmt::format("{} bytes of device memory are needed, and {} of {} are free", bytes, free, total));
  }
  require(result, "allocating device memory");
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's addresses are integers.
  return {reinterpret_cast<std::byte*>(address),
          [&context, address](std::byte*) { context.release([address] { driver().cuMemFree(address); }); }};
}

Memory allocate_mapped(const Context& context, std::size_t bytes) {
  void* start = nullptr;
  require(driver().cuMemHostAlloc(&start, bytes, CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_PORTABLE),
          fmt::format("pinning {} bytes of host memory", bytes).c_str());
  return {static_cast<std::byte*>(start),
          [&context, start](std::byte*) { context.release([start] { driver().cuMemFreeHost(start); }); }};
}

}  // namespace troupe::detail::cuda
