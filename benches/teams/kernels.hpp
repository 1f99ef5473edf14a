// The baselines of block and grid actors: the same work in ordinary kernels. Each function throws if CUDA fails.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "../../examples/wave/stencil.hpp"
#include "../totals.hpp"

namespace bench {

using GridTrip = std::function<Payload(const Payload& query)>;

/// Calls `use` with a round trip that is a cooperative launch with one barrier, and a stream synchronisation.
void with_cooperative_launches(int device, unsigned blocks, unsigned threads,
                               const std::function<void(const GridTrip&)>& use);

struct WaveByKernels {
  enum class Way : std::uint8_t { launches, graph, graph_of_rounds };

  Way way;
  std::string shape;
  double us;
  std::vector<wave::Cell> cells;
};

/// Runs the steps in each way and with several shapes of block. The side must be a multiple of 64.
std::vector<WaveByKernels> wave_by_kernels(int device, wave::Cube cube, std::span<const wave::Cell> start, int steps);

}  // namespace bench
