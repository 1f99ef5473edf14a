// All that the runtime keeps for one host actor.
#pragma once

#include <utility>

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/strand.hpp>
#include <deque>
#include <optional>

#include <troupe/core/host_actor.hpp>
#include <troupe/core/host_actors.hpp>
#include <troupe/core/host_meters.hpp>
#include <troupe/core/tenancy.hpp>

namespace troupe::detail {

struct Mailbox final : Tenant {
  void evict() override;

  std::weak_ptr<Hub> hub;
  Address address;

  std::mutex mutex;  // Guards the next six.
  /// Counts as work for its context, as a pending read does, until the actor stops.
  std::optional<boost::asio::strand<boost::asio::any_io_executor>> strand;
  std::vector<Part> incoming;
  std::deque<Sweep> orders;  ///< These overtake the messages.
  bool scheduled = false;
  bool dormant = false;  ///< It comes from a checkpoint, and waits for `revive`.
  std::string (*spelling)() = nullptr;

  std::atomic<bool> has_orders{false};
  /// When the running handler began, or one of the quick ones before it; `max` while none runs.
  std::atomic<Clock::time_point> busy_since{Clock::time_point::max()};

  /// Held while handlers run, and guards the rest. It is recursive because a handler may destroy the runtime.
  std::recursive_mutex running;
  std::unique_ptr<HostActor> actor;
  HostTypeMeter* meter = nullptr;  ///< Set under both mutexes. From then on it counts what `incoming` holds.
  std::vector<Part> batch;
  bool draining = false;
  bool retired = false;  ///< The mailbox stays in the table until what is left in it has been buried.
  HostActorTies ties;
};

}  // namespace troupe::detail
