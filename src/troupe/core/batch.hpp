// Many tells for the price of few.
#pragma once

#include <memory>
#include <vector>

#include <troupe/core/error.hpp>
#include <troupe/core/inlet.hpp>
#include <troupe/kernels/ref.hpp>

namespace troupe {
namespace detail {
class Hub;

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
    Pile* pile = pile_with_room(at.address);
    if (pile == nullptr) pile = make_room(at.address);
    if (pile == nullptr) return;
    const auto letter = detail::pack<detail::Kind::tell>(at.address.bits, at.id, message);
    detail::Part* end = pile->parts.data() + pile->size;
    pile->size += std::size(letter.parts);
    for (const detail::Part& part : letter.parts) *end++ = {part.low, part.high};
  }

  /// Sends all that is gathered. After a timeout the rest is still in the batch.
  void flush();

 private:
  friend detail::Access;
  explicit Batch(std::shared_ptr<detail::Hub> hub);

  static constexpr std::size_t kFullPile = 256;

  struct Pile {
    detail::Gate* gate = nullptr;
    std::size_t size = 0;
    std::array<detail::Part, kFullPile + std::size_t{2} * detail::kMaxSlots> parts;
  };

  /// The first pile is for host actors.
  static std::size_t pile_number(const detail::Inlets& inlets, detail::Address actor) {
    return 1 + actor.pool() * detail::kSharedLanes + inlets.shared_lane(actor);
  }
  Pile* pile_with_room(detail::Address actor) {
    const detail::Inlets* inlets = switchboard_->find(actor);
    const std::size_t number = inlets != nullptr ? pile_number(*inlets, actor) : piles_.size();
    Pile* pile = number < piles_.size() ? piles_[number].get() : nullptr;
    return pile != nullptr && pile->size < kFullPile ? pile : nullptr;
  }
  /// Null, after counting a dead letter, if the actor's pool does not exist.
  Pile* make_room(detail::Address actor);
  Error send(Pile& pile);

  std::shared_ptr<detail::Hub> hub_;
  const detail::Switchboard* switchboard_;
 std::vector<std::unique_ptr<Pile>> piles_;
};

}  // namespace troupe
