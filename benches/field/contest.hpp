// Giving one piece of work to every contender in turn.
#pragma once

#include <map>
#include <optional>

#include "../run.hpp"
#include "contender.hpp"

namespace bench::field {

/// Millions of messages a second, for those of "gpu", "cpu", "caf" and "erlang" that gave the right answer.
using Rates = std::map<std::string, double>;

class Contest {
 public:
  /// Reports the peers that are missing, and the host.
  explicit Contest(Run& run);

  /// Each contender repeats the work until it has spent `seconds`. Its rate goes into the results as
  /// `field.PROGRAM.ACTORS.CONTENDER_mps`. The GPU makes `gpu_rounds` if they are given.
  Rates hold(Work work, double seconds, std::optional<std::uint32_t> gpu_rounds = {});

 private:
  Run& run_;
  troupe::Device host_;
  std::vector<Peer> peers_;
};

}  // namespace bench::field
