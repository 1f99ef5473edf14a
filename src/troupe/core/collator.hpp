// Putting the messages for each host actor side by side, so that its mailbox is locked once for them all.
#pragma once

#include <vector>

#include <troupe/core/gate.hpp>

namespace troupe::detail {

class Collator {
 public:
  /// Each actor's messages keep their order, and none passes an order or a publication. The result lasts until the
  /// next call.
  Parts by_receiver(Parts messages);

 private:
  void flush();

  std::vector<const Part*> stretch_;
  std::vector<Part> sorted_;
};

}  // namespace troupe::detail
