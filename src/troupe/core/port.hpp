// Lanes of one's own into a pool.
#pragma once

#include <memory>

#include <troupe/core/error.hpp>
#include <troupe/core/inlet.hpp>
#include <troupe/kernels/keyed.hpp>

namespace troupe {
namespace detail {
class Hub;
class LivePool;
}  // namespace detail

/// Sends to the actors of one pool without contending with other threads. One thread uses it at a time.
/// It is a sender of its own: its messages keep their order with each other, but not with its thread's other sends.
class Port {
 public:
  Port(Port&&) noexcept = default;
  Port& operator=(Port&& other) noexcept;
  Port(const Port&) = delete;
  Port& operator=(const Port&) = delete;
  /// What was sent is still delivered.
  ~Port();

  /// As `Runtime::tell`; an actor outside the pool is an `invalid_argument`.
  template <class To, class M>
  void tell(const To& to, const M& message) {
    detail::check(send(to, message, true), "Port::tell");
  }

  /// As `Runtime::try_tell`.
  template <class To, class M>
  [[nodiscard]] ErrorCode try_tell(const To& to, const M& message) {
    return make_error_code(send(to, message, false));
  }

 private:
  friend detail::Access;
  Port(std::shared_ptr<detail::Hub> hub, detail::LivePool* pool);
  template <class To, class M>
  Error send(const To& to, const M& message, bool may_wait) {
    const detail::Destination at = detail::destination<M>(to);
    const auto letter = [&] {
      return detail::pack<detail::Kind::tell>(at.address.bits, at.id, detail::addressed(to, message));
    };
    const bool ours = hub_ && switchboard_->find(at.address) == inlets_;
    if (ours && inlets_->of_port(number_, at.address).put_quickly<detail::Inlet::Writers::one>(letter()))
      return Error::none;
    return send_slowly(letter().parts, may_wait);
  }
  Error send_slowly(const detail::Part* message, bool may_wait);

  std::shared_ptr<detail::Hub> hub_;
  detail::LivePool* pool_;
  const detail::Switchboard* switchboard_;
  detail::Inlets* inlets_;
  detail::u32 number_;
};

}  // namespace troupe
