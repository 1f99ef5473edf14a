// The fixture of the manual's tests.
#pragma once

#include <troupe/troupe.hpp>

#include <boost/asio/thread_pool.hpp>
#include <thread>

#include "actors/cast.hpp"
#include "backends/on_each_backend.hpp"
#include "source/scratch_folder.hpp"

namespace manual {

namespace asio = boost::asio;
using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

inline constexpr troupe::Options kSmall{.memory_limit = std::size_t{128} << 20};

/// Polls until the condition holds. False if it does not within a time that no loaded machine needs.
template <class Condition>
[[nodiscard]] bool eventually(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  for (; !condition(); std::this_thread::sleep_for(1ms)) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

/// A case runs in an empty folder, so that a snippet can name files as an application would. Compiled pools are cached
/// there.
class Page : public OnEachBackend {
 protected:
  Page() {
    std::filesystem::current_path(folder.path());
    setenv("XDG_CACHE_HOME", folder.path().c_str(), 1);  // NOLINT(concurrency-mt-unsafe): no other thread is at work
  }
  ~Page() override { std::filesystem::current_path(home_); }

  [[nodiscard]] bool on_cpu() const { return GetParam() == "cpu"; }

  ScratchFolder folder;
  asio::thread_pool threads{1};
  asio::any_io_executor executor = threads.get_executor();

 private:
  std::filesystem::path home_ = std::filesystem::current_path();
};

}  // namespace manual
