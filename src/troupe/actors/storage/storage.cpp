#include <troupe/actors/storage/storage.hpp>

#include <spdlog/logger.h>

#include <troupe/actors/data/convert.hpp>
#include <troupe/actors/storage/open_files.hpp>
#include <troupe/actors/storage/saving.hpp>
#include <troupe/core/log.hpp>
#include <troupe/core/system.hpp>

namespace troupe {
namespace detail::storage {
namespace {

/// Loads and asynchronous saves beyond these wait for their turn.
constexpr unsigned kAtOnce = 4;

StorageOptions checked_storage_options(StorageOptions options) {
  if (options.threads > 256) fail(Error::invalid_argument, "threads must be at most 256");
  if (options.staging_bytes < 256 * 1024 || options.staging_bytes > std::size_t{1} << 30) {
    fail(Error::invalid_argument, "staging_bytes must be from 256 KiB to 1 GiB");
  }
  if (options.cache_bytes < kCacheWays * kFilePageBytes || options.cache_bytes > std::size_t{60} << 30) {
    fail(Error::invalid_argument, "cache_bytes must be from 64 KiB to 60 GiB");
  }
  if (options.threads == 0) options.threads = std::clamp(usable_threads(), 3U, 17U) - 1;
  return options;
}

}  // namespace

/// Everything that one `Storage` owns.
class Depot {
 public:
  Depot(const std::shared_ptr<Hub>& its_hub, const StorageOptions& options)
      : hub(its_hub),
        residents(hub, options.processors),
        staging(std::make_shared<Staging>(hub, options.staging_bytes, options.threads)),
        files(*hub, residents, options.cache_bytes),
        readers(options.threads),
        workshop{*hub,
                 residents,
                 *staging,
                 readers.get_executor(),
                 options.threads,
                 device_readers_for_tests ? device_readers_for_tests : device_readers_for(hub->device)} {}

  /// Runs `work` on a thread of its own. False if the storage has closed.
  template <class Work>
  bool begin(Work work, const std::shared_ptr<Arrivals>& load = nullptr) {
    const std::scoped_lock lock(mutex_);
    if (closed) return false;
    std::erase_if(loads_, [](const std::weak_ptr<Arrivals>& each) { return each.expired(); });
    if (load) loads_.push_back(load);
    boost::asio::post(drivers_, std::move(work));
    return true;
  }

  void close() {
    std::unique_lock lock(mutex_);
    closed = true;
    for (const std::weak_ptr<Arrivals>& each : loads_) {
      if (const std::shared_ptr<Arrivals> load = each.lock()) load->cancel();
    }
    lock.unlock();
    drivers_.join();
    readers.join();
  }

  const std::shared_ptr<Hub> hub;
  Residents residents;
  const std::shared_ptr<Staging> staging;
  OpenFiles files;
  boost::asio::thread_pool readers;
  const Workshop workshop;
  std::atomic<bool> closed{false};

 private:
  std::mutex mutex_;
  std::vector<std::weak_ptr<Arrivals>> loads_;
  boost::asio::thread_pool drivers_{kAtOnce};
};

namespace {

void save_for(Call& call, Depot& depot, const std::filesystem::path& path, const Tensors& tensors,
              const Metadata& metadata) {
  Error error = Error::none;
  try {
    const auto give_up = [&] { return call.done() || depot.closed; };
    check(give_up() ? Error::cancelled : Error::none, "saving a model");
    save_model(depot.workshop, path, tensors, metadata, give_up);
  } catch (const Exception& failure) {
    error = detail::error_in(failure);
    if (error != Error::cancelled) logger()->warn("{}", failure.what());
  } catch (const std::bad_alloc&) {
    error = Error::out_of_memory;
  }
  depot.hub->calls.fail(call, error);
}

}  // namespace
}  // namespace detail::storage

using detail::storage::Depot;

Storage::Storage(Runtime& runtime, const StorageOptions& options)
    : depot_(std::make_shared<Depot>(detail::Access::hub(runtime), detail::storage::checked_storage_options(options))) {
}

Storage::~Storage() { depot_->close(); }

Model Storage::load(const std::filesystem::path& path, const LoadOptions& options) {
  detail::check(depot_->hub->refusal(), "load");
  if (options.cast && !detail::is_cast_target(*options.cast)) {
    detail::fail(Error::invalid_argument,
                 fmt::format("load: a cast is to F32, F16 or BF16, not to {}", name_of(*options.cast)));
  }
  const auto arrivals = std::make_shared<detail::storage::Arrivals>(depot_->hub);
  depot_->begin(
      [&workshop = depot_->workshop, path, options, arrivals] { run_load(workshop, path, options, arrivals); },
      arrivals);
  return detail::Access::make<Model>(depot_->hub, arrivals);
}

void Storage::save(const std::filesystem::path& path, const Tensors& tensors, const SaveOptions& options) {
  detail::check(detail::in_handler ? Error::would_deadlock : depot_->hub->refusal(), "save");
  save_model(depot_->workshop, path, tensors, options.metadata, [] { return false; });
}

detail::storage::StartCall<void> Storage::saver(const std::filesystem::path& path, const Tensors& tensors,
                                                const Metadata& metadata) {
  // A deferred operation may start after this object has gone.
  return {depot_->hub, [weak = std::weak_ptr(depot_), hub = depot_->hub, path, tensors,
                        metadata](const std::shared_ptr<detail::Call>& call) {
            const std::shared_ptr<Depot> depot = weak.lock();
            const auto work = [=, raw = depot.get()] {
              detail::storage::save_for(*call, *raw, path, tensors, metadata);
            };
            if (!depot || !depot->begin(work)) hub->calls.fail(*call, Error::cancelled);
          }};
}

File Storage::open(const std::filesystem::path& path, OpenMode mode) { return depot_->files.open(path, mode); }

void Storage::close(File file) { depot_->files.close(file); }

}  // namespace troupe
