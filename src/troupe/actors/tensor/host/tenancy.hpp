// Which programs use which buffers, so that weights that a swap has given up are freed after their last use.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include <troupe/actors/tensor/plan/plan.hpp>

namespace troupe::detail::tensor {

class Tenancy {
 public:
  /// From now on the program may use either. With `retire`, the old buffers that are not also fresh are given up.
  void replace(BufferId program, std::span<const Weight> old, std::span<const Weight> fresh, bool retire);
  /// The program uses only those now. Returns the buffers that are given up and have lost their last user.
  std::vector<BufferId> settle(BufferId program, std::span<const Weight> weights);
  /// True from `replace` until the program settles on no weights.
  bool knows(BufferId program);

 private:
  struct Users {
    u32 programs = 0;
    bool retired = false;
  };

  std::mutex mutex_;
  std::map<u64, std::set<u64>> buffers_of_;
  std::map<u64, Users> uses_;
};

}  // namespace troupe::detail::tensor
