// How far a load has come, and who waits for it. A `Model` is a handle on this.
#pragma once

#include <condition_variable>
#include <unordered_map>

#include <troupe/actors/storage/plan.hpp>

namespace troupe::detail::storage {

/// With more than 8 sizes, the outermost are multiplied into one.
inline Shape folded_shape(std::span<const u64> sizes) {
  const std::size_t surplus = sizes.size() - std::min<std::size_t>(sizes.size(), Shape::kMaxRank);
  Shape shape = *Shape::of(sizes.subspan(surplus));
  for (const u64 size : sizes.first(surplus)) shape = shape.with(0, shape[0] * size);
  return shape;
}

class Arrivals {
 public:
  explicit Arrivals(std::shared_ptr<Hub> hub) : hub_(std::move(hub)) {}

  // For the loader.

  /// False if the load was cancelled while it waited for its turn.
  bool begin();
  void expect(const Plan& plan);
  /// Gives the tensors up to `end` their places. The buffer is this object's to free.
  void house(const Plan& plan, std::size_t end, const Extent& buffer);
  /// Waits until that tensor and all before it have their places, which then never change. False after a failure.
  bool await_home(std::size_t tensor);
  [[nodiscard]] Extent home_of(std::size_t tensor) const { return entries_[tensor].home; }
  void arrive(std::span<const Portion> portions, DiskPath path);
  void note_refusal(DiskPath path, const std::string& reason);
  /// Only the first failure counts.
  void fail(const Exception& cause);
  [[nodiscard]] bool failed() const { return failed_; }
  /// Nothing is placed after this. If the load has failed, its memory is given back first.
  void end();

  // For `Model`.

  Tensor at(const std::string& name, Duration timeout);
  LoadReport wait(Duration timeout);
  Tensors tensors(Duration timeout);
  ModelContents contents(Duration timeout);
  /// Finishes the call when that tensor has arrived, or with no name when the load has ended.
  void await(const std::shared_ptr<Call>& call, const std::optional<std::string>& name);
  LoadProgress progress();
  LoadReport report();
  void cancel();
  void unload();

 private:
  struct Entry {
    Extent home;
    u64 missing = 1;  ///< Its portions that are still to come, and one for its place.
  };
  using Waiters = std::multimap<std::optional<std::string>, std::shared_ptr<Call>>;
  using Lock = std::unique_lock<std::mutex>;

  [[nodiscard]] Tensor tensor_at(std::size_t index) const;
  [[nodiscard]] std::optional<Outcome> outcome_for(const std::optional<std::string>& name) const;
  void count(std::size_t tensor, Waiters& due);
  void settle(Lock& lock, Waiters due);
  template <class Ready>
  Lock lock_when(Duration timeout, Ready ready);
  void call_off(const Exception& cause);
  void give_back(Lock& lock);

  std::shared_ptr<Hub> hub_;
  const Clock::time_point began_ = Clock::now();
  std::atomic<bool> failed_{false};

  std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable housed_changed_;
  std::optional<ModelContents> contents_;
  std::unordered_map<std::string_view, std::size_t> index_;
  std::vector<Entry> entries_;
  std::size_t housed_ = 0;
  std::vector<Extent> buffers_;
  LoadProgress progress_;
  LoadReport report_;
  bool begun_ = false;
  std::optional<Exception> failure_;
  Waiters waiters_;
};

}  // namespace troupe::detail::storage
