// The table of tiles, and the source of one tiled kernel.
#include <troupe/actors/tensor/kernel_source.hpp>

#include "actors/tensor/workshop.hpp"
#include "source/described_gpu.hpp"

namespace workshop {
namespace {

using troupe::Architecture;
using troupe::input;
using troupe::TiledKernelPool;

constexpr Architecture kArchitectures[] = {Architecture::ampere, Architecture::hopper, Architecture::blackwell,
                                           Architecture::apple};

troupe::Source layer_source(Architecture architecture) {
  const Expr a = input(DType::bf16, {264, 72});
  const Expr b = input(DType::bf16, {72, 520});
  return troupe::kernel_source({a, b}, relu(matmul(a, b)), architecture);
}

troupe::Source softmax_source() {
  const Expr x = input(DType::f32, {5, 33});
  return troupe::kernel_source({x}, softmax(x) * 2, Architecture::ampere);
}

TEST(Tiles, EachArchitectureHasOneThatFits) {
  std::vector<std::array<std::uint32_t, 4>> table;
  for (const Architecture architecture : kArchitectures) {
    const troupe::Tile tile = tile_for(architecture);
    table.push_back({tile.rows, tile.columns, tile.depth, tile.shared_bytes >> 10});
    EXPECT_LE(tile.stages * (tile.rows + tile.columns) * tile.depth * 2, tile.shared_bytes);
    EXPECT_THAT(layer_source(architecture).text,
                testing::HasSubstr(std::to_string(tile.rows) + " by " + std::to_string(tile.columns) + " by "));
  }
  EXPECT_THAT(table, ElementsAre(ElementsAre(128, 128, 32, 164), testing::_, ElementsAre(128, 128, 64, 228),
                                 ElementsAre(64, 64, 32, 32)));
}

TEST(Tiles, AKernelIsOneStepOfFixedShapes) {
  const auto refused = [](const Expr& x, const Expr& output, const char* text) {
    EXPECT_THAT([&] { return troupe::kernel_source({x}, output, Architecture::hopper); },
                FailsWith(Error::invalid_argument, text));
  };
  const Expr x = input(DType::f32, {4, 4});
  const Expr line = input(DType::f32, {troupe::kVarying});
  refused(x, matmul(matmul(x, x), x), "takes 2 steps");
  refused(line, -line, "fixed shapes");
}

#ifdef TROUPE_WITH_CUDA
class KernelSources : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(, KernelSources, testing::Range(0, 4));

TEST_P(KernelSources, TheRunTimeCompilerAcceptsThem) try {
  constexpr std::uint64_t kCapabilities[] = {8, 9, 10, 8};
  const troupe::Source source = GetParam() < 3 ? layer_source(kArchitectures[GetParam()]) : softmax_source();
  const auto pool = troupe::compile<TiledKernelPool>(described_gpu(kCapabilities[GetParam()]), source, {.limit = 0});
  EXPECT_FALSE(troupe::detail::Access::inner(pool).image.fatbin.empty());
} catch (const troupe::Exception& error) {
  skip_without_nvrtc(error);
}
#endif

class TiledKernels : public Workshop {
 protected:
  troupe::Ref<troupe::TiledKernel> started(const troupe::Source& source) {
    const auto pool = troupe::compile<TiledKernelPool>(device(), source, {.limit = 0});
    return runtime().start(pool).spawn_one<troupe::TiledKernel>();
  }
};
TROUPE_ON_MACHINES(TiledKernels, "cuda");

TEST_P(TiledKernels, EachTileGivesTheProduct) {
  const Sample a = sample(DType::bf16, {264, 72}, {.dense = true});
  const Sample b = sample(DType::bf16, {72, 520}, {.dense = true});
  const Exact wanted = product_of({}, a.exact, b.exact).map([](double x) { return std::max(x, 0.0); });
  const Exact scale = product_of({}, a.exact.magnitudes(), b.exact.magnitudes());
  for (const Architecture architecture : std::span(kArchitectures).first(3)) {
    const Tensor result = floats(Floats(wanted.values.size(), NAN), {264, 520}, DType::bf16);
    runtime().ask(started(layer_source(architecture)),
                  troupe::RunKernel{{a.tensor.view(), b.tensor.view(), result.view()}});
    expect(result, wanted, 1e-5, &scale);
  }
}

TEST_P(TiledKernels, AViewOfTheWrongSizeIsAnError) {
  const Sample x = sample(DType::f32, {5, 33}, {.dense = true});
  const Tensor result = compute().evaluate(x.tensor * NAN);
  const auto kernel = started(softmax_source());
  const auto run = [&](const Tensor& into) {
    runtime().ask(kernel, troupe::RunKernel{{x.tensor.view(), into.view()}});
  };
  EXPECT_THAT([&] { run(vector({0})); }, FailsWith(Error::wrong_shape, ""));
  run(result);
  expect(result / 2, x.exact.map_lines(1, 33, softmax_of), 1e-5);
}

}  // namespace
}  // namespace workshop
