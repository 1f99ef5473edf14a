// Many tells for the price of few.
#pragma once

#include <memory>
#include <vector>

#include <troupe/core/error.hpp>
#include <troupe/kernels/ref.hpp>

namespace troupe {
namespace detail {
class Hub;
class Gate;
}  // namespace detail

/// Gathers tells by lane, and claims room for many with one atomic. One thread uses it at a time.
/// A message is sent at some point between its `tell` and the next `flush`, in order with the batch's others.
class Batch {
 public:
  Batch(Batch&&) noexcept = default;
  Batch& operator=(Batch&&) = delete;
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  /// Flushes. What cannot be sent then is counted as dead letters.
  ~Batch();

  /// May wait and throw as `Runtime::tell` does; after an exception this message is not in the batch.
  template <class To, class M>
  void tell(const To& to, const M& message) {
    const detail::Destination at = detail::destination<M>(to);
    add(detail::pack<detail::Kind::tell>(at.address.bits, at.id, message).parts);
  }

  /// Sends all that is gathered. After a timeout the rest is still in the batch.
  void flush();

 private:
  friend detail::Access;
  explicit Batch(std::shared_ptr<detail::Hub> hub);

  struct Pile {
    detail::Gate* gate = nullptr;
    std::vector<detail::Part> parts;
    std::size_t messages = 0;
  };

  void add(const detail::Part* message);
  Error send(Pile& pile);

  std::shared_ptr<detail::Hub> hub_;
  std::vector<Pile> piles_;
};

}  // namespace troupe
