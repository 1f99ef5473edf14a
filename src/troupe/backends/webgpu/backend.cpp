#include <troupe/backends/webgpu/backend.hpp>

#include <troupe/backends/cpu/backend.hpp>
#include <troupe/backends/webgpu/annex.hpp>

namespace troupe::detail::webgpu {
namespace {

/// Makes the loss of the GPU a fault of every pool.
class WatchingEngine final : public Engine {
 public:
  WatchingEngine(std::unique_ptr<Engine> threads, const Card& card) : threads_(std::move(threads)), card_(card) {}

  void launch(const Lease& lease) override { threads_->launch(lease); }
  std::string fault() override {
    const std::string loss = card_.loss();
    return loss.empty() ? threads_->fault() : loss;
  }

 private:
  std::unique_ptr<Engine> threads_;
  const Card& card_;
};

class MirroredBackend final : public Backend {
 public:
  MirroredBackend(const Device& device, std::size_t arena_bytes)
      : host_(cpu::open(device, arena_bytes)), annex_(device, host_->arena(), arena_bytes) {}

  [[nodiscard]] BackendTraits traits() const override { return host_->traits(); }
  [[nodiscard]] std::byte* arena() const override { return host_->arena(); }
  std::byte* map(std::size_t bytes) override { return host_->map(bytes); }
  std::byte* set_apart(std::size_t bytes) override { return host_->set_apart(bytes); }

  void upload(u64 offset, std::span<const std::byte> from) override {
    overwrite(offset, from.size(), [&] { host_->upload(offset, from); });
  }
  void download(u64 offset, std::span<std::byte> to) override {
    annex_.bring_back(offset, to.size());
    host_->download(offset, to);
  }
  void zero(u64 offset, u64 bytes) override {
    overwrite(offset, bytes, [&] { host_->zero(offset, bytes); });
  }
  void copy(u64 to, u64 from, u64 bytes) override {
    annex_.bring_back(from, bytes);
    overwrite(to, bytes, [&] { host_->copy(to, from, bytes); });
  }
  void perform(const World& world, Chore& chore) override { host_->perform(world, chore); }

  [[nodiscard]] Mirror* mirror() override { return &annex_; }
  [[nodiscard]] std::optional<DispatchFigures> dispatch_figures() const override { return annex_.figures(); }
  std::string take_shortage() override { return annex_.card.take_shortage(); }

  std::unique_ptr<Engine> load(const PoolImage& image, PoolShare share, std::function<void()> left) override {
    return std::make_unique<WatchingEngine>(host_->load(image, share, std::move(left)), annex_.card);
  }

 private:
  template <class Write>
  void overwrite(u64 offset, u64 bytes, Write write) {
    annex_.discard(offset, bytes);
    annex_.begin_writing(offset, bytes);
    write();
    annex_.end_writing(offset, bytes);
  }

  std::unique_ptr<Backend> host_;
  Annex annex_;
};

}  // namespace

std::unique_ptr<Backend> open(const Device& device, std::size_t arena_bytes) {
  return std::make_unique<MirroredBackend>(device, arena_bytes);
}

}  // namespace troupe::detail::webgpu
