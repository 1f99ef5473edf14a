// The fixture of the interface test: a runtime with the pool of actors.hpp, on each back end.
#pragma once

#include <utility>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/thread_pool.hpp>
#include <functional>
#include <thread>
#include <troupe/troupe.hpp>

#include "actors.hpp"
#include "backends/on_each_backend.hpp"
#include "source/scratch_folder.hpp"

namespace user {

using namespace std::chrono_literals;
using troupe::DType;
using troupe::ErrorCode;
using Floats = std::vector<float>;
using Numbers = std::vector<Number>;

inline constexpr std::size_t kMiB = std::size_t{1} << 20;

/// What the call throws, or the empty code.
inline ErrorCode error_of(const std::function<void()>& call) {
  try {
    call();
    return {};
  } catch (const troupe::Exception& error) {
    return error.code();
  }
}

/// Polls until the condition holds. False if it does not within a time that no loaded machine needs.
inline bool eventually(const std::function<bool()>& condition) {
  for (int look = 0; look < 30'000; ++look, std::this_thread::sleep_for(1ms)) {
    if (condition()) return true;
  }
  return false;
}

/// Runs a coroutine to its end, and passes its exception on.
inline void complete(boost::asio::io_context& io, boost::asio::awaitable<void> coroutine) {
  boost::asio::co_spawn(io, std::move(coroutine), [](const std::exception_ptr& error) {
    if (error) std::rethrow_exception(error);
  });
  io.run();
}

class Program : public OnEachBackend {
 protected:
  void SetUp() override {
    OnEachBackend::SetUp();
    if (!IsSkipped() && !HasFailure()) start_afresh();
  }

  /// Ends the runtime, as the end of a process would, and starts another.
  void start_afresh() {
    pool_.reset();
    runtime_.reset();
    runtime_ = std::make_unique<troupe::Runtime>(device(), troupe::Options{.memory_limit = 256 * kMiB,
                                                                           .host_memory_limit = 4 * kMiB,
                                                                           .timeout = 60s,
                                                                           .park_after = 1ms,
                                                                           .watchdog = 60s});
    pool_ = std::make_unique<troupe::RunningPool<Everyone>>(
        runtime_->start<Everyone>(troupe::PoolOptions{.processors = 1, .cluster = 1}));
  }

  troupe::Runtime& runtime() { return *runtime_; }
  const troupe::RunningPool<Everyone>& pool() { return *pool_; }

  Number total_of(troupe::Ref<Counter> counter) { return runtime().ask(counter, Add{0}); }
  bool comes_to(troupe::Ref<Counter> counter, Number total) {
    return eventually([&] { return total_of(counter) == total; });
  }
  bool ends(troupe::Ref<Counter> counter) {
    return eventually([&] { return error_of([&] { total_of(counter); }) == Error::no_such_actor; });
  }
  troupe::View<Number> buffer_of(const Numbers& values) {
    const troupe::View<Number> view = runtime().allocate<Number>(values.size());
    runtime().write(view, values);
    return view;
  }
  /// Has a new `Builder` ask a built-in actor, and gives what it makes of the reply.
  template <class M>
  Number outcome_of(const M& errand) {
    const troupe::Ref<Builder> builder = pool().spawn_one<Builder>();
    runtime().tell(builder, errand);
    Diary diary;
    EXPECT_TRUE(eventually([&] { return (diary = runtime().ask(builder, Look{})).replies == 1; }));
    EXPECT_EQ(diary.failed_line, 0U) << "of actors.hpp";
    return diary.sum;
  }

  ScratchFolder folder;
  boost::asio::io_context io;
  boost::asio::thread_pool host_thread{1};

 private:
  std::unique_ptr<troupe::Runtime> runtime_;
  std::unique_ptr<troupe::RunningPool<Everyone>> pool_;
};

}  // namespace user
