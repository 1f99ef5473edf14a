#include <troupe/core/port.hpp>

#include <troupe/core/hub.hpp>
#include <troupe/core/sending.hpp>

namespace troupe {

Port::Port(std::shared_ptr<detail::Hub> hub, detail::LivePool* pool)
    : hub_(std::move(hub)),
      pool_(pool),
      switchboard_(&hub_->switchboard),
      inlets_(&pool->inlets()),
      number_(pool->open_port()) {}

Port& Port::operator=(Port&& other) noexcept {
  std::swap(hub_, other.hub_);
  std::swap(pool_, other.pool_);
  std::swap(switchboard_, other.switchboard_);
  std::swap(inlets_, other.inlets_);
  std::swap(number_, other.number_);
  return *this;
}

Port::~Port() {
  if (hub_) pool_->close_port(number_);
}

Error Port::send_slowly(const detail::Part* message, bool may_wait) {
  if (!hub_) return Error::invalid_argument;
  const detail::Address target{message->low};
  if (target.bits == 0) return detail::try_send(*hub_, message);
  if (target.pool() != pool_->number()) return Error::invalid_argument;
  detail::Inlet& inlet = inlets_->of_port(number_, target);
  if (may_wait) return detail::send_through(*hub_, inlet, detail::first_message(message));
  return detail::try_send_through(*hub_, inlet, detail::first_message(message));
}

}  // namespace troupe
