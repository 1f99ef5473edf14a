// docs/tensors.md, and the cookbook's recipe with a model.
// begin: compute
#include <troupe/tensor.hpp>  // Link troupe::tensor.
// end: compute

#include "page.hpp"

namespace manual {
namespace {

using ManualTensors = Page;
TROUPE_ON_EACH_BACKEND(ManualTensors);

TEST_P(ManualTensors, TheCommentsHaveTheResults) {
  troupe::Runtime runtime{device(), kSmall};
  // begin: compute
  troupe::Compute compute{runtime};
  troupe::Tensor w = compute.upload(std::array{1.F, 2.F, 3.F, -4.F}, troupe::DType::f32, {2, 2});

  std::vector<float> sums = compute.read(compute.evaluate(sum(w * w, 1)));  // 5, 25

  troupe::Expr x = troupe::input(troupe::DType::f32, {2});
  troupe::Program layer = compute.record({x}, {relu(matmul(w, x))});
  float first = compute.run(layer, std::array{1.F, 1.F}).at(0);  // 3
  // end: compute
  EXPECT_THAT(sums, ElementsAre(5, 25));
  EXPECT_EQ(first, 3);
}

TEST_P(ManualTensors, AnActorKeepsItsScore) {
  troupe::Runtime runtime{device(), kSmall};
  troupe::Compute compute{runtime};
  const troupe::Expr x = troupe::input(troupe::DType::f32, {16});
  const auto customers = runtime.start<Cast>().spawn<Customer>(1, Customer{.features = {1, 2, 3}});
  runtime.tell(customers[0], Score{compute.record({x}, {sum(x)})});
  EXPECT_TRUE(eventually([&] { return runtime.read(customers)[0].risk == 6; }));
}

TEST_P(ManualTensors, TheModelAnswersForTheCard) {
  troupe::Runtime runtime{device(), kSmall};
  troupe::Compute compute{runtime};
  const auto pool = runtime.start<Cast>();
  // begin: forward
  troupe::Tensor weights = compute.upload(std::array{0.02F, -0.01F}, troupe::DType::f32, {2});
  troupe::Expr features = troupe::input(troupe::DType::f32, {2});
  auto cards = pool.spawn<Card>(1000, compute.record({features}, {sigmoid(dot(weights, features))}));
  float risk = runtime.ask(cards[7], Purchase{100}).at(0);
  // end: forward
  EXPECT_NEAR(risk, 1 / (1 + std::exp(-2.0)), 1e-4);
  EXPECT_NEAR(runtime.ask(cards[7], Purchase{50}).at(0), 0.5, 1e-4);
}

TEST_P(ManualTensors, ATiledKernelRunsOnAGpuAlone) {
  troupe::Runtime runtime{device(), kSmall};
  troupe::Compute compute{runtime};
  const auto filled = [&](float value) {
    return compute.upload(std::vector(128 * 128, value), troupe::DType::bf16, {128, 128});
  };
  const troupe::Tensor left = filled(2), right = filled(3), result = filled(0);
  const troupe::Expr a = troupe::input(troupe::DType::bf16, {128, 128});
  const troupe::Expr b = troupe::input(troupe::DType::bf16, {128, 128});
  const auto multiply = [&] {
    // begin: kernel
    troupe::Source source = troupe::kernel_source({a, b}, relu(matmul(a, b)), troupe::Architecture::hopper);
    auto pool = runtime.start(troupe::compile<troupe::TiledKernelPool>(runtime.device(), source));
    runtime.ask(pool.spawn_one<troupe::TiledKernel>(), troupe::RunKernel{{left.view(), right.view(), result.view()}});
    // end: kernel
  };
  if (on_cpu()) {
    EXPECT_THAT(multiply, FailsWith(troupe::Error::no_compiler, ""));
  } else {
    multiply();
    EXPECT_THAT(compute.read(result), testing::Each(768));
  }
}

}  // namespace
}  // namespace manual
