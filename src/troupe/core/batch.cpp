#include <troupe/core/batch.hpp>

#include <utility>

#include <troupe/core/hub.hpp>
#include <troupe/core/sending.hpp>

namespace troupe {
namespace detail {

/// Messages land in a tray in the order told, and are sorted from there into a pile for each gate. Finding the piles
/// and filling them are separate passes: where a core may not read ahead of a store to an unknown address, as in many
/// sandboxes, doing both at once is half as fast.
class Sorter {
 public:
  static constexpr std::size_t kFull = 256;
  using Room = std::array<Part, kFull + std::size_t{2} * kMaxSlots>;

  explicit Sorter(std::shared_ptr<Hub> hub) : hub_(std::move(hub)) {}

  /// Empties the tray up to `end`. After an error, the next call goes on where this one stopped.
  Error sort(const Part* end) {
    std::array<Pile*, kFull / 2 + 1> destinations;
    std::size_t count = 0;
    for (const Part* message = next_; message != end; message += first_message(message).size()) {
      destinations[count++] = known_pile({message->low});
    }
    for (Pile* pile : std::span(destinations).first(count)) {
      const Parts message = first_message(next_);
      if (pile == nullptr || pile->size >= kFull) {
        if (const Error error = prepare({next_->low}, pile); error != Error::none) return error;
      }
      next_ += message.size();
      if (pile == nullptr) continue;
      Part* to = pile->parts.data() + std::exchange(pile->size, pile->size + message.size());
      for (std::size_t i = 0; i < message.size(); i += 2) std::memcpy(to + i, &message[i], kSlotBytes);
    }
    next_ = tray.data();
    return Error::none;
  }

  Error send_piles() {
    for (const std::unique_ptr<Pile>& pile : piles_) {
      if (const Error error = pile ? send(*pile) : Error::none; error != Error::none) return error;
    }
    return Error::none;
  }

  /// Counts all that is left, in the piles and in the tray up to `end`, as dead letters.
  void give_up(const Part* end, Error cause) {
    const auto count = [&](const Part* message, const Part* last) {
      for (; message != last; message += first_message(message).size()) hub_->dead_letters.count(cause, {message->low});
    };
    count(next_, end);
    for (const std::unique_ptr<Pile>& pile : piles_) {
      if (pile) count(pile->parts.data(), pile->parts.data() + pile->size);
    }
  }

  Room tray;

 private:
  struct Pile {
    Gate* gate = nullptr;
    std::size_t size = 0;
    Room parts;
  };

  /// The first pile is for host actors, one gate at a time.
  static std::size_t pile_number(const Inlets& inlets, Address actor) {
    return 1 + std::size_t{actor.pool()} * kSharedLanes + inlets.shared_lane(actor);
  }

  [[nodiscard]] Pile* known_pile(Address actor) const {
    const Inlets* inlets = hub_->switchboard.find(actor);
    const std::size_t number = inlets != nullptr ? pile_number(*inlets, actor) : piles_.size();
    return number < piles_.size() ? piles_[number].get() : nullptr;
  }

  /// Finds a pile with room. If the actor's pool does not exist, it counts a dead letter and leaves `pile` null.
  Error prepare(Address actor, Pile*& pile) {
    Gate* gate = hub_->gate_for(actor);
    if (gate == nullptr) {
      hub_->dead_letters.count(Error::no_such_actor, actor);
      return Error::none;
    }
    LivePool* pool = hub_->pool(actor.pool());
    const std::size_t number = pool != nullptr ? pile_number(pool->inlets(), actor) : 0;
    if (number >= piles_.size()) piles_.resize(number + 1);
    if (!piles_[number]) piles_[number] = std::make_unique<Pile>();
    pile = piles_[number].get();
    const Error error = pile->size >= kFull || pile->gate != gate ? send(*pile) : Error::none;
    if (error == Error::none) pile->gate = gate;
    return error;
  }

  Error send(Pile& pile) {
    if (pile.size == 0) return Error::none;
    const Error error = send_through(*hub_, *pile.gate, {pile.parts.data(), pile.size});
    // In a handler the pile is queued message by message, and those that find no memory are already counted as dead.
    if (error == Error::none || error == Error::out_of_memory) pile.size = 0;
    return error;
  }

  std::shared_ptr<Hub> hub_;
  const Part* next_ = tray.data();
  std::vector<std::unique_ptr<Pile>> piles_;
};

}  // namespace detail

Batch::Batch(std::shared_ptr<detail::Hub> hub)
    : sorter_(std::make_unique<detail::Sorter>(std::move(hub))),
      end_(sorter_->tray.data()),
      full_(end_ + detail::Sorter::kFull) {}

Batch::Batch(Batch&& other) noexcept
    : sorter_(std::move(other.sorter_)),
      end_(std::exchange(other.end_, nullptr)),
      full_(std::exchange(other.full_, nullptr)) {}

Batch::~Batch() {
  if (!sorter_) return;
  Error error = sorter_->sort(end_);
  if (error == Error::none) {
    end_ = sorter_->tray.data();
    error = sorter_->send_piles();
  }
  if (error != Error::none) sorter_->give_up(end_, error);
}

void Batch::make_room() {
  if (!sorter_) detail::fail(Error::invalid_argument, "the batch has been moved from");
  detail::check(sorter_->sort(end_), "sending a batch");
  end_ = sorter_->tray.data();
}

void Batch::flush() {
  make_room();
  detail::check(sorter_->send_piles(), "sending a batch");
}

}  // namespace troupe
