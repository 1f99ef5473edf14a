// Checked and timed use of the CUDA runtime.
#pragma once

#include <cuda_runtime_api.h>

#include <chrono>
#include <memory>
#include <stdexcept>

namespace application {

inline void require(bool right, const char* otherwise) {
  if (!right) throw std::runtime_error(otherwise);
}

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class Work>
double time_ms(Work work) {
  const auto began = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - began).count();
}

using DeviceMemory = std::unique_ptr<void, cudaError_t (*)(void*)>;

inline DeviceMemory allocate(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  return {memory, cudaFree};
}

}  // namespace application
