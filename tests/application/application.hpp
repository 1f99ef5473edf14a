// CUDA work that an application might do with no thought of troupe. The tests and the benchmarks share it.
// Everything here checks its results, and throws `std::runtime_error` if they are wrong or CUDA fails.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace application {

/// Does its work, and returns the milliseconds that it took without preparation and checks.
using Timed = std::function<double()>;

struct Call {
  std::string name;
  Timed make;
};

/// How often a process can make each call. A first launch uses up a kernel.
inline constexpr int kMostRepeats = 64;

/// Sets up the CUDA runtime on that device, which takes long with or without troupe. It comes before all else here.
void use_device(int device);

/// The calls that would hang beside a kernel that never exits, apart from cuBLAS's.
std::vector<Call> waiting_calls();
/// Makes a stream, and captures a graph in the default mode for several leases.
std::vector<Call> stream_calls();

/// Starts a kernel that leaves no room on any SM for that long, and returns once it runs.
void occupy_every_sm(int milliseconds);

/// Why cuBLAS cannot be loaded; empty if it can.
std::string why_no_cublas();
/// Creates a cuBLAS handle and has it do its first product.
Call first_product(std::uint64_t seed);
/// Multiplies two random square bf16 matrices that many times, and returns the time of one product.
Timed products(int size, int repeats, std::uint64_t seed);

}  // namespace application
