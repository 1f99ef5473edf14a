#include <troupe/actors/storage/loader.hpp>

#include <spdlog/fmt/fmt.h>

#include <boost/asio/post.hpp>
#include <deque>

#include <troupe/actors/storage/format/refusal.hpp>

namespace troupe::detail::storage {
namespace {

/// Runs `work`, and makes whatever it throws the load's failure.
template <class Work>
void attempt_for(Arrivals& arrivals, Work work) try {
  work();
} catch (const Exception& error) {
  arrivals.fail(error);
} catch (const std::bad_alloc&) {
  arrivals.fail(Exception(make_error_code(Error::out_of_memory), "the host has no memory left for loading a model"));
}

/// A slot that a mover never answers for keeps this alive, but by then it no longer uses the workshop.
class Loader : public std::enable_shared_from_this<Loader> {
 public:
  Loader(const Workshop& workshop, const std::filesystem::path& path, const LoadOptions& options,
         std::shared_ptr<Arrivals> arrivals)
      : workshop_(workshop),
        arrivals_(std::move(arrivals)),
        name_(quote_path(path)),
        wanted_path_(options.via),
        catalogue_(read_catalogue(path, options.only)),
        plan_(catalogue_, options, workshop.staging.slot_bytes()),
        movers_(workshop.residents.movers()) {
    for (const Shard& shard : catalogue_.shards) shards_.emplace_back(shard, *arrivals_);
  }

  void run() {
    arrivals_->expect(plan_);
    const std::size_t readers = std::min<std::size_t>(workshop_.threads, plan_.chunks.size());
    readers_ = readers;
    for (std::size_t i = 0; i < readers; ++i) read_on();
    attempt_for(*arrivals_, [&] { allocate(); });
    await_workers();
    if (landing_.bytes != 0) attempt_for(*arrivals_, [&] { workshop_.hub.arena.free(landing_); });
    for (const ShardReader& shard : shards_) shard.check_unchanged();
    shards_.clear();
  }

 private:
  void allocate() {
    std::size_t first = 0;
    for (const Segment& segment : plan_.segments) {
      if (arrivals_->failed()) return;
      check(workshop_.hub.failure(), "loading a model");
      const auto homes = std::span(plan_.homes).subspan(first, segment.end - first);
      const bool needed = std::ranges::any_of(homes, [](const Extent& home) { return home.buffer.granule == 0; });
      arrivals_->house(plan_, segment.end, needed ? allocate_segment(segment, first) : Extent{});
      first = segment.end;
    }
  }

  Extent allocate_segment(const Segment& segment, std::size_t first) const try {
    return workshop_.hub.arena.allocate(segment.bytes + kTensorAlignment, Arena::Fill::anything);
  } catch (const Exception& error) {
    if (error.code() != Error::out_of_memory) throw;
    u64 total = 0;
    for (const Segment& each : plan_.segments) total += each.bytes;
    fail(Error::out_of_memory, fmt::format("{} takes {} bytes on the device, and at the tensor {} {}", name_, total,
                                           quote(plan_.contents.tensors[first].name), particulars_of(error)));
  }

  /// One chunk to a task, so that loads take turns at the threads.
  void read_on() {
    boost::asio::post(workshop_.readers, [self = shared_from_this()] {
      const std::size_t next = self->next_chunk_++;
      if (next >= self->plan_.chunks.size() || self->arrivals_->failed()) return self->count_off(self->readers_);
      attempt_for(*self->arrivals_, [&] { self->read(self->plan_.chunks[next]); });
      self->read_on();
    });
  }

  void read(const Chunk& chunk) {
    const auto slot = workshop_.staging.take([&] { return arrivals_->failed(); });
    if (!slot) return;
    std::byte* staged = slot->bytes;
    const DiskPath path = fill(chunk, *slot, staged);
    const std::span<const Portion> portions = plan_.portions_of(chunk);
    if (!arrivals_->await_home(portions.back().tensor)) return;
    std::ranges::transform(portions, slot->pieces, [&](const Portion& portion) { return piece_for(portion); });
    {
      const std::scoped_lock lock(mutex_);
      ++with_movers_;
    }
    workshop_.staging.send<Unpack>(
        movers_, slot, staged, chunk.count, [self = shared_from_this(), portions, path](Error error) {
          error == Error::none ? self->arrivals_->arrive(portions, path) : self->report(error, portions);
          self->count_off(self->with_movers_);
        });
  }

