#include <troupe/core/batch.hpp>

#include <troupe/core/hub.hpp>
#include <troupe/core/sending.hpp>

namespace troupe {
namespace {

constexpr std::size_t kPileParts = 256;

}  // namespace

Batch::Batch(std::shared_ptr<detail::Hub> hub) : hub_(std::move(hub)) {}

Batch::~Batch() {
  Error error = Error::none;
  for (Pile& pile : piles_) {
    if (error == Error::none) error = send(pile);
    if (pile.messages != 0) hub_->dead_letters.count(error, pile.messages);
  }
}

void Batch::add(const detail::Part* message) {
  if (!hub_) detail::fail(Error::invalid_argument, "the batch has been moved from");
  const detail::Address target{message->low};
  detail::Gate* gate = hub_->gate_for(target);
  if (gate == nullptr) {
    detail::check(detail::send(*hub_, message), "Batch::tell");
    return;
  }
  const detail::LivePool* pool = hub_->pool(target.pool());
  const std::size_t index = pool == nullptr ? 0 : 1 + target.pool() * detail::kSharedLanes + pool->lane_for(target);
  if (index >= piles_.size()) piles_.resize(index + 1);
  Pile& pile = piles_[index];
  if (pile.parts.size() >= kPileParts) detail::check(send(pile), "Batch::tell");
  pile.gate = gate;
  for (const detail::Part& part : detail::first_message(message)) pile.parts.push_back(part);
  ++pile.messages;
}

void Batch::flush() {
  for (Pile& pile : piles_) detail::check(send(pile), "Batch::flush");
}

Error Batch::send(Pile& pile) {
  if (pile.messages == 0) return Error::none;
  const Error error = detail::send_through(*hub_, *pile.gate, pile.parts);
  // In a handler the pile is queued message by message, and those that find no memory are already counted as dead.
  if (error == Error::none || error == Error::out_of_memory) {
    pile.parts.clear();
    pile.messages = 0;
  }
  return error;
}

}  // namespace troupe
