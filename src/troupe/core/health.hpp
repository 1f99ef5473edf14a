// Whether a runtime is doing its work.
#pragma once

#include <string>

#include <troupe/kernels/ref.hpp>

namespace troupe {

struct Health {
  enum class State : std::uint8_t {
    healthy,
    stalled,    ///< A handler or a lease has outlasted `Options::watchdog`. It is healthy again if that ends.
    failed,     ///< The device is lost. The process must restart.
    shut_down,  ///< `Runtime::shutdown` has been called.
  };

  State state = State::healthy;
  std::string reason;  ///< Empty while it is healthy.
  AnyRef actor;        ///< The actor whose handler has not returned, if that is the reason.
};

}  // namespace troupe
