#include <cuda_runtime.h>

#include <chrono>
#include <initializer_list>
#include <thread>

#include "application.hpp"

namespace application {
namespace {

// A kernel is loaded at its first launch, so each use has its own.
template <int kValue>
__global__ void set(int* to) {
  *to = kValue;
}

const char* first_error(std::initializer_list<cudaError_t> results) {
  for (const cudaError_t result : results) {
    if (result != cudaSuccess) return cudaGetErrorString(result);
  }
  return nullptr;
}

template <int kValue>
cudaError_t launch_set(int* to, cudaStream_t stream) {
  void* argument = static_cast<void*>(&to);
  return cudaLaunchKernel(set<kValue>, 1, 1, &argument, 0, stream);
}

const char* allocate_and_free() {
  void* memory = nullptr;
  return first_error({cudaMalloc(&memory, 1 << 20), cudaFree(memory)});
}

const char* pin_and_free() {
  void* memory = nullptr;
  return first_error({cudaMallocHost(&memory, 4096), cudaFreeHost(memory)});
}

const char* synchronise() { return first_error({cudaDeviceSynchronize()}); }

const char* make_stream() {
  cudaStream_t stream = nullptr;
  return first_error({cudaStreamCreate(&stream), cudaStreamDestroy(stream)});
}

const char* launch() {
  int* cell = nullptr;
  int value = 0;
  if (const char* error = first_error({cudaMalloc(&cell, sizeof(int))})) return error;
  const char* error = first_error(
      {launch_set<1>(cell, nullptr), cudaMemcpy(&value, cell, sizeof(int), cudaMemcpyDeviceToHost), cudaFree(cell)});
  return error != nullptr || value == 1 ? error : "the kernel did not run";
}

const char* capture_across_leases() {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  const char* error =
      first_error({cudaStreamCreate(&stream), cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal),
                   launch_set<2>(nullptr, stream)});
  if (error != nullptr) return error;
  std::this_thread::sleep_for(std::chrono::milliseconds(4));
  return first_error({cudaStreamEndCapture(stream, &graph), cudaGraphDestroy(graph), cudaStreamDestroy(stream)});
}

}  // namespace

std::vector<Call> calls_on(int device) {
  cudaSetDevice(device);
  return {{"cudaMalloc and cudaFree", allocate_and_free},
          {"cudaMallocHost and cudaFreeHost", pin_and_free},
          {"cudaDeviceSynchronize", synchronise},
          {"cudaStreamCreate", make_stream},
          {"a launch", launch},
          {"a graph capture", capture_across_leases}};
}

}  // namespace application
