#include <troupe/core/batch.hpp>

#include <troupe/core/hub.hpp>
#include <troupe/core/sending.hpp>

namespace troupe {

Batch::Batch(std::shared_ptr<detail::Hub> hub) : hub_(std::move(hub)), switchboard_(&hub_->switchboard) {}

Batch::~Batch() {
  Error error = Error::none;
  for (const std::unique_ptr<Pile>& pile : piles_) {
    if (!pile) continue;
    if (error == Error::none) error = send(*pile);
    for (std::size_t at = 0; at < pile->size; at += detail::first_message(&pile->parts[at]).size()) {
      hub_->dead_letters.count(error);
    }
  }
}

Batch::Pile* Batch::make_room(detail::Address actor) {
  if (!hub_) detail::fail(Error::invalid_argument, "the batch has been moved from");
  detail::check(hub_->failure(), "Batch::tell");
  detail::Gate* gate = hub_->gate_for(actor);
  if (gate == nullptr) {
    hub_->dead_letters.count(Error::no_such_actor);
    return nullptr;
  }
  detail::LivePool* pool = hub_->pool(actor.pool());
  const std::size_t number = pool != nullptr ? pile_number(pool->inlets(), actor) : 0;
  if (number >= piles_.size()) piles_.resize(number + 1);
  if (!piles_[number]) piles_[number] = std::make_unique_for_overwrite<Pile>();
  Pile& pile = *piles_[number];
  pile.gate = gate;
  if (pile.size >= kFullPile) detail::check(send(pile), "Batch::tell");
  return &pile;
}

void Batch::flush() {
  for (const std::unique_ptr<Pile>& pile : piles_) {
    if (pile) detail::check(send(*pile), "Batch::flush");
  }
}

Error Batch::send(Pile& pile) {
  if (pile.size == 0) return Error::none;
  const Error error = detail::send_through(*hub_, *pile.gate, {pile.parts.data(), pile.size});
  // In a handler the pile is queued message by message, and those that find no memory are already counted as dead.
  if (error == Error::none || error == Error::out_of_memory) pile.size = 0;
  return error;
}

}  // namespace troupe
