// Clocks, percentiles and checks for benchmarks.
#pragma once

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

inline double now_us() {
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

template <class Work>
double time_us(Work work) {
  const double began = now_us();
  work();
  return now_us() - began;
}

inline void spin_for_us(double duration) {
  const double until = now_us() + duration;
  while (now_us() < until) {
  }
}

inline void require(bool right, const char* what) {
  if (!right) throw std::runtime_error(std::string("wrong answer: ") + what);
}

inline double percentile(std::vector<double> samples, double percent) {
  if (samples.empty()) throw std::runtime_error("there are no samples");
  std::ranges::sort(samples);
  return samples[static_cast<std::size_t>(static_cast<double>(samples.size() - 1) * percent / 100)];
}

inline double median(const std::vector<double>& samples) { return percentile(samples, 50); }

/// The median of what several calls return.
template <class Measure>
double median_of(std::size_t runs, Measure measure) {
  std::vector<double> samples(runs);
  std::ranges::generate(samples, measure);
  return median(samples);
}

}  // namespace bench
