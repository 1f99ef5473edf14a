// Shortest paths with one actor for each vertex.
#pragma once

#include <limits>
#include <troupe/actor.hpp>

namespace routes {

inline constexpr double kUnreached = std::numeric_limits<double>::infinity();

struct Vertex;

/// Adds an edge that leaves the receiver.
struct Edge {
  troupe::Ref<Vertex> to;
  double weight;
};

/// There is a path of this length to the receiver.
struct Offer {
  double distance;
};

/// A vertex's reminder to itself to tell its neighbours. Better offers that arrive meanwhile share the one round.
struct Spread {};

struct Vertex {
  using Accepts = troupe::Messages<Offer, Spread, Edge>;

  double distance = kUnreached;
  troupe::View<Edge> edges{};
  std::uint32_t degree = 0;
  bool spreading = false;
  bool lost_an_edge = false;

  TROUPE_FN void on(Offer offer, troupe::Context& context) {
    if (offer.distance >= distance) return;
    distance = offer.distance;
    if (!spreading && degree != 0) spreading = context.tell(context.self(*this), Spread{}) == troupe::Error::none;
  }

  TROUPE_FN void on(Spread /*reminder*/, troupe::Context& context) {
    spreading = false;
    for (const Edge edge : context.open<const Edge>(edges.subview(0, degree))) {
      context.tell(edge.to, Offer{distance + edge.weight});
    }
  }

  TROUPE_FN void on(Edge edge, troupe::Context& context) {
    if (degree == edges.size() && !grow(context)) {
      lost_an_edge = true;
      return;
    }
    context.open(edges)[degree++] = edge;
    if (distance != kUnreached) context.tell(edge.to, Offer{distance + edge.weight});
  }

  TROUPE_FN bool grow(troupe::Context& context) {
    const auto larger = context.allocate<Edge>(2 * edges.size() + 2);
    if (!larger) return false;
    if (edges) {
      const auto from = context.open(edges);
      const auto to = context.open(*larger);
      for (std::uint32_t i = 0; i < degree; ++i) to[i] = from[i];
      context.free(edges);
    }
    edges = *larger;
    return true;
  }
};

using Vertices = troupe::Pool<Vertex>;

}  // namespace routes
