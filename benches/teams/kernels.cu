#include <cooperative_groups.h>
#include <cuda_runtime.h>

#include <memory>
#include <stdexcept>

#include "../timing.hpp"
#include "kernels.hpp"

namespace bench {
namespace {

using Way = WaveByKernels::Way;

__global__ void answer_together(Totals* state, Payload query, Payload* reply) {
  const auto grid = cooperative_groups::this_grid();
  grid.sync();
  if (grid.thread_rank() == 0) *reply = state->answer(query);
}

/// Lets the next kernel be launched while this one runs, and waits for the last one's results.
__device__ void overlap_launches() {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
#endif
}

/// One step, with four cells to a thread. The new values replace those of the step before.
__global__ void step_quads(const float* __restrict__ now, float* __restrict__ other, int side) {
  const auto x = static_cast<int>(4 * (blockIdx.x * blockDim.x + threadIdx.x));
  const auto y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  const auto z = static_cast<int>(blockIdx.z * blockDim.z + threadIdx.z);
  const int at = (z * side + y) * side + x;
  overlap_launches();
  const auto quad = [&](bool inside, int offset) {
    return inside ? __ldcg(reinterpret_cast<const float4*>(now + at + offset)) : float4{};
  };
  const float4 own = quad(true, 0);
  const float4 south = quad(y > 0, -side);
  const float4 north = quad(y < side - 1, side);
  const float4 below = quad(z > 0, -side * side);
  const float4 above = quad(z < side - 1, side * side);
  const float west = x > 0 ? __ldcg(now + at - 1) : 0;
  const float east = x < side - 4 ? __ldcg(now + at + 4) : 0;
  float4& place = *reinterpret_cast<float4*>(other + at);
  const float4 before = __ldcg(&place);
  place = {wave::next_value(own.x, before.x, (west + own.y) + (south.x + north.x) + (below.x + above.x)),
           wave::next_value(own.y, before.y, (own.x + own.z) + (south.y + north.y) + (below.y + above.y)),
           wave::next_value(own.z, before.z, (own.y + own.w) + (south.z + north.z) + (below.z + above.z)),
           wave::next_value(own.w, before.w, (own.z + east) + (south.w + north.w) + (below.w + above.w))};
}

struct PlainBlock {
  TROUPE_FN static constexpr unsigned size() { return wave::kPairs; }
  TROUPE_FN static unsigned rank() { return troupe::detail::crew::thread(); }
  TROUPE_FN static void sync() { troupe::detail::crew::sync_block(); }
};

/// A whole round in one kernel, with the actors' own stencil.
__global__ void __launch_bounds__(wave::kPairs)
    round_of_tiles(const wave::Cell* from, wave::Cell* to, wave::Cube cube) {
  extern __shared__ wave::Planes planes[];
  overlap_launches();
  wave::Stencil(PlainBlock{}, planes[0], cube, cube.corner_of(static_cast<int>(blockIdx.x))).advance(from, to);
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class T>
auto on_device(std::size_t count) {
  T* start = nullptr;
  check(cudaMalloc(&start, count * sizeof(T)));
  check(cudaMemset(start, 0, count * sizeof(T)));
  check(cudaDeviceSynchronize());
  return std::unique_ptr<T, decltype(&cudaFree)>(start, cudaFree);
}

auto make_stream(int device) {
  cudaStream_t stream = nullptr;
  check(cudaSetDevice(device));
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)>(stream, cudaStreamDestroy);
}

/// The median time of the work that `enqueue` makes, each time from the values in `data`, which gets the results.
template <class T, class Enqueue>
double time_kernels(cudaStream_t stream, bool in_graph, std::vector<T>& data, Enqueue enqueue) {
  const auto memory = on_device<T>(data.size());
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  if (in_graph) {
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    enqueue(memory.get());
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&ready, graph));
  }
  const double took = median_of(7, [&] {
    check(cudaMemcpyAsync(memory.get(), data.data(), data.size() * sizeof(T), cudaMemcpyDefault, stream));
    check(cudaStreamSynchronize(stream));
    return time_us([&] {
      in_graph ? check(cudaGraphLaunch(ready, stream)) : enqueue(memory.get());
      check(cudaStreamSynchronize(stream));
    });
  });
  check(cudaMemcpy(data.data(), memory.get(), data.size() * sizeof(T), cudaMemcpyDefault));
  if (in_graph) {
    check(cudaGraphExecDestroy(ready));
    check(cudaGraphDestroy(graph));
  }
  return took;
}

