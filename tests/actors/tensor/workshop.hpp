// The fixture of the tensor actor's tests. Suites run on each back end, and with CUDA's routines emulated.
#pragma once

#include <utility>

#include <random>
#include <troupe/actors/tensor/host/liaison.hpp>
#include <troupe/tensor.hpp>

#include "actors/tensor/emulator/pools.hpp"
#include "actors/tensor/reference.hpp"
#include "backends/on_each_backend.hpp"

namespace workshop {

using testing::ElementsAre;
using troupe::DType;
using troupe::Error;
using troupe::Expr;
using troupe::Program;
using troupe::Shape;
using troupe::Tensor;
using Floats = std::vector<float>;

inline constexpr DType kFloats[] = {DType::f32, DType::f16, DType::bf16};

/// A tensor and what it holds.
struct Sample {
  Tensor tensor;
  Exact exact;
};

/// How a sample is drawn.
struct Draw {
  bool specials = false;  ///< Some elements are NaN, infinite or zero.
  bool dense = false;     ///< Otherwise it may be a transposed, gapped or misaligned view.
  double scale = 1;
};

class Workshop : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
#ifdef TROUPE_SANITIZED
    if (emulated()) GTEST_SKIP() << "sanitizers cannot follow the emulator's fibers";
#endif
    find_or_skip(on_webgpu() ? GetParam() : on_gpu() ? "cuda" : "cpu", device_);
  }

  [[nodiscard]] bool on_gpu() const { return GetParam().starts_with("cuda"); }
  [[nodiscard]] bool on_webgpu() const { return GetParam().starts_with("webgpu"); }
  [[nodiscard]] bool emulated() const { return GetParam().starts_with("emulated"); }
  [[nodiscard]] const troupe::Device& device() const { return device_; }

  troupe::Runtime& runtime() {
    if (!runtime_) runtime_ = std::make_unique<troupe::Runtime>(device_, options);
    return *runtime_;
  }
  troupe::Compute& compute() {
    if (!compute_) compute_ = make_compute();
    return *compute_;
  }
  std::size_t memory_in_use() {
    runtime().wait_quiet();
    return runtime().stats().memory_used;
  }
  void end_compute() { compute_.reset(); }
  void shut_down() {
    compute_.reset();
    runtime_.reset();
  }

  Tensor floats(const Floats& values, const Shape& shape, DType dtype = DType::f32) {
    return compute().upload(values, dtype, shape);
  }
  Tensor vector(const Floats& values) { return floats(values, {values.size()}); }
  Tensor indices(const std::vector<std::int32_t>& values) {
    return compute().upload(values, DType::i32, {values.size()});
  }
  Floats values_of(const Expr& expr) { return compute().read(compute().evaluate(expr)); }

  /// From `low` to `high`, with both.
  u64 between(u64 low, u64 high) { return low + random() % (high - low + 1); }
  /// Odd, round, single and empty dimensions, with at most that many elements.
  Sizes random_sizes(std::size_t rank, u64 most = 3000, u64 smallest = 0) {
    constexpr u64 kSizes[] = {0, 1, 1, 2, 3, 5, 7, 8, 9, 16, 17, 31, 32, 33, 64, 100, 129, 257, 700};
    for (;;) {
      Sizes sizes(rank);
      for (u64& size : sizes) size = std::max(smallest, kSizes[between(0, rank > 4 ? 5 : std::size(kSizes) - 1)]);
      Sizes solid = sizes;
      std::ranges::replace(solid, 0, 1);
      if (count_of(solid) <= most) return sizes;
    }
  }
  /// Some leading dimensions gone, and some others of size 1.
  Sizes broadcastable(Sizes sizes) {
    sizes.erase(sizes.begin(), sizes.begin() + between(0, 1) * between(0, sizes.size()));
    for (u64& size : sizes) size = between(0, 3) == 0 ? 1 : size;
    return sizes;
  }

  Sample sample(DType dtype, const Sizes& sizes, const Draw& draw = {}) {
    constexpr float kSpecials[] = {NAN, INFINITY, -INFINITY, 0.0F, -0.0F};
    std::normal_distribution<float> normal(0, static_cast<float>(draw.scale));
    const u64 rarity = std::max<u64>(count_of(sizes) / 4, 4);
    return laid_out(dtype, sizes, draw.dense,
                    [&] { return draw.specials && random() % rarity == 0 ? kSpecials[random() % 5] : normal(random); });
  }
  Sample random_indices(const Sizes& sizes, u64 limit) {
    return laid_out(between(0, 1) == 0 ? DType::i32 : DType::i64, sizes, false,
                    [&] { return static_cast<float>(random() % limit); });
  }

  /// Computes into a view whose memory is poisoned, and expects the rest of that to stay so. An element may be off by
  /// one rounding to its dtype, and by `slack` times its `scale`, which is by default its own magnitude.
  void expect(const Expr& expr, const Exact& wanted, double slack = 0, const Exact* scale = nullptr) {
    ASSERT_EQ(expr.shape(), *Shape::of(wanted.sizes));
    const Sample into = laid_out(expr.dtype(), wanted.sizes, false, [] { return kPoison; });
    const Tensor whole = last_whole_;
    compute().evaluate(expr, into.tensor);
    const std::vector<double> memory = as_doubles(whole);
    const std::vector<double> got = seen_through(into.tensor, whole, memory).values;
    ASSERT_EQ(std::ranges::count(memory, kPoison) - std::ranges::count(got, kPoison), memory.size() - got.size())
        << "it wrote outside its result";
    for (std::size_t i = 0; i < got.size(); ++i) {
      const double room = slack * std::abs(scale != nullptr ? scale->values[i] : wanted.values[i]);
      ASSERT_TRUE(is_close(expr.dtype(), got[i], wanted.values[i], room))
          << "element " << i << " of " << name_of(expr.dtype()) << testing::PrintToString(wanted.sizes) << " is "
          << got[i] << ", not " << wanted.values[i];
    }
  }

  troupe::Options options{.memory_limit = std::size_t{512} << 20, .timeout = std::chrono::seconds(100)};
  troupe::ComputeOptions compute_options{};
  std::mt19937_64 random{20260101};  // NOLINT(bugprone-random-generator-seed): failures must repeat

 private:
  static constexpr float kPoison = -24576;

  static bool is_close(DType dtype, double got, double wanted, double room) {
    if (std::isnan(wanted) || std::isnan(got)) return std::isnan(wanted) && std::isnan(got);
    const double rounding = dtype == DType::f32    ? 0x1p-24
                            : dtype == DType::f16  ? 0x1p-11
                            : dtype == DType::bf16 ? 0x1p-8
                                                   : 0;
    const double largest = dtype == DType::f16 ? 65504 : 3.38e38;
    if (std::isinf(got) || std::isinf(wanted))
      return got == wanted || (std::isinf(got) && wanted / std::copysign(largest, got) >= 1);
    return std::abs(got - wanted) <=
           rounding * std::abs(wanted) + (room > 0 ? room : 0) + (dtype == DType::f16 ? 0x1p-24 : 1e-37);
  }

  std::vector<double> as_doubles(const Tensor& dense) {
    const auto widened = [](const auto& values) { return std::vector<double>(values.begin(), values.end()); };
    if (dense.dtype() == DType::i32) return widened(compute().read<std::int32_t>(dense));
    return dense.dtype() == DType::i64 ? widened(compute().read<std::int64_t>(dense)) : widened(compute().read(dense));
  }

  static Exact seen_through(const Tensor& view, const Tensor& whole, const std::vector<double>& memory) {
    using troupe::detail::Access;
    const u64 first =
        (Access::inner(view.view()).offset - Access::inner(whole.view()).offset) * 8 / bits_of(view.dtype());
    Sizes sizes(view.shape().rank());
    for (std::uint32_t d = 0; d < sizes.size(); ++d) sizes[d] = view.shape()[d];
    return Exact::of(sizes, [&](const Sizes& index) {
      u64 at = first;
      for (std::uint32_t d = 0; d < index.size(); ++d) at += index[d] * view.strides()[d];
      return memory[at];
    });
  }

  template <class Make>
  Sample laid_out(DType dtype, const Sizes& sizes, bool dense, Make make) {
    const bool plain = dense || sizes.empty() || between(0, 2) == 0;
    const auto axis = [&] { return static_cast<std::uint32_t>(between(0, sizes.size() - 1)); };
    const std::uint32_t a = plain ? 0 : axis(), b = plain ? 0 : axis(), cut = plain ? 0 : axis();
    const u64 margin = plain ? 0 : between(0, 1) == 0 ? 8 : between(0, 3);
    Sizes stored = sizes;
    if (!plain) {
      stored[cut] += 2 * margin;
      std::swap(stored[a], stored[b]);
    }
    Floats values(count_of(stored));
    std::ranges::generate(values, make);
    const Shape shape = *Shape::of(stored);
    last_whole_ =
        dtype == DType::i32   ? compute().upload(std::vector<std::int32_t>(values.begin(), values.end()), dtype, shape)
        : dtype == DType::i64 ? compute().upload(std::vector<std::int64_t>(values.begin(), values.end()), dtype, shape)
                              : floats(values, shape, dtype);
    const Tensor view = plain ? last_whole_ : last_whole_.transposed(a, b).slice(cut, margin, sizes[cut]);
    return {view, seen_through(view, last_whole_, as_doubles(last_whole_))};
  }

  std::unique_ptr<troupe::Compute> make_compute() {
    troupe::ComputeOptions chosen = compute_options;
    // Two threads, so that there are races to lose.
    if (!on_gpu() && chosen.processors == 0) chosen.processors = std::min(2U, device_.processors);
    chosen.portable_matmul = GetParam().ends_with("portable");
#ifndef TROUPE_SANITIZED
    if (emulated()) {
      using troupe::Architecture;
      const Architecture architecture = GetParam().ends_with("blackwell") ? Architecture::blackwell
                                        : GetParam().ends_with("apple")   ? Architecture::apple
                                                                          : Architecture::hopper;
      const troupe::detail::tensor::Setup setup{troupe::detail::Access::hub(runtime()), chosen,
                                                &emulator::tensor_pool(architecture), true};
      return std::unique_ptr<troupe::Compute>(new auto(troupe::detail::Access::make<troupe::Compute>(setup)));
    }
#endif
    return std::make_unique<troupe::Compute>(runtime(), chosen);
  }

  troupe::Device device_;
  std::unique_ptr<troupe::Runtime> runtime_;
  std::unique_ptr<troupe::Compute> compute_;
  Tensor last_whole_;
};

#define TROUPE_ON_EACH_MACHINE(Suite) TROUPE_ON_MACHINES(Suite, "cpu", "emulated", "cuda", "webgpu", "webgpu_cut")

}  // namespace workshop
