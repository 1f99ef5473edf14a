// What an application chooses about a bridge and its exports, and what it can read back.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <troupe/kernels/time.hpp>

namespace troupe {

/// A name, and those messages of the actor type `A` that other processes may send to it. Both ends use the same value.
/// Each message declares a `kSchema`, and it and its reply hold only numbers, with no padding.
template <class A, class... Ms>
struct Endpoint {
  std::string name;  ///< Up to 64 letters, digits, `-` and `_`.
  /// How many parts the keys are split into, up to 4096, for good. It is 1 for a single actor.
  std::uint32_t partitions = 1;
  /// Messages go through a JetStream log, and reach the state exactly once.
  bool durable = false;
};

struct ExportOptions {
  /// The partitions that this node serves; all, if it is not set. Each must have one node.
  std::optional<std::vector<std::uint32_t>> owned{};
  /// How long a new log keeps its entries: at least a second. A checkpoint older than this cannot catch up.
  Duration keep_for = Duration::max();
  /// How many servers hold a new log, from 1 to 5.
  unsigned replicas = 1;
  /// If a log lacks what the node needs next, go on with what it has. Otherwise that partition stops.
  bool skip_lost_input = false;
};

/// Any of these turns TLS on.
struct TlsOptions {
  bool required = false;
  std::filesystem::path authorities{};  ///< The certificates to trust, in PEM.
  std::filesystem::path certificate{};  ///< This node's, if the server asks for one.
  std::filesystem::path key{};
};

struct BridgeOptions {
  std::vector<std::string> servers;  ///< URLs such as `nats://host:4222`. There is no default.
  /// Begins every subject and stream name, so that applications can share servers. Up to 32 letters, digits and `-`.
  std::string prefix = "troupe";
  std::filesystem::path credentials{};  ///< A NATS `.creds` file.
  std::string user{};
  std::string password{};
  std::string token{};
  TlsOptions tls{};
  /// The bytes that may wait in each of these: an import, an export, and the connection. At least 64 KiB.
  std::size_t queue_limit = std::size_t{32} << 20;
  /// A clock that is further ahead of this machine's is not believed.
  Duration max_clock_lead = std::chrono::minutes(1);
};

/// The counts are of messages, since the bridge was made.
struct BridgeStatus {
  bool connected = false;
  /// What keeps a log from being read or written, or the connection from being made again. Empty when all is well.
  std::vector<std::string> problems;
  std::uint64_t sent = 0;          ///< Taken by imports.
  std::uint64_t received = 0;      ///< Passed on to exported actors.
  std::uint64_t refused = 0;       ///< Arrived, and not passed on.
  std::uint64_t repeats = 0;       ///< In a log for the second time, and dropped.
  std::uint64_t clocks_ahead = 0;  ///< With a clock that was not believed.
};

}  // namespace troupe
