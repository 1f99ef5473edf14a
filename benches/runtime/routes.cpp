// The routes example against Boost.Graph.
#include "suite.hpp"

#include "network.hpp"

namespace bench {

void measure_routes(Run& run) {
  const std::size_t vertices = run.scaled(kMillion);
  routes::Graph graph = routes::random_graph(static_cast<std::uint32_t>(vertices), 16 * vertices, run.random);
  const std::uint32_t source = graph.arcs.front().from;
  const routes::Solution reference = routes::dijkstra(graph, source);

  troupe::Runtime runtime(run.device, {.memory_limit = routes::memory_for(graph)});
  routes::Network network(runtime, graph);
  const std::uint64_t loaded = runtime.stats().handled;
  const double took = time_us([&] { network.solve(source); });
  const auto messages = static_cast<double>(runtime.stats().handled - loaded);
  require(network.distances() == reference.distances, "the distances");
  run.report.add({"routes.solve_ms", took / 1e3, "routes.dijkstra_ms", reference.seconds * 1e3});
  run.report.add({"routes.vs_dijkstra", reference.seconds * 1e6 / took});
  run.report.add({"routes.million_messages", messages / 1e6});

  const double insert = median_of(1001, [&] {
    const routes::Arc arc = graph.arcs.emplace_back(routes::random_arc(vertices, run.random));
    return time_us([&] { network.add(arc); });
  });
  require(network.distances() == routes::dijkstra(graph, source).distances, "the distances after new edges");
  run.report.add({"routes.insert_us", insert});
}

}  // namespace bench
