// A model that is being loaded, or has been.
#pragma once

// Boost 1.81's awaitable.hpp uses std::exchange without including this.
#include <utility>

#include <boost/asio/async_result.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <troupe/actors/data/tensor.hpp>
#include <troupe/actors/storage/contents.hpp>
#include <troupe/actors/storage/start_call.hpp>

namespace troupe {

namespace detail::storage {
class Arrivals;
}

/// A way from the disk to the device.
enum class DiskPath : std::uint8_t {
  page_cache,  ///< Ordinary reads.
  direct,      ///< `O_DIRECT`, past the system's page cache.
  gpudirect,   ///< GPUDirect Storage, past the host's memory.
};

/// "page_cache", "direct" or "gpudirect".
const char* name_of(DiskPath path);

struct LoadOptions {
  /// F32, F16 or BF16. Tensors of those and of the FP8 dtypes become this one; others stay as they are stored.
  std::optional<DType> cast{};
  /// The tensors to load. Empty means all.
  std::vector<std::string> only{};
  /// Tensors that go to the caller's buffers. Each view has the tensor's size after the cast, and its alignment.
  std::map<std::string, View<std::byte>> into{};
  /// The path to try first. By default, the page cache for what it holds, and for the rest the most direct that works.
  std::optional<DiskPath> via{};
};

/// The totals are zero until the headers have been read. Bytes are counted as they are stored.
struct LoadProgress {
  std::size_t tensors_arrived = 0;
  std::size_t tensors = 0;
  std::uint64_t bytes_arrived = 0;
  std::uint64_t bytes = 0;
  bool finished = false;  ///< With or without an error.
};

struct LoadReport {
  Duration time{};                          ///< From the call of `load`.
  std::map<DiskPath, std::uint64_t> bytes;  ///< The stored bytes that each path has served.
  std::map<DiskPath, std::string> refused;  ///< Why a path that was wanted could not be used.
};

/// Tensors by name.
using Tensors = std::map<std::string, Tensor>;

/// A handle, cheap to copy and safe to use from any thread. Like a view it owns nothing: the tensors stay until
/// `unload`. Calls that wait have no limit unless they name one, and throw the load's error if it has failed or been
/// unloaded.
class Model {
 public:
  /// Waits until that tensor has arrived. Throws `no_such_name` if the load does not include it.
  [[nodiscard]] Tensor at(const std::string& name, Duration timeout = Duration::max()) const;
  /// Waits until all have arrived.
  LoadReport wait(Duration timeout = Duration::max()) const;
  /// The same, and returns them.
  [[nodiscard]] Tensors tensors(Duration timeout = Duration::max()) const;
  /// Waits only for the headers. Dtypes and sizes are those after the cast.
  [[nodiscard]] ModelContents contents(Duration timeout = Duration::max()) const;

  /// These complete with `(ErrorCode, Tensor)` and `(ErrorCode, LoadReport)`, on the handler's executor. After the
  /// load's error, `wait` throws the particulars. A timeout or Asio's cancellation ends the wait, and not the load.
  template <class Token = boost::asio::use_awaitable_t<>>
  auto async_at(const std::string& name, Duration timeout, Token&& token = {}) const {
    return boost::asio::async_initiate<Token, void(ErrorCode, Tensor)>(
        detail::storage::StartCall<Tensor>{hub_, starter(name), timeout}, token);
  }
  template <detail::IsNoDuration Token = boost::asio::use_awaitable_t<>>
  auto async_at(const std::string& name, Token&& token = {}) const {
    return async_at(name, Duration::max(), std::forward<Token>(token));
  }
  template <class Token = boost::asio::use_awaitable_t<>>
  auto async_wait(Duration timeout, Token&& token = {}) const {
    return boost::asio::async_initiate<Token, void(ErrorCode, LoadReport)>(
        detail::storage::StartCallThenFetch<LoadReport>{{hub_, starter(std::nullopt), timeout}, reporter()}, token);
  }
  template <detail::IsNoDuration Token = boost::asio::use_awaitable_t<>>
  auto async_wait(Token&& token = {}) const {
    return async_wait(Duration::max(), std::forward<Token>(token));
  }

  /// It never waits.
  [[nodiscard]] LoadProgress progress() const;

  /// Makes an unfinished load fail with `cancelled`, and does not wait. A load that fails gives back all its memory.
  void cancel() const;
  /// Cancels the load, waits for it to end, and frees the tensors. Handlers that have one open finish undisturbed.
  void unload() const;

 private:
  friend detail::Access;
  Model(std::shared_ptr<detail::Hub> hub, std::shared_ptr<detail::storage::Arrivals> arrivals)
      : hub_(std::move(hub)), arrivals_(std::move(arrivals)) {}
  [[nodiscard]] detail::storage::Starter starter(const std::optional<std::string>& name) const;
  [[nodiscard]] std::function<LoadReport()> reporter() const;

  std::shared_ptr<detail::Hub> hub_;
  std::shared_ptr<detail::storage::Arrivals> arrivals_;
};

}  // namespace troupe
