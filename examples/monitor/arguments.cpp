#include "arguments.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <thread>

#include "profiling.hpp"

namespace monitor {
namespace {

/// Keeps new accounts out of the memory that the others need for their messages. With every account in use, a long
/// burst of unusual events can need more, and then gets errors.
void limit_accounts(Arguments& arguments) {
  // The pools and the model; and for each thread its tellers, and the events that it has in flight.
  const std::size_t fixed_mib = 8 + std::size_t{4} * arguments.threads;
  const std::size_t mib = arguments.memory >> 20;
  if (mib <= fixed_mib) {
    throw CLI::ValidationError("--memory",
                               "it must be at least " + std::to_string(fixed_mib + 1) + "MiB for this many --threads");
  }
  const std::size_t room = 960 * (mib - fixed_mib);
  if (arguments.accounts == 0) arguments.accounts = room;
  if (arguments.accounts > room) {
    throw CLI::ValidationError("--accounts", "there is room for " + std::to_string(room) + "; raise --memory");
  }
}

}  // namespace

std::optional<int> parse_arguments(int argc, char** argv, Arguments& arguments) {
  arguments.threads = std::max(1U, std::thread::hardware_concurrency() / 4);

  CLI::App app("Answers each payment, a JSON line over TCP, with its account's count and a score.");
  app.add_option("--port", arguments.port, "The port for payments; 0 picks a free one")->required();
  app.add_option("--http-port", arguments.http_port, "The port of the status pages (default: a free one)");
  app.add_option("--host", arguments.host, "The address of both (default: 127.0.0.1)");
  app.add_option("--threads", arguments.threads, "Threads for the connections (default: a quarter of the cores)")
      ->check(CLI::Range(1, 256));
  app.add_option("--model", arguments.model, "A safetensors file, which SIGHUP loads again (default: a toy)");
  CLI::Option* plain = app.add_flag("--plain", arguments.plain, "Use a hash map on the CPU, and no actors");

  const auto for_actors = [&](const char* name, auto& value, const char* help) {
    return app.add_option(name, value, help)->excludes(plain);
  };
  for_actors("--device", arguments.device, "Default: a GPU if there is one")
      ->check(CLI::IsMember({"cpu", "cuda", "webgpu"}));
  for_actors("--accounts", arguments.accounts, "How many there can be (default: as many as the memory holds)")
      ->check(CLI::Range(1, 1'000'000'000));
  for_actors("--memory", arguments.memory, "The memory ceiling, such as 512MiB (default: 2GiB)")
      ->transform(CLI::AsSizeValue(false));
  CLI::Option* state = for_actors("--state", arguments.state, "A folder to save the accounts in, and to carry on from");
  for_actors("--checkpoint-every", arguments.checkpoint_seconds, "Seconds between saves (default: 60)")
      ->check(CLI::Range(0.01, 1e6))
      ->needs(state);
  for_actors("--profile", arguments.profile, examples::kProfileHelp);

  ClusterArguments& cluster = arguments.cluster;
  CLI::Option* nats = for_actors("--nats", cluster.servers, "Be one of several nodes, which meet at these NATS URLs");
  CLI::Option* nodes = app.add_option("--nodes", cluster.nodes, "How many there are (default: 1)")
                           ->check(CLI::Range(1U, ClusterArguments::kPartitions))
                           ->needs(nats);
  nodes->needs(app.add_option("--node", cluster.node, "Which of them this is, from 0")->needs(nodes));
  app.add_option("--nats-credentials", cluster.credentials, "A .creds file")->needs(nats);
  app.add_option("--nats-ca", cluster.authorities, "Use TLS, and trust the certificates in this file")->needs(nats);
  app.add_flag("--skip-lost-input", cluster.skip_lost_input, "Go on if a log lacks what this node needs")->needs(nats);

  try {
    app.parse(argc, argv);
    limit_accounts(arguments);
    if (cluster.node >= cluster.nodes) throw CLI::ValidationError("--node", "it must be less than --nodes");
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  }
  return std::nullopt;
}

}  // namespace monitor
