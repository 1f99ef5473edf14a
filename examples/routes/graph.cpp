#include "graph.hpp"

#include <algorithm>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/dijkstra_shortest_paths.hpp>
#include <chrono>
#include <numeric>
#include <stdexcept>

namespace routes {

std::uint32_t Graph::vertex(std::uint64_t id) const {
  const auto found = std::ranges::lower_bound(ids, id);
  if (found == ids.end() || *found != id) throw std::runtime_error("the graph has no vertex " + std::to_string(id));
  return static_cast<std::uint32_t>(found - ids.begin());
}

Graph graph_of(const std::vector<EdgeLine>& lines) {
  Graph graph;
  for (const EdgeLine& line : lines) graph.ids.insert(graph.ids.end(), {line.from, line.to});
  std::ranges::sort(graph.ids);
  graph.ids.erase(std::unique(graph.ids.begin(), graph.ids.end()), graph.ids.end());
  graph.ids.shrink_to_fit();
  for (const EdgeLine& line : lines)
    graph.arcs.push_back({graph.vertex(line.from), graph.vertex(line.to), line.weight});
  return graph;
}

Arc random_arc(std::size_t vertices, std::mt19937_64& random) {
  const auto below = [&](std::size_t limit) { return static_cast<std::uint32_t>(random() % limit); };
  return {below(vertices), below(vertices), 1.0 + below(100)};
}

Graph random_graph(std::uint32_t vertices, std::size_t arcs, std::mt19937_64& random) {
  Graph graph{std::vector<std::uint64_t>(vertices), std::vector<Arc>(arcs)};
  std::iota(graph.ids.begin(), graph.ids.end(), 0);
  std::ranges::generate(graph.arcs, [&] { return random_arc(vertices, random); });
  return graph;
}

Solution dijkstra(const Graph& graph, std::uint32_t source) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> ends;
  std::vector<double> weights;
  for (const Arc& arc : graph.arcs) {
    ends.emplace_back(arc.from, arc.to);
    weights.push_back(arc.weight);
  }
  using Compressed = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, double,
                                                        boost::no_property, std::uint32_t, std::uint32_t>;
  const Compressed compressed(boost::edges_are_unsorted_multi_pass, ends.begin(), ends.end(), weights.begin(),
                              static_cast<std::uint32_t>(graph.ids.size()));
  std::vector<double> distances(graph.ids.size());
  const auto began = std::chrono::steady_clock::now();
  boost::dijkstra_shortest_paths(compressed, source,
                                 boost::distance_map(boost::make_iterator_property_map(
                                                         distances.data(), boost::get(boost::vertex_index, compressed)))
                                     .weight_map(boost::get(boost::edge_bundle, compressed))
                                     .distance_inf(std::numeric_limits<double>::infinity()));
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
  return {std::move(distances), took.count()};
}

}  // namespace routes
