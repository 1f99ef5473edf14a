// The WebGPU suite. docs/benchmarks.md gives the method of each figure.
#include <cmath>
#include <troupe/backends/devices.hpp>

#include "on_troupe.hpp"
#include "series.hpp"

namespace bench {
namespace {

using Gauge = double (*)(Run&, const Work&, Engine&);

/// In µs. The CUDA back end's is absent unless its first device is the same card.
struct Times {
  double webgpu;
  std::optional<double> cuda;
};

bool is_software(const Run& run) {
  if (run.device.backend != "webgpu") throw std::runtime_error("this suite needs --device webgpu");
  return run.device.features.at("software");
}

Times time_both(Run& run, const Work& work, const Formula& formula, Gauge gauge) {
  const bool whole_card = gauge == sustained_us;
  const auto time_on = [&](const troupe::Device& device) {
    OnTroupe engine(device, whole_card ? device.processors : 0, work, 2, formula);
    return gauge(run, work, engine);
  };
  Times times{time_on(run.device), {}};
  if (!troupe::is_available("cuda")) return times;
  if (const troupe::Device card = troupe::find_device("cuda"); card.name == run.device.name) times.cuda = time_on(card);
  return times;
}

Times time_addition(Run& run, std::size_t elements, Gauge gauge) {
  const Operand a(run.random, troupe::DType::f32, {elements});
  const Operand b(run.random, troupe::DType::f32, {elements});
  const Work work{{&a, &b}, {elements, [&](std::size_t i) { return a[i] + b[i]; }, 1e-7, 0}};
  return time_both(run, work, [](const auto& x) { return x[0] + x[1]; }, gauge);
}

void measure_stream(Run& run) {
  const std::size_t elements = std::size_t{1} << (is_software(run) ? 18 : 28);
  const auto [ours, theirs] = time_addition(run, elements, sustained_us);
  const double kilobytes = 3 * sizeof(float) * static_cast<double>(elements) / 1e3;
  run.report.add(
      {"stream.webgpu_gbps", kilobytes / ours, theirs ? "stream.cuda_gbps" : "", kilobytes / theirs.value_or(1)});
  if (!theirs) return Report::omit("stream.vs_cuda", "CUDA does not have this card");
  run.report.add({"stream.vs_cuda", *theirs / ours});
}

void measure_product(Run& run) {
  const std::size_t size = is_software(run) ? 128 : 4096;
  const Operand a(run.random, troupe::DType::f32, {size, size});
  const Operand b(run.random, troupe::DType::f32, {size, size});
  const auto element = [&](std::size_t index) {
    double sum = 0;
    for (std::size_t k = 0; k < size; ++k) sum += a[index / size * size + k] * b[index % size * size + k];
    return sum;
  };
  const Work work{{&a, &b}, {size * size, element, 1e-4, std::sqrt(size) / 3}};
  const auto product = [](const auto& x) { return troupe::matmul(x[0], troupe::transpose(x[1])); };
  const auto [ours, theirs] = time_both(run, work, product, sustained_us);
  const double millions = 2 * std::pow(size, 3) / 1e6;
  run.report.add(
      {"matmul.f32_tflops", millions / ours, theirs ? "matmul.cuda_tflops" : "", millions / theirs.value_or(1)});
}

void measure_one_op(Run& run) {
  is_software(run);
  const auto [ours, theirs] = time_addition(run, 1024, latency_us);
  run.report.add({"op.webgpu_us", ours, theirs ? "op.cuda_us" : "", theirs.value_or(0)});
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using namespace bench;
  const Suite suite{"webgpu",
                    "Times the tensor actor through WebGPU, beside the CUDA back end on the same card.",
                    {{"stream", measure_stream}, {"product", measure_product}, {"op", measure_one_op}},
                    {},
                    "webgpu"};
  return run_suite(suite, argc, argv);
}
