// Joins an Asio completion handler to work that compiled code does.
#pragma once

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/bind_executor.hpp>
#include <functional>

#include <troupe/core/async_call.hpp>

namespace troupe::detail::storage {

/// Begins the work, which must finish the call and then have `Hub::calls` forget it.
using Starter = std::function<void(const std::shared_ptr<Call>&)>;

/// Opens the call, so that the end of the runtime completes it too.
void start_call(Hub& hub, const std::shared_ptr<Call>& call, const Starter& starter, Duration timeout);

template <class R>
struct StartCall {
  std::shared_ptr<Hub> hub;
  Starter starter;
  Duration timeout = Duration::max();

  template <class Handler>
  void operator()(Handler handler) const {
    start_call(*hub, AsyncCall<R, Handler>::make(hub, std::move(handler)), starter, timeout);
  }
};

/// For a result that does not fit in a reply.
template <class R>
struct StartCallThenFetch {
  StartCall<void> start;
  std::function<R()> fetch;

  template <class Handler>
  void operator()(Handler handler) const {
    const auto executor = boost::asio::get_associated_executor(handler);
    const auto slot = boost::asio::get_associated_cancellation_slot(handler);
    auto finish = [inner = std::move(handler), result = fetch](ErrorCode code) mutable {
      std::move(inner)(code, code ? R{} : result());
    };
    start(boost::asio::bind_executor(executor, boost::asio::bind_cancellation_slot(slot, std::move(finish))));
  }
};

}  // namespace troupe::detail::storage
