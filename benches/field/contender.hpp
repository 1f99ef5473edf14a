// The runtimes that take part, each behind one function.
#pragma once

#include <functional>
#include <string>
#include <troupe/core/device.hpp>
#include <vector>

#include "work.hpp"

namespace bench::field {

inline constexpr int kMostRuns = 5;
/// For one run, with its spawning.
inline constexpr int kLimitSeconds = 30;

/// Each call makes one run, of `kMostRuns` at most, or throws. It holds its threads until it is destroyed.
using Runs = std::function<Outcome()>;

Runs on_troupe(const troupe::Device& device, const Work& work);

/// Another runtime, in a process of its own. It prints its version, and then the microseconds and the answer of each
/// run.
struct Peer {
  std::string name;
  std::string absence;  ///< Why it cannot run here; empty if it can.
  /// A command for each setting of its scheduler, to which the work is appended.
  std::vector<std::vector<std::string>> commands;
  std::vector<Program> programs;  ///< Empty if it has them all.
};

std::vector<Peer> find_peers(unsigned threads);
/// Starts one of a peer's commands, and sets `version`.
Runs on_peer(std::vector<std::string> command, const Work& work, std::string& version);

}  // namespace bench::field
