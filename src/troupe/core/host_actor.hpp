// The part of a host actor that depends on its type.
#pragma once

#include <troupe/kernels/slot.hpp>

namespace troupe {
class HostContext;

namespace detail {

class HostActor {
 public:
  HostActor() = default;
  HostActor(const HostActor&) = delete;
  HostActor(HostActor&&) = delete;
  HostActor& operator=(const HostActor&) = delete;
  HostActor& operator=(HostActor&&) = delete;
  virtual ~HostActor() = default;

  virtual void start(HostContext& context) = 0;
  virtual void handle(const Part* message, HostContext& context) = 0;
};

}  // namespace detail
}  // namespace troupe
