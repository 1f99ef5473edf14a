// A graph as actors.
#pragma once

#include <troupe/troupe.hpp>

#include "graph.hpp"
#include "vertex.hpp"

namespace routes {

/// Room for the vertices, for edge lists that have just doubled, and for a few offers in flight on every edge.
inline std::size_t memory_for(const Graph& graph) {
  return (std::size_t{128} << 20) + graph.ids.size() * 256 + graph.arcs.size() * 160;
}

class Network {
 public:
  Network(troupe::Runtime& runtime, const Graph& graph) : runtime_(runtime) {
    const bool worth_the_whole_card = runtime.device().backend == "cuda" && graph.arcs.size() >= 500'000;
    const auto pool = runtime.start<Vertices>({.processors = worth_the_whole_card ? runtime.device().processors : 0});
    vertices_ = pool.spawn<Vertex>(graph.ids.size());
    troupe::Batch batch = runtime.batch();
    for (const Arc& arc : graph.arcs) batch.tell(vertices_[arc.from], Edge{vertices_[arc.to], arc.weight});
    batch.flush();
    runtime.wait_quiet();
  }

  /// Returns when every vertex knows its distance.
  void solve(std::uint32_t source) {
    runtime_.tell(vertices_[source], Offer{0});
    runtime_.wait_quiet();
  }

  /// Returns when the distances are right again.
  void add(const Arc& arc) {
    runtime_.tell(vertices_[arc.from], Edge{vertices_[arc.to], arc.weight});
    runtime_.wait_quiet();
  }

  /// A round trip that changes nothing.
  void ping(std::uint32_t vertex) { runtime_.ask(vertices_[vertex], Offer{kUnreached}); }

  /// Throws rather than return distances that a lost edge or offer may have made wrong.
  [[nodiscard]] std::vector<double> distances() {
    bool lost = runtime_.stats().dead_letters != 0;
    std::vector<double> result;
    for (const Vertex& vertex : runtime_.read(vertices_)) {
      lost = lost || vertex.lost_an_edge;
      result.push_back(vertex.distance);
    }
    if (lost) throw troupe::Exception(troupe::Error::out_of_memory, "edges or offers did not fit");
    return result;
  }

 private:
  troupe::Runtime& runtime_;
  troupe::Range<Vertex> vertices_;
};

}  // namespace routes
