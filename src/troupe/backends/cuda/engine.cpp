#include <troupe/backends/cuda/engine.hpp>

#include <spdlog/fmt/fmt.h>

#include <array>

#include <troupe/core/error.hpp>
#include <troupe/kernels/muster_state.hpp>

namespace troupe::detail::cuda {
namespace {

class KernelEngine final : public Engine {
 public:
  KernelEngine(std::shared_ptr<Context> context, const PoolImage& image, PoolShare share)
      : context_(std::move(context)),
        module_(*context_, image.fatbin.data(), fmt::format("the pool {}", image.name)),
        kernel_(module_.kernel("troupe_pool")),
        stream_(*context_, Stream::Priority::normal),
        before_leases_(*context_, stream_) {
    require(driver().cuMemcpyDtoHAsync(&needs_, module_.variable("troupe_team_needs"), sizeof needs_, stream_.handle()),
            "reading what a pool's teams need");
    stream_.finish("reading what a pool's teams need");
    if (read(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH) == 0) share.cluster = 1;
    configure(share);
    reserve_scratch(image.name);
    check_resident(image.name, share);
    if ((needs_.lines >> kGridLine & 1) != 0) make_muster(share.blocks);
  }

  [[nodiscard]] bool deals_homes() const override { return needs_.lines != 0; }

  void launch(const Lease& lease) override {
    const Scope scope(*context_);
    const bool previous_was_busy = load(&lease.link->report) % 2 != 0;
    Lease completed = lease;
    completed.grid = reinterpret_cast<GridMuster*>(muster_.get());
    void* argument = &completed;
    require(driver().cuLaunchKernelEx(&config_, kernel_, &argument, nullptr), "launching a pool");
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
  [[nodiscard]] u32 read(CUdevice_attribute which) const {
    return static_cast<u32>(attribute(context_->device(), which));
  }

  void configure(PoolShare share) {
    attributes_[0].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attributes_[0].value.clusterDim = {share.cluster, 1, 1};
    attributes_[1].id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    attributes_[1].value.cooperative = 1;
    const auto used = std::span(attributes_).subspan(share.cluster > 1 ? 0 : 1);
    config_ = {share.blocks,
               1,
               1,
               kBlockThreads,
               1,
               1,
               needs_.scratch_bytes,
               stream_.handle(),
               used.data(),
               static_cast<unsigned>(used.size())};
  }

  void reserve_scratch(const std::string& pool) {
    if (needs_.scratch_bytes == 0) return;
    int own = 0;
    require(driver().cuFuncGetAttribute(&own, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel_), "reading a pool's size");
    const u32 room = read(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) - static_cast<u32>(own);
    if (needs_.scratch_bytes > room) {
      fail(Error::share_too_large,
           fmt::format("the pool {} needs {} bytes of scratch memory in each block, and the device has room for {}",
                       pool, needs_.scratch_bytes, room));
    }
    require(driver().cuFuncSetAttribute(kernel_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                        static_cast<int>(needs_.scratch_bytes)),
            "reserving a pool's scratch memory");
  }

  void check_resident(const std::string& pool, PoolShare share) const {
    int count = 0;
    u32 each = share.cluster;
    if (share.cluster > 1) {
      CUlaunchConfig clusters_alone = config_;
      clusters_alone.numAttrs = 1;
      require(driver().cuOccupancyMaxActiveClusters(&count, kernel_, &clusters_alone), "reading a pool's occupancy");
    } else {
      require(
          driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(&count, kernel_, kBlockThreads, needs_.scratch_bytes),
          "reading a pool's occupancy");
      each = read(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    }
    if (const u32 room = static_cast<u32>(count) * each; share.blocks > room) {
      fail(Error::share_too_large,
           fmt::format("the pool {} asks for {} blocks in clusters of {}, and the device holds {} such blocks at once",
                       pool, share.blocks, share.cluster, room));
    }
  }

  void make_muster(u32 blocks) {
    muster_ = allocate_on_device(*context_, GridMuster::bytes(blocks));
    require(driver().cuMemsetD8Async(reinterpret_cast<CUdeviceptr>(muster_.get()), 0, GridMuster::bytes(blocks),
                                     stream_.handle()),
            "clearing device memory");
  }

  std::shared_ptr<Context> context_;
  Module module_;
  CUfunction kernel_;
  TeamNeeds needs_{};
  Memory muster_;
  Stream stream_;  // Destroyed before those, so the last lease's threads have gone when their code and memory do.
  Event before_leases_;
  std::array<CUlaunchAttribute, 2> attributes_{};
  CUlaunchConfig config_{};
};

}  // namespace

std::unique_ptr<Engine> make_engine(const std::shared_ptr<Context>& context, const PoolImage& image, PoolShare share) {
  if (image.fatbin.empty()) {
    fail(Error::device_unavailable,
         fmt::format("the pool {} was compiled for the CPU only; build it again with nvcc, or run it on the CPU",
                     image.name));
  }
  const Scope scope(*context);
  return std::make_unique<KernelEngine>(context, image, share);
}

}  // namespace troupe::detail::cuda
