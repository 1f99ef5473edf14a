#include <troupe/backends/cuda/driver.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include <troupe/core/error.hpp>
#include <troupe/core/shared_library.hpp>

// Two steps, so that cuda.h's renaming happens before the name becomes text.
#define TROUPE_QUOTE(name) #name
#define TROUPE_RESOLVE(name) library.find(TROUPE_QUOTE(name), api.name);

namespace troupe::detail::cuda {
namespace {

// Machine code runs on any driver of its toolkit's major version; cuFuncLoad came with 12.4.
constexpr int kOldestDriver = std::max(CUDA_VERSION / 1000 * 1000, 12040);

std::string release(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

std::string text_of(const Driver& api, CUresult result) {
  const char* name = nullptr;
  const char* text = nullptr;
  if (api.cuGetErrorName(result, &name) != CUDA_SUCCESS || api.cuGetErrorString(result, &text) != CUDA_SUCCESS) {
    return fmt::format("CUDA error {}", static_cast<int>(result));
  }
  return fmt::format("{} ({})", text, name);
}

Driver load_driver() {
  const SharedLibrary library("libcuda.so.1", Error::device_unavailable, "the NVIDIA driver",
                              "no NVIDIA driver is installed");
  Driver api;
  TROUPE_RESOLVE(cuDriverGetVersion)
  if (int version = 0; api.cuDriverGetVersion(&version) == CUDA_SUCCESS && version < kOldestDriver) {
    fail(Error::device_unavailable,
         fmt::format("the NVIDIA driver is too old: it runs CUDA {}, and this build needs {}", release(version),
                     release(kOldestDriver)));
  }
  TROUPE_CUDA_FUNCTIONS(TROUPE_RESOLVE)

  // With no device to start on, the functions are still good for `count` to say so.
  if (const CUresult result = api.cuInit(0); result != CUDA_SUCCESS && result != CUDA_ERROR_NO_DEVICE) {
    fail(Error::device_unavailable, "the NVIDIA driver did not start: " + text_of(api, result));
  }
  return api;
}

}  // namespace

const Driver& driver() {
  static const Driver api = load_driver();
  return api;
}

std::string explain(CUresult result) { return text_of(driver(), result); }

void require(CUresult result, const char* step) {
  if (result == CUDA_SUCCESS) return;
  fail(result == CUDA_ERROR_OUT_OF_MEMORY ? Error::out_of_memory : Error::device_lost,
       fmt::format("{}: {}", step, explain(result)));
}

int attribute(CUdevice device, CUdevice_attribute which) {
  int value = 0;
  require(driver().cuDeviceGetAttribute(&value, which, device), "reading a device attribute");
  return value;
}

CUdevice device_at(int index) {
  CUdevice device = 0;
  require(driver().cuDeviceGet(&device, index), "finding the device");
  return device;
}

}  // namespace troupe::detail::cuda
