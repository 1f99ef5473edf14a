#include <cuda_runtime.h>

#include <array>
#include <thread>
#include <utility>

#include "application.hpp"
#include "checked.hpp"

namespace application {
namespace {

constexpr int kLocalWords = 1024;

// A kernel is loaded at its first launch, so each first launch has its own.
template <int kValue>
__global__ void set(int* to) {
  *to = kValue;
}

__global__ void sum_in_local_memory(int* to) {
  volatile int words[kLocalWords];
  for (int i = 0; i < kLocalWords; ++i) words[(i + threadIdx.x) % kLocalWords] = 1;
  int sum = 0;
#pragma unroll 1
  for (const volatile int& word : words) sum += word;
  *to = sum;
}

__global__ void linger(long long ticks) {
  for (const long long began = clock64(); clock64() - began < ticks;) {
  }
}

using Kernel = void (*)(int*);

template <int... kValues>
std::array<Kernel, sizeof...(kValues)> setters(std::integer_sequence<int, kValues...> /*values*/) {
  return {set<kValues>...};
}

void launch(Kernel kernel, void* to, cudaStream_t stream) {
  void* argument = static_cast<void*>(&to);
  check(cudaLaunchKernel(reinterpret_cast<const void*>(kernel), 1, 1, &argument, 0, stream));
}

double run_to_the_end(Kernel kernel, int expected) {
  const DeviceMemory cell = allocate(sizeof(int));
  int value = -1;
  const double took = time_ms([&] {
    launch(kernel, cell.get(), nullptr);
    check(cudaMemcpy(&value, cell.get(), sizeof value, cudaMemcpyDeviceToHost));
  });
  require(value == expected, "a kernel gave a wrong answer");
  return took;
}

double free_on_device() {
  DeviceMemory memory = allocate(1 << 20);
  return time_ms([&] { check(cudaFree(memory.release())); });
}

double free_on_host() {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, 4096));
  return time_ms([&] { check(cudaFreeHost(memory)); });
}

double unregister() {
  std::vector<char> memory(1 << 16);
  check(cudaHostRegister(memory.data(), memory.size(), cudaHostRegisterDefault));
  return time_ms([&] { check(cudaHostUnregister(memory.data())); });
}

double synchronise() {
  return time_ms([] { check(cudaDeviceSynchronize()); });
}

double launch_first() {
  static const auto kernels = setters(std::make_integer_sequence<int, kMostRepeats>{});
  static int used = 0;
  const int next = used++;
  return run_to_the_end(kernels.at(next), next);
}

double grow_local_memory() {
  // The driver keeps the room that a launch has needed, until it is told otherwise.
  check(cudaDeviceSetLimit(cudaLimitStackSize, 1024));
  const double took = run_to_the_end(sum_in_local_memory, kLocalWords);
  std::size_t bytes = 0;
  check(cudaDeviceGetLimit(&bytes, cudaLimitStackSize));
  require(bytes >= kLocalWords * sizeof(int), "the launch did not grow local memory");
  return took;
}

double make_stream() {
  return time_ms([] {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreate(&stream));
    check(cudaStreamDestroy(stream));
  });
}

double capture_across_leases() {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  check(cudaStreamCreate(&stream));
  const double took = time_ms([&] {
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launch(set<-1>, nullptr, stream);
    std::this_thread::sleep_for(std::chrono::milliseconds(4));
    check(cudaStreamEndCapture(stream, &graph));
  });
  check(cudaGraphDestroy(graph));
  check(cudaStreamDestroy(stream));
  return took;
}

int attribute(cudaDeviceAttr which) {
  int device = 0;
  int value = 0;
  check(cudaGetDevice(&device));
  check(cudaDeviceGetAttribute(&value, which, device));
  return value;
}

}  // namespace

void use_device(int device) { check(cudaSetDevice(device)); }

std::vector<Call> waiting_calls() {
  return {{"free", free_on_device},     {"free_host", free_on_host},    {"host_unregister", unregister},
          {"device_sync", synchronise}, {"first_launch", launch_first}, {"local_memory", grow_local_memory}};
}

std::vector<Call> stream_calls() { return {{"stream", make_stream}, {"capture", capture_across_leases}}; }

void occupy_every_sm(int milliseconds) {
  constexpr int kThreads = 512;  // It divides every architecture's threads for an SM.
  const int blocks =
      attribute(cudaDevAttrMultiProcessorCount) * attribute(cudaDevAttrMaxThreadsPerMultiProcessor) / kThreads;
  long long ticks = static_cast<long long>(attribute(cudaDevAttrClockRate)) * milliseconds;
  void* argument = &ticks;
  check(cudaLaunchKernel(reinterpret_cast<const void*>(linger), blocks, kThreads, &argument, 0, nullptr));
  std::this_thread::sleep_for(std::chrono::milliseconds(10));
  require(cudaStreamQuery(nullptr) == cudaErrorNotReady, "the kernel that should occupy the device has ended");
}

}  // namespace application
