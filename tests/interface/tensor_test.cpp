// <troupe/tensor.hpp>: expressions, programs, other code's memory, and tiled kernels.
#include <dlpack/dlpack.h>

#include <cmath>
#include <source_location>
#include <troupe/tensor.hpp>

#include "program.hpp"

namespace user {
namespace {

using troupe::Expr;
using troupe::Tensor;

class TensorInterface : public Program {
 protected:
  void SetUp() override {
    Program::SetUp();
    if (IsSkipped() || HasFailure()) return;
    compute = std::make_unique<troupe::Compute>(
        runtime(), troupe::ComputeOptions{.processors = 1, .portable_matmul = true, .read_cache_bytes = kMiB});
    m = compute->upload(std::array{1.F, 2.F, 3.F, 4.F}, DType::f32, {2, 2});
    v = compute->upload(Floats{1, 4}, DType::f32, {2});
  }

  void gives(const Expr& expr, const Floats& wanted, std::source_location where = std::source_location::current()) {
    const Floats got = compute->read(compute->evaluate(expr));
    EXPECT_TRUE(std::ranges::equal(got, wanted, [](float a, float b) { return std::abs(a - b) < 1e-3F; }))
        << "line " << where.line() << " gives " << testing::PrintToString(got);
  }

  std::unique_ptr<troupe::Compute> compute;
  Tensor m;  ///< [[1, 2], [3, 4]]
  Tensor v;  ///< [1, 4]
};
TROUPE_ON_EACH_BACKEND(TensorInterface);

TEST_P(TensorInterface, Elements) {
  gives((v + v) * v / v - v, {1, 4});
  gives(((v + 1.F) * 4.F - 2.F) / 2.F, {3, 9});
  gives(1.F + 2.F * (5.F - 4.F / v), {3, 9});
  gives(-v + neg(v), {-2, -8});
  gives(sqrt(v), {1, 2});
  gives(exp(v), {2.7183F, 54.5982F});
  gives(log(v), {0, 1.3863F});
  gives(sin(v), {0.8415F, -0.7568F});
  gives(cos(v), {0.5403F, -0.6536F});
  gives(tanh(v), {0.7616F, 0.9993F});
  gives(sigmoid(v), {0.7311F, 0.9820F});
  gives(relu(v - 2.F), {0, 2});
  gives(gelu(v), {0.8413F, 3.9999F});
  const Expr half = cast(v, DType::f16);
  EXPECT_TRUE(half.dtype() == DType::f16 && half.shape() == troupe::Shape{2});
  gives(half, {1, 4});
}

TEST_P(TensorInterface, Folds) {
  gives(sum(m), {10});
  gives(sum(m, 0), {4, 6});
  gives(min(m), {1});
  gives(min(m, -1), {1, 3});
  gives(max(m), {4});
  gives(max(m, 1), {2, 4});
  gives(mean(m), {2.5});
  gives(mean(m, 0), {2, 3});
  gives(norm(m), {5.4772F});
  gives(norm(m, 1), {2.2361F, 5});
  EXPECT_EQ(compute->read<Number>(compute->evaluate(argmax(m))), (Numbers{1, 1}));
  gives(cast(argmax(-m, 0), DType::f32), {0, 0});
  const troupe::TopK top = top_k(m, 1);
  gives(top.values, {2, 4});
  gives(cast(top.indices, DType::f32), {1, 1});
  gives(top_k(m, 1, 0).values, {3, 4});
}

TEST_P(TensorInterface, ArrangingAndLayers) {
  const Tensor one = compute->upload(Numbers{1}, DType::i64, {1});
  gives(transpose(m), {1, 3, 2, 4});
  gives(transpose(m, 0, 1), {1, 3, 2, 4});
  gives(slice(reshape(m, {4}), 0, 1, 2), {2, 3});
  gives(troupe::concat({v, v}), {1, 4, 1, 4});
  gives(troupe::concat({m, m}, 1), {1, 2, 1, 2, 3, 4, 3, 4});
  gives(gather(m, one), {3, 4});
  gives(gather(m, one, 1), {2, 4});
  gives(gather_along(v, one, 0), {4});
  gives(scatter(m, one, reshape(v, {1, 2})), {1, 2, 1, 4});
  gives(scatter(m, one, reshape(v, {2, 1}), 1), {1, 1, 3, 4});

  gives(matmul(m, v), {9, 19});
  gives(dot(v, v), {17});
  gives(softmax(v), {0.0474F, 0.9526F});
  gives(softmax(m, 0), {0.1192F, 0.1192F, 0.8808F, 0.8808F});
  gives(layer_norm(v, v, v), {0, 8});
  gives(layer_norm(v, v, v, 6.75F), {0.5, 6});
  gives(attention(m * 0.F, m, m), {2, 3, 2, 3});
  gives(attention(m, m, m, compute->upload(std::array{true, false, true, false}, DType::boolean, {2, 2})),
        {1, 2, 1, 2});
}

TEST_P(TensorInterface, Programs) {
  const Expr x = troupe::input(DType::f32, {2});
  const troupe::Program layer = compute->record({x}, {matmul(troupe::weight("w", m), x)});
  const troupe::Output output = compute->run(layer, std::array{1.F, 1.F});
  EXPECT_TRUE(layer && output.size_bytes() == 8 && output.at(0) == 3 && output.at<float>(1) == 7 &&
              output.batch() == 1);
  const troupe::Ref<troupe::TensorActor> actor = layer.actor();
  EXPECT_EQ(runtime().ask(actor, troupe::Run(layer, v.view<float>())).at(0), 9);
  EXPECT_EQ(outcome_of(Score{layer}), 3);
  const troupe::ProgramInfo info = compute->info(layer);
  EXPECT_TRUE(info.steps != 0 && info.memory_bytes != 0);

  compute->swap(layer, {{"w", compute->evaluate(m * 2.F)}}, troupe::SwapOptions{.free_old = false});
  compute->swap(layer, {{"w", compute->evaluate(m * 3.F)}});
  Floats result(2);
  compute->run_into(std::span(result), layer, v);
  EXPECT_EQ(result, (Floats{27, 57}));
  compute->free(layer);

  const Expr row = troupe::input(DType::f32, {troupe::kVarying});
  const Expr factor = troupe::input(DType::f32, {});
  const troupe::Program scale =
      compute->record({row, factor}, {row * factor}, troupe::ProgramOptions{.max_length = 4, .max_batch = 2});
  compute->run(scale, Floats{1, 2}, 3.F, v);
  compute->evaluate(v + 1.F, v);
  EXPECT_EQ(compute->read(v), (Floats{4, 7}));
  const troupe::ComputeStats stats = compute->stats();
  EXPECT_TRUE(stats.bytes_read == 8 && stats.reads_spared == 0);
  compute->free(v);
}

TEST_P(TensorInterface, BesideOtherCode) {
  const troupe::Stream stream{.handle = nullptr};
  compute->wait(stream);
  gives(compute->borrow(compute->address_of(v), DType::f32, {2}), {1, 4});
  gives(compute->borrow(compute->address_of(m), DType::f32, {1}, stream), {1});
  DLManagedTensor* const managed = compute->to_dlpack(m);
  EXPECT_EQ(managed->dl_tensor.ndim, 2);
  gives(compute->from_dlpack(managed), {1, 2, 3, 4});
  gives(compute->from_dlpack(compute->to_dlpack(v), stream), {1, 4});
}

TEST_P(TensorInterface, TiledKernels) {
  using troupe::Architecture;
  const Expr x = troupe::input(DType::f32, {2});
  for (const Architecture architecture :
       {Architecture::ampere, Architecture::hopper, Architecture::blackwell, Architecture::apple}) {
    const troupe::Tile tile = troupe::tile_for(architecture);
    EXPECT_LE((tile.rows + tile.columns) * tile.depth * tile.stages, tile.shared_bytes);
    EXPECT_FALSE(troupe::kernel_source({x}, x * 2.F, architecture).text.empty());
  }
  const troupe::Source source = troupe::kernel_source({x}, x * 2.F, Architecture::ampere);
  const Tensor result = compute->evaluate(v);
  try {
    const auto code = troupe::compile<troupe::TiledKernelPool>(device(), source, {.limit = 0});
    runtime().ask(runtime().start(code).spawn_one<troupe::TiledKernel>(),
                  troupe::RunKernel{.tensors = {v.view(), result.view()}});
    gives(result, {2, 8});
  } catch (const troupe::Exception& error) {
    if (error.code() != Error::no_compiler) throw;
    if (GetParam() != "cpu") GTEST_SKIP() << error.what();
  }
}

}  // namespace
}  // namespace user
