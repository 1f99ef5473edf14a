// A graph on the host, with its vertices numbered from 0, and the reference solution.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "edge_list.hpp"

namespace routes {

struct Arc {
  std::uint32_t from;
  std::uint32_t to;
  double weight;
};

struct Graph {
  std::vector<std::uint64_t> ids;  ///< Each vertex's id in the input, in rising order.
  std::vector<Arc> arcs;

  /// The number of the vertex with that id, or throws.
  [[nodiscard]] std::uint32_t vertex(std::uint64_t id) const;
};

Graph graph_of(const std::vector<EdgeLine>& lines);

/// Between any two vertices, with a whole weight from 1 to 100.
Arc random_arc(std::size_t vertices, std::mt19937_64& random);
Graph random_graph(std::uint32_t vertices, std::size_t arcs, std::mt19937_64& random);

struct Solution {
  std::vector<double> distances;
  double seconds;  ///< For solving alone.
};

/// Boost.Graph's Dijkstra on a compressed graph.
Solution dijkstra(const Graph& graph, std::uint32_t source);

}  // namespace routes
