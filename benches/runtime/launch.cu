#include <cuda_runtime.h>

#include <stdexcept>

#include "launch.hpp"

namespace bench {
namespace {

__global__ void answer(Totals* state, Payload query, Payload* reply) { *reply = state->answer(query); }

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

}  // namespace

void with_launches(int device, std::size_t states, const std::function<void(const RoundTrip&)>& use) {
  Totals* totals = nullptr;
  Payload* reply = nullptr;
  cudaStream_t stream = nullptr;
  check(cudaSetDevice(device));
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaMalloc(&totals, states * sizeof(Totals)));
  check(cudaMemsetAsync(totals, 0, states * sizeof(Totals), stream));
  check(cudaHostAlloc(&reply, sizeof(Payload), cudaHostAllocMapped));
  use([&](std::uint32_t target, const Payload& query) {
    Totals* state = totals + target;
    Payload sent = query;
    void* arguments[] = {static_cast<void*>(&state), &sent, static_cast<void*>(&reply)};
    check(cudaLaunchKernel(reinterpret_cast<const void*>(&answer), 1, 1, arguments, 0, stream));
    check(cudaStreamSynchronize(stream));
    return *reply;
  });
  check(cudaFreeHost(reply));
  check(cudaFree(totals));
  check(cudaStreamDestroy(stream));
}

}  // namespace bench
