#include <troupe/backends/cpu/engine.hpp>

#include <spdlog/fmt/fmt.h>

#include <condition_variable>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>
#include <vector>

#include <troupe/core/error.hpp>
#include <troupe/core/in_handler.hpp>
#include <troupe/core/system.hpp>
#include <troupe/kernels/muster_state.hpp>

namespace troupe::detail::cpu {
namespace {

class ThreadEngine final : public Engine {
 public:
  ThreadEngine(const PoolImage& image, std::function<void()> left) : image_(image), left_(std::move(left)) {}

  ~ThreadEngine() override {
    {
      const std::scoped_lock lock(mutex_);
      closing_ = true;
    }
    changed_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  // Apart from the constructor, so that the destructor joins the threads that started before one failed to.
  void start(u32 blocks) {
    muster_.resize(divide_up(GridMuster::bytes(blocks), sizeof(GridMuster)));
    for (u32 block = 0; block < blocks; ++block) threads_.emplace_back([this, block] { work(block); });
  }

  void launch(const Lease& lease) override {
    {
      const std::scoped_lock lock(mutex_);
      lease_ = lease;
      lease_.grid = muster_.data();
      ++launches_;
    }
    changed_.notify_all();
  }

  std::string fault() override {
    const std::scoped_lock lock(mutex_);
    return fault_;
  }

 private:
  void work(u32 block) {
    in_handler = true;
    name_this_thread("troupe-pool");
    // No thread can miss a launch: the next one needs the report, which needs every block to have left.
    for (u64 served = 0; const std::optional<Lease> lease = next_lease(served); ++served) {
      try {
        image_.serve(*lease, block);
      } catch (const std::exception& error) {
        record_fault(error.what());
      } catch (...) {
        record_fault("something that is not a std::exception");
      }
      if (left_) left_();
    }
  }

  std::optional<Lease> next_lease(u64 served) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return launches_ != served || closing_; });
    if (launches_ == served) return std::nullopt;
    return lease_;
  }

  // An exception leaves the block's rings half-way through a batch, so it counts as a hardware fault does on a GPU.
  void record_fault(const char* what) {
    const std::scoped_lock lock(mutex_);
    if (fault_.empty()) fault_ = fmt::format("a handler in the pool {} threw: {}", image_.name, what);
  }

  PoolImage image_;
  std::function<void()> left_;
  std::vector<GridMuster> muster_;  // One, and room for its rows.
  std::vector<std::thread> threads_;

  std::mutex mutex_;
  std::condition_variable changed_;
  Lease lease_{};
  u64 launches_ = 0;
  bool closing_ = false;
  std::string fault_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(const PoolImage& image, u32 blocks, std::function<void()> left) {
  auto engine = std::make_unique<ThreadEngine>(image, std::move(left));
  try {
    engine->start(blocks);
  } catch (const std::system_error& error) {
    fail(Error::limit_reached, fmt::format("cannot start {} threads for {}: {}", blocks, image.name, error.what()));
  }
  return engine;
}

}  // namespace troupe::detail::cpu
