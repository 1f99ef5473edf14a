#include <troupe/backends/provider.hpp>

#include <spdlog/fmt/fmt.h>

#include <array>

#include <troupe/backends/cuda/backend.hpp>
#include <troupe/backends/cuda/driver.hpp>
#include <troupe/backends/cuda/nvtx.hpp>
#include <troupe/core/error.hpp>
#include <troupe/kernels/address.hpp>

namespace troupe::detail {
namespace {

using cuda::driver;
using cuda::require;

struct Attribute {
  const char* name;
  CUdevice_attribute which;
  bool needed = false;
};

constexpr std::array kLimits{
    Attribute{"clock_khz", CU_DEVICE_ATTRIBUTE_CLOCK_RATE},
    Attribute{"compute_capability_major", CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
    Attribute{"compute_capability_minor", CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
    Attribute{"l2_cache_bytes", CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE},
    Attribute{"memory_bus_bits", CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH},
    Attribute{"memory_clock_khz", CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE},
    Attribute{"registers_per_processor", CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR},
    Attribute{"shared_bytes_per_block", CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
    Attribute{"threads_per_block", CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
    Attribute{"threads_per_processor", CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
};

constexpr std::array kFeatures{
    Attribute{"clusters", CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH},
    Attribute{"concurrent_kernels", CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS},
    Attribute{"cooperative_launch", CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, true},
    Attribute{"ecc", CU_DEVICE_ATTRIBUTE_ECC_ENABLED},
    Attribute{"host_native_atomics", CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED},
    Attribute{"integrated", CU_DEVICE_ATTRIBUTE_INTEGRATED},
    Attribute{"mapped_host_memory", CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, true},
    Attribute{"unified_addressing", CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, true},
    Attribute{"watchdog", CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT},
};

int count() {
  int devices = 0;
  // It fails when cuInit found no device.
  if (driver().cuDeviceGetCount(&devices) != CUDA_SUCCESS || devices == 0) {
    fail(Error::device_unavailable, "the NVIDIA driver sees no device; check nvidia-smi and CUDA_VISIBLE_DEVICES");
  }
  return devices;
}

void check_requirements(const Device& device) {
  if (const u64 major = device.limits.at("compute_capability_major"); major < 8) {
    fail(Error::device_unavailable, fmt::format("its compute capability is {}.{}, and troupe needs 8.0", major,
                                                device.limits.at("compute_capability_minor")));
  }
  for (const Attribute& feature : kFeatures) {
    if (feature.needed && !device.features.at(feature.name)) {
      fail(Error::device_unavailable, fmt::format("it lacks {}, which troupe needs", feature.name));
    }
  }
}

void describe(Device& device, const DeviceOptions& /*options*/) {
  const CUdevice handle = cuda::device_at(device.index);
  std::array<char, 256> name{};
  std::size_t memory_bytes = 0;
  int version = 0;
  require(driver().cuDeviceGetName(name.data(), static_cast<int>(name.size()) - 1, handle), "reading the name");
  require(driver().cuDeviceTotalMem(&memory_bytes, handle), "reading the memory size");
  require(driver().cuDriverGetVersion(&version), "reading the driver's version");

  device.name = name.data();
  device.processors = static_cast<unsigned>(cuda::attribute(handle, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
  device.limits = {{"memory_bytes", memory_bytes}, {"driver_version", static_cast<u64>(version)}};
  for (const Attribute& limit : kLimits) {
    device.limits[limit.name] = static_cast<u64>(cuda::attribute(handle, limit.which));
  }
  for (const Attribute& feature : kFeatures)
    device.features[feature.name] = cuda::attribute(handle, feature.which) != 0;
  check_requirements(device);
  Access::opener(device) = cuda::open;
}

// The reference is never given back: making the context again for each runtime would take far longer than the rest.
void keep_warm(int index) {
  CUcontext context = nullptr;
  require(driver().cuDevicePrimaryCtxRetain(&context, cuda::device_at(index)), "keeping the CUDA context");
}

}  // namespace

const Provider& cuda_provider() {
  cuda::supply_nvtx();
  static constexpr Provider kProvider{
      .name = "cuda", .count = count, .describe = describe, .increment = cuda::increment, .keep_warm = keep_warm};
  return kProvider;
}

}  // namespace troupe::detail
