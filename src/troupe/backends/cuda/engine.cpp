#include <troupe/backends/cuda/engine.hpp>

#include <spdlog/fmt/fmt.h>

#include <troupe/core/error.hpp>

namespace troupe::detail::cuda {
namespace {

class KernelEngine final : public Engine {
 public:
  KernelEngine(std::shared_ptr<Context> context, const PoolImage& image, u32 blocks)
      : context_(std::move(context)),
        module_(*context_, image.fatbin.data(), fmt::format("the pool {}", image.name)),
        kernel_(module_.kernel("troupe_pool")),
        stream_(*context_, Stream::Priority::normal),
        before_leases_(*context_, stream_),
        blocks_(blocks) {
    int each = 0;
    require(driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel_, kBlockThreads, 0),
            "reading a pool's occupancy");
    const auto room = static_cast<u32>(each * attribute(context_->device(), CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
    if (blocks > room) {
      fail(Error::share_too_large,
           fmt::format("the pool {} asks for {} blocks, and the device holds {}", image.name, blocks, room));
    }
  }

  void launch(const Lease& lease) override {
    const Scope scope(*context_);
    const bool previous_was_busy = load(&lease.link->report) % 2 != 0;
    void* argument = const_cast<Lease*>(&lease);  // The driver only copies it.
    require(
        driver().cuLaunchCooperativeKernel(kernel_, blocks_, 1, 1, kBlockThreads, 1, 1, 0, stream_.handle(), &argument),
        "launching a pool");
    // The driver writes out handlers' printf at any synchronisation, even one with nothing to wait for, and otherwise
    // only every 100 ms. A busy lease always has a successor, so waking a parked pool never pays for this.
    if (previous_was_busy) before_leases_.synchronise();
  }

  std::string fault() override {
    const Scope scope(*context_);
    const CUresult result = driver().cuStreamQuery(stream_.handle());
    return result == CUDA_SUCCESS || result == CUDA_ERROR_NOT_READY ? std::string() : explain(result);
  }

 private:
  std::shared_ptr<Context> context_;
  Module module_;
  CUfunction kernel_;
  Stream stream_;  // Destroyed before the module, so the last lease's threads have gone when their code does.
  Event before_leases_;
  u32 blocks_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(const std::shared_ptr<Context>& context, const PoolImage& image, u32 blocks) {
  if (image.fatbin.empty()) {
    fail(Error::device_unavailable,
         fmt::format("the pool {} was compiled for the CPU only; build it again with nvcc, or run it on the CPU",
                     image.name));
  }
  const Scope scope(*context);
  return std::make_unique<KernelEngine>(context, image, blocks);
}

}  // namespace troupe::detail::cuda