WaveByKernels by_steps(cudaLaunchConfig_t config, Way way, wave::Cube cube, std::span<const wave::Cell> start,
                       int steps) {
  const std::size_t count = start.size();
  std::vector<float> levels(2 * count);
  for (std::size_t i = 0; i < count; ++i) {
    levels[i] = start[i].now;
    levels[count + i] = start[i].before;
  }
  const dim3 block = config.blockDim;
  const auto side = static_cast<unsigned>(cube.side);
  config.gridDim = {side / 4 / block.x, side / block.y, side / block.z};
  const double took = time_kernels(config.stream, way == Way::graph, levels, [&](float* memory) {
    for (int i = 0; i < steps; ++i) {
      check(cudaLaunchKernelEx(&config, step_quads, memory + i % 2 * count, memory + (1 - i % 2) * count, cube.side));
    }
  });
  std::vector<wave::Cell> cells(count);
  for (std::size_t i = 0; i < count; ++i) cells[i].now = levels[steps % 2 * count + i];
  return {way, "64 x " + std::to_string(block.y) + " x " + std::to_string(block.z), took, cells};
}

WaveByKernels by_rounds(cudaLaunchConfig_t config, wave::Cube cube, std::span<const wave::Cell> start, int steps) {
  const std::size_t count = start.size();
  std::vector<wave::Cell> fields(start.begin(), start.end());
  fields.resize(2 * count);
  config.gridDim = cube.tiles();
  config.blockDim = wave::kPairs;
  config.dynamicSmemBytes = sizeof(wave::Planes);
  check(cudaFuncSetAttribute(round_of_tiles, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(wave::Planes)));
  const int rounds = steps / wave::kRound;
  const double took = time_kernels(config.stream, true, fields, [&](wave::Cell* memory) {
    for (int i = 0; i < rounds; ++i) {
      check(cudaLaunchKernelEx(&config, round_of_tiles, memory + i % 2 * count, memory + (1 - i % 2) * count, cube));
    }
  });
  const auto last = std::span(fields).subspan(rounds % 2 * count, count);
  return {Way::graph_of_rounds, "tiles", took, {last.begin(), last.end()}};
}

}  // namespace

void with_cooperative_launches(int device, unsigned blocks, unsigned threads,
                               const std::function<void(const GridTrip&)>& use) {
  const auto stream = make_stream(device);
  const auto totals = on_device<Totals>(1);
  Payload* reply = nullptr;
  check(cudaHostAlloc(&reply, sizeof(Payload), cudaHostAllocMapped));
  use([&](const Payload& query) {
    Totals* state = totals.get();
    Payload sent = query;
    void* arguments[] = {static_cast<void*>(&state), &sent, static_cast<void*>(&reply)};
    check(cudaLaunchCooperativeKernel(reinterpret_cast<const void*>(&answer_together), blocks, threads, arguments, 0,
                                      stream.get()));
    check(cudaStreamSynchronize(stream.get()));
    return *reply;
  });
  check(cudaFreeHost(reply));
}

std::vector<WaveByKernels> wave_by_kernels(int device, wave::Cube cube, std::span<const wave::Cell> start, int steps) {
  const auto stream = make_stream(device);
  int major = 0;
  check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device));
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  std::vector<WaveByKernels> all;
  for (unsigned overlapped = 0; overlapped <= (major >= 9 ? 1 : 0); ++overlapped) {
    const std::size_t first = all.size();
    cudaLaunchConfig_t config{{}, {}, 0, stream.get(), &overlap, overlapped};
    all.push_back(by_rounds(config, cube, start, steps));
    for (const dim3 block : {dim3(16, 4, 2), dim3(16, 4, 4), dim3(16, 8, 4), dim3(16, 8, 8)}) {
      config.blockDim = block;
      for (const Way way : {Way::launches, Way::graph}) all.push_back(by_steps(config, way, cube, start, steps));
    }
    for (WaveByKernels& one : std::span(all).subspan(first)) one.shape += overlapped != 0 ? ", overlapped" : "";
  }
  return all;
}

}  // namespace bench