  /// Moves `staged` if the bytes go straight to the device.
  DiskPath fill(const Chunk& chunk, const Staging::Slot& slot, std::byte*& staged) {
    ShardReader& shard = shards_[chunk.shard];
    const DiskPath first = wanted_path_             ? *wanted_path_
                           : shard.is_cached(chunk) ? DiskPath::page_cache
                                                    : DiskPath::gpudirect;
    std::byte* arena = workshop_.hub.arena.backend().arena();
    const auto place = [&] { return landing_for(slot); };
    if (first == DiskPath::gpudirect &&
        shard.read_to_device(chunk, workshop_.open_device_reader, wanted_path_.has_value(), arena, place)) {
      staged = arena + place();
      return DiskPath::gpudirect;
    }
    if (first != DiskPath::page_cache && shard.read_direct(chunk, slot.bytes)) return DiskPath::direct;
    shard.read_cached(chunk, slot.bytes);
    return DiskPath::page_cache;
  }

  /// The offset of a slot's twin in device memory. From there a mover aligns and converts as it does from the host's.
  u64 landing_for(const Staging::Slot& slot) {
    const Staging& ring = workshop_.staging;
    const std::scoped_lock lock(landing_mutex_);
    if (landing_.bytes == 0) {
      landing_ =
          workshop_.hub.arena.allocate(u64{ring.slots()} * ring.slot_bytes() + kDiskBlock, Arena::Fill::anything);
    }
    return round_up(data_offset(landing_.buffer.granule), kDiskBlock) + u64{slot.number} * ring.slot_bytes();
  }

  [[nodiscard]] Piece piece_for(const Portion& portion) const {
    const DType stored = catalogue_.contents.tensors[portion.tensor].dtype;
    const DType placed = plan_.contents.tensors[portion.tensor].dtype;
    const auto converted = [&](u64 bytes) { return bytes * bits_of(placed) / bits_of(stored); };
    const Extent home = arrivals_->home_of(portion.tensor);
    return {{home.buffer, home.offset + converted(portion.skip), converted(portion.bytes)}, portion.at, stored, placed};
  }

  void report(Error error, std::span<const Portion> portions) const {
    const std::string& first = plan_.contents.tensors[portions.front().tensor].name;
    const std::string& last = plan_.contents.tensors[portions.back().tensor].name;
    std::string text = fmt::format("placing {} of {}", tensors_named(first, last), name_);
    if (const std::string cause = workshop_.hub.arena.backend().take_shortage(); !cause.empty()) text += ": " + cause;
    arrivals_->fail(Exception(make_error_code(error), text));
  }

  void count_off(std::size_t& workers) {
    const std::scoped_lock lock(mutex_);
    if (--workers == 0 && readers_ == 0) idle_.notify_one();
  }

  /// The caller's buffers are written no more once the movers have answered. A failed load does not wait for ever.
  void await_workers() {
    std::unique_lock lock(mutex_);
    idle_.wait(lock, [&] { return readers_ == 0; });
    for (Clock::time_point give_up = Clock::time_point::max(); with_movers_ != 0 && Clock::now() < give_up;) {
      if (arrivals_->failed()) give_up = std::min(give_up, deadline_after(workshop_.hub.options.timeout));
      idle_.wait_for(lock, std::chrono::milliseconds(10));
    }
  }

  const Workshop& workshop_;
  const std::shared_ptr<Arrivals> arrivals_;
  const std::string name_;
  const std::optional<DiskPath> wanted_path_;
  const Catalogue catalogue_;
  const Plan plan_;
  const Range<Mover> movers_;
  std::deque<ShardReader> shards_;
  std::atomic<std::size_t> next_chunk_{0};

  std::mutex landing_mutex_;
  Extent landing_;

  std::mutex mutex_;
  std::condition_variable idle_;
  std::size_t readers_ = 0;
  std::size_t with_movers_ = 0;
};

}  // namespace

std::string tensors_named(const std::string& first, const std::string& last) {
  return first == last ? "the tensor " + quote(first) : "the tensors " + quote(first) + " to " + quote(last);
}

void run_load(const Workshop& workshop, const std::filesystem::path& path, const LoadOptions& options,
              const std::shared_ptr<Arrivals>& arrivals) {
  if (!arrivals->begin()) return;
  std::shared_ptr<Loader> loader;
  attempt_for(*arrivals, [&] { (loader = std::make_shared<Loader>(workshop, path, options, arrivals))->run(); });
  arrivals->end();
}

}  // namespace troupe::detail::storage
