#include <troupe/actors/storage/arrivals.hpp>

#include <troupe/actors/storage/format/refusal.hpp>
#include <troupe/core/hub.hpp>

namespace troupe::detail::storage {

bool Arrivals::begin() {
  const Lock lock(mutex_);
  return begun_ = !progress_.finished;
}

void Arrivals::expect(const Plan& plan) {
  Lock lock(mutex_);
  const std::vector<TensorInfo>& tensors = contents_.emplace(plan.contents).tensors;
  index_.reserve(tensors.size());
  for (std::size_t i = 0; i < tensors.size(); ++i) index_.emplace(tensors[i].name, i);
  entries_.resize(tensors.size());
  progress_.tensors = tensors.size();
  for (const Portion& portion : plan.portions) {
    ++entries_[portion.tensor].missing;
    progress_.bytes += portion.bytes;
  }
  settle(lock, std::exchange(waiters_, {}));
}

void Arrivals::house(const Plan& plan, std::size_t end, const Extent& buffer) {
  Lock lock(mutex_);
  if (buffer.buffer.granule != 0) buffers_.push_back(buffer);
  const u64 start = -data_offset(buffer.buffer.granule) % kTensorAlignment;
  Waiters due;
  for (; housed_ < end; ++housed_) {
    const Extent& home = plan.homes[housed_];
    entries_[housed_].home = home.buffer.granule != 0 ? home : Extent{buffer.buffer, start + home.offset, home.bytes};
    count(housed_, due);
  }
  housed_changed_.notify_all();
  settle(lock, std::move(due));
}

bool Arrivals::await_home(std::size_t tensor) {
  Lock lock(mutex_);
  housed_changed_.wait(lock, [&] { return housed_ > tensor || failure_; });
  return !failure_;
}

void Arrivals::arrive(std::span<const Portion> portions, DiskPath path) {
  Lock lock(mutex_);
  const std::size_t before = progress_.tensors_arrived;
  u64& served = report_.bytes[path];
  Waiters due;
  for (const Portion& portion : portions) {
    progress_.bytes_arrived += portion.bytes;
    served += portion.bytes;
    count(portion.tensor, due);
  }
  if (progress_.tensors_arrived != before) settle(lock, std::move(due));
}

void Arrivals::count(std::size_t tensor, Waiters& due) {
  if (--entries_[tensor].missing != 0) return;
  ++progress_.tensors_arrived;
  while (!waiters_.empty() && contents_) {
    auto waiter = waiters_.extract(contents_->tensors[tensor].name);
    if (!waiter) break;
    due.insert(std::move(waiter));
  }
}

void Arrivals::note_refusal(DiskPath path, const std::string& reason) {
  const Lock lock(mutex_);
  report_.refused.emplace(path, reason);
}

void Arrivals::fail(const Exception& cause) {
  const Lock lock(mutex_);
  if (failure_ || progress_.finished) return;
  failure_ = cause;
  failed_ = true;
  housed_changed_.notify_all();
}

void Arrivals::end() {
  Lock lock(mutex_);
  if (failure_) give_back(lock);
  report_.time = Clock::now() - began_;
  progress_.finished = true;
  settle(lock, std::exchange(waiters_, {}));
}

void Arrivals::give_back(Lock& lock) {
  const std::vector<Extent> buffers = std::exchange(buffers_, {});
  lock.unlock();
  // What goes wrong here is that the runtime has ended, or that the user has freed a buffer: either way it is gone.
  for (std::size_t i = 0; i < buffers.size() && hub_->failure() == Error::none; ++i) {
    try {
      hub_->arena.free(buffers[i]);
    } catch (const Exception&) {  // NOLINT(bugprone-empty-catch)
    }
  }
  lock.lock();
}

Tensor Arrivals::tensor_at(std::size_t index) const {
  const TensorInfo& info = contents_->tensors[index];  // NOLINT(bugprone-unchecked-optional-access): it has entries
  return {Access::make<View<std::byte>>(entries_[index].home), info.dtype, folded_shape(info.shape)};
}

/// Nothing while the caller must wait. A failure shows only once the load has ended.
std::optional<Outcome> Arrivals::outcome_for(const std::optional<std::string>& name) const {
  if (failure_ || !name) {
    const Error error = failure_ ? error_in(*failure_) : Error::none;
    return progress_.finished ? std::optional(Outcome{error}) : std::nullopt;
  }
  if (!contents_) return std::nullopt;
  const auto found = index_.find(*name);
  if (found == index_.end()) return Outcome{Error::no_such_name};
  if (entries_[found->second].missing != 0) return std::nullopt;
  Outcome outcome;
  std::ranges::copy(to_words(tensor_at(found->second)).words, outcome.words.begin());
  return outcome;
}

/// Wakes the threads that wait, finishes those of the calls that need wait no longer, and unlocks.
void Arrivals::settle(Lock& lock, Waiters due) {
  std::vector<std::pair<std::shared_ptr<Call>, Outcome>> ready;
  while (!due.empty()) {
    auto waiter = due.extract(due.begin());
    if (const std::optional<Outcome> outcome = outcome_for(waiter.key())) {
      ready.emplace_back(waiter.mapped(), *outcome);
    } else {
      waiters_.insert(std::move(waiter));
    }
  }
  changed_.notify_all();
  lock.unlock();
  for (const auto& [call, outcome] : ready) {
    call->finish(outcome);
    hub_->calls.forget(*call);
  }
}

void Arrivals::await(const std::shared_ptr<Call>& call, const std::optional<std::string>& name) {
  Lock lock(mutex_);
  // Whoever polls a stalled load leaves calls that have timed out.
  for (auto old = waiters_.lower_bound(name); old != waiters_.end() && old->first == name && old->second->done();)
    old = waiters_.erase(old);
  settle(lock, {{name, call}});
}

template <class Ready>
Arrivals::Lock Arrivals::lock_when(Duration timeout, Ready ready) {
  Lock lock(mutex_);
  const auto over = [&] { return failure_ ? progress_.finished : ready(); };
  if (!over()) check(in_handler ? Error::would_deadlock : Error::none, "waiting for a model");
  if (!changed_.wait_until(lock, deadline_after(timeout), over)) {
    detail::fail(Error::timed_out, "waiting for a model");
  }
  // A copy would share its text by a count that ThreadSanitizer cannot see, and so look like a race.
  if (failure_) throw Exception(failure_->code(), particulars_of(*failure_));
  return lock;
}

Tensor Arrivals::at(const std::string& name, Duration timeout) {
  const Lock lock = lock_when(timeout, [&] { return outcome_for(name).has_value(); });
  if (!index_.contains(name)) detail::fail(Error::no_such_name, "the load has no tensor " + quote(name));
  return tensor_at(index_.at(name));
}

LoadReport Arrivals::wait(Duration timeout) {
  const Lock lock = lock_when(timeout, [&] { return progress_.finished; });
  return report_;
}

Tensors Arrivals::tensors(Duration timeout) {
  const Lock lock = lock_when(timeout, [&] { return progress_.finished; });
  Tensors all;
  for (const auto& [name, index] : index_) all.emplace(name, tensor_at(index));
  return all;
}

ModelContents Arrivals::contents(Duration timeout) {
  // They never change once set, and a copy under the lock would hold up the runtime's thread in `arrive`.
  lock_when(timeout, [&] { return contents_.has_value(); }).unlock();
  return contents_.value_or(ModelContents{});
}

LoadProgress Arrivals::progress() {
  const Lock lock(mutex_);
  return progress_;
}

LoadReport Arrivals::report() {
  const Lock lock(mutex_);
  return report_;
}

void Arrivals::cancel() { call_off(Exception(make_error_code(Error::cancelled), "loading a model")); }

void Arrivals::call_off(const Exception& cause) {
  fail(cause);
  Lock lock(mutex_);
  if (begun_) return;
  progress_.finished = true;
  settle(lock, std::exchange(waiters_, {}));
}

void Arrivals::unload() {
  const Exception unloaded(make_error_code(Error::stale_view), "the model has been unloaded");
  call_off(unloaded);
  Lock lock(mutex_);
  if (!progress_.finished) check(in_handler ? Error::would_deadlock : Error::none, "unloading a model under way");
  changed_.wait(lock, [&] { return progress_.finished; });
  if (!failure_) failure_ = unloaded;
  give_back(lock);
}

}  // namespace troupe::detail::storage
