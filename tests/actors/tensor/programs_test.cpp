// Recording programs and running them from the host.
#include "actors/tensor/workshop.hpp"

namespace workshop {
namespace {

using troupe::input;
using troupe::kVarying;
using troupe::Output;

using Programs = Workshop;
TROUPE_ON_EACH_MACHINE(Programs);

TEST_P(Programs, SmallArgumentsTravelInTheMessageAndLargerOnesInBuffersSmall) {
  const Expr x = input(DType::f32, {3});
  const Expr factor = input(DType::f32, {});
  const Program program = compute().record({x, factor}, {x * factor, sum(x + vector({10, 20, 30}))});
  const Tensor scaled = vector({0, 0, 0});
  const Output output = compute().run(program, Floats{1, 2, 3}, 2.0F, scaled);
  EXPECT_EQ(output.size_bytes(), sizeof(float));
  EXPECT_EQ(output.at(0), 66);
  EXPECT_EQ(output.at(1), 0);
  EXPECT_THAT(compute().read(scaled), ElementsAre(2, 4, 6));

  const auto total = runtime().allocate<float>(3);
  const troupe::Run run(program, vector({4, 5, 6}), -1.0F, scaled.view<float>(), total.subview(1, 1));
  EXPECT_EQ(runtime().ask(program.actor(), run).size_bytes(), 0);
  EXPECT_THAT(compute().read(scaled), ElementsAre(-4, -5, -6));
  EXPECT_THAT(runtime().read(total), ElementsAre(0, 75, 0));
}

TEST_P(Programs, AMessageAndAReplyCanBeFilledToTheirLastByteSmall) {
  std::vector<std::uint8_t> bytes(troupe::Run::kMaxBytes);
  std::iota(bytes.begin(), bytes.end(), 1);
  const Expr x = input(DType::u8, {kVarying});
  const Program echo = compute().record({x}, {x}, {.max_length = 1000});
  for (const std::size_t size : {1, 7, 190, 192}) {
    const Output output = compute().run(echo, std::span(bytes).first(size));
    ASSERT_EQ(output.size_bytes(), size);
    for (std::size_t i = 0; i < size; ++i) ASSERT_EQ(output.at<std::uint8_t>(i), bytes[i]);
  }
  bytes.resize(Output::kMaxBytes, 9);
  EXPECT_THAT([&] { compute().run(echo, bytes); }, FailsWith(Error::limit_reached, "pass buffers"));
  EXPECT_EQ(compute().run(echo, compute().upload(bytes, DType::u8, {224})).at<std::uint8_t>(223), 9);
  EXPECT_THAT([&] { compute().run(echo, runtime().allocate<std::uint8_t>(225)); },
              FailsWith(Error::limit_reached, "pass buffers"));
}

// With the shapes fixed, each operation has been checked against float64.
TEST_P(Programs, AVaryingLengthGivesWhatThatFixedLengthDoesSmall) {
  const Tensor table = sample(DType::f32, {9000, 8}).tensor;
  const Tensor w = sample(DType::f32, {8, 8}).tensor;
  const std::function<Expr(const Expr&, u64)> models[] = {
      [&](const Expr& x, u64 length) { return gelu(matmul(x + slice(table, 0, 0, length), w)); },
      [&](const Expr& x, u64 /*length*/) { return mean(x, 0) / norm(x) + max(x, 0) - mean(x); },
      [&](const Expr& x, u64 /*length*/) { return matmul(transpose(softmax(x, 0)), x); },
      [&](const Expr& x, u64 /*length*/) { return gather(x, argmax(x, 0)) + top_k(x, 1, 0).values; },
      [&](const Expr& x, u64 /*length*/) { return troupe::concat({x, layer_norm(x, sum(w, 0), sum(w, 1))}, 1); },
      [&](const Expr& x, u64 /*length*/) { return scatter(x, indices({0}), slice(w, 0, 1, 1)); },
      [&](const Expr& x, u64 length) {
        const Expr heads = transpose(reshape(x, {length, 2, 4}), 0, 1);
        return reshape(transpose(attention(heads, heads, heads), 0, 1), {length, 8});
      }};
  const Expr x = input(DType::f32, {kVarying, 8});
  for (std::size_t trial = 0; trial < 2 * std::size(models) - 1; ++trial) {
    const auto& model = models[trial % std::size(models)];
    const u64 bound = trial < std::size(models) ? 70 : 9000;
    const Program program = compute().record({x}, {model(x, kVarying)}, {.max_length = bound, .max_batch = 2});
    for (const u64 length : {bound, u64{1}, between(2, bound / 2)}) {
      SCOPED_TRACE(testing::Message() << "model " << trial << " at length " << length);
      const Tensor given = sample(DType::f32, {length, 8}, {.dense = true}).tensor;
      const Tensor wanted = compute().evaluate(model(given, length));
      const Tensor got = compute().evaluate(wanted * NAN);
      compute().run(program, given, got);
      EXPECT_THAT(compute().read(got), testing::Pointwise(testing::FloatNear(1e-4F), compute().read(wanted)));
    }
  }
}

TEST_P(Programs, ATopOfMoreThanARunsLengthIsAnErrorSmall) {
  const Expr x = input(DType::f32, {kVarying});
  const Program program = compute().record({x}, {top_k(x, 2).indices}, {.max_length = 9});
  EXPECT_EQ(compute().run(program, Floats{1, 3, 2}).at<std::int64_t>(1), 2);
  EXPECT_THAT([&] { compute().run(program, Floats{1}); }, FailsWith(Error::wrong_shape, "from 2 to 9"));
}

TEST_P(Programs, WrongArgumentsAreShownBesideWhatTheProgramTakesSmall) {
  const Expr x = input(DType::f32, {kVarying, 2});
  const Expr y = input(DType::f32, {kVarying, 2});
  const Program program = compute().record({x, y}, {x + y}, {.max_length = 3});
  const Tensor good = floats({1, 2, 3, 4}, {2, 2});
  const auto running = [&](const auto&... arguments) { return [=, this] { compute().run(program, arguments...); }; };
  EXPECT_THAT(running(good, floats({1, 2, 3, 4}, {1, 4})),
              FailsWith(Error::wrong_shape, "(F32 [2, 2]; F32 [1, 4]) of a program from (F32 [varying, 2]; F32"));
  EXPECT_THAT(running(good, Floats{1, 2}), FailsWith(Error::wrong_shape, "F32 [2]"));
  EXPECT_THAT(running(Floats(3), Floats(3)), FailsWith(Error::wrong_shape, "F32 [3]"));
  EXPECT_THAT(running(Floats(8), Floats(8)), FailsWith(Error::wrong_shape, "from 1 to 3"));
  EXPECT_THAT(running(Floats(), Floats()), FailsWith(Error::wrong_shape, "from 1 to 3"));
  EXPECT_THAT(running(good, std::vector<int>(4)), FailsWith(Error::wrong_dtype, "I32 [4]"));
  EXPECT_THAT(running(good), FailsWith(Error::invalid_argument, "run with (F32 [2, 2]) of"));
  EXPECT_THAT(running(good, good.transposed(0, 1)), FailsWith(Error::invalid_argument, "dense"));
  EXPECT_THAT(running(good, good, good), FailsWith(Error::invalid_argument, "overlap"));
  EXPECT_THAT(running(good, good, Floats(4)), FailsWith(Error::invalid_argument, "in buffers"));
  EXPECT_THAT(running(good, good.view<float>().subview(3, 4)), FailsWith(Error::out_of_range, "run"));
  EXPECT_EQ(compute().run(program, good, good).at(3), 8);
}

TEST_P(Programs, AnOutputMayNotOverlapATensorOfTheProgramsSmall) {
  const Tensor both = vector({1, 2, 3, 4});
  const Program program = compute().record({}, {-both.slice(0, 0, 2)});
  EXPECT_THAT([&] { compute().run(program, both.slice(0, 1, 2)); }, FailsWith(Error::invalid_argument, "overlap"));
  EXPECT_THAT(compute().read(both), ElementsAre(1, 2, 3, 4));
  compute().run(program, both.slice(0, 2, 2));
  EXPECT_THAT(compute().read(both), ElementsAre(1, 2, -1, -2));
}

TEST_P(Programs, AProductCanHaveEveryDimensionSmall) {
  const Sample a = sample(DType::f32, {2, 1, 2, 1, 2, 1, 2, 4097});
  const Sample b = sample(DType::f32, {1, 2, 1, 2, 1, 2, 4097, 2});
  const Expr product = matmul(a.tensor, b.tensor);
  const Tensor got = floats(Floats(256, NAN), product.shape());
  compute().run(compute().record({}, {product}), got);
  EXPECT_THAT(compute().read(got), testing::Pointwise(testing::FloatNear(0.01F), values_of(product)));
}

TEST_P(Programs, WhatHasBeenFreedIsStaleSmall) {
  const Tensor w = vector({1, 2});
  const Tensor gone = vector({3, 4});
  const Expr x = input(DType::f32, {2});
  const Program program = compute().record({x}, {dot(x, w)});
  compute().free(gone);
  EXPECT_THAT([&] { compute().run(program, gone); }, FailsWith(Error::stale_view, "run"));
  EXPECT_THAT([&] { compute().free(gone); }, FailsWith(Error::stale_view, "free"));
  EXPECT_EQ(compute().run(program, w).at(0), 5);
  compute().free(w);
  EXPECT_THAT([&] { compute().run(program, Floats{1, 1}); }, FailsWith(Error::stale_view, "run"));
  compute().free(program);
  for (const Program& stale : {program, Program()}) {
    EXPECT_THAT([&] { compute().run(stale); }, FailsWith(Error::stale_view, ""));
    EXPECT_THAT([&] { return compute().info(stale); }, FailsWith(Error::stale_view, ""));
    EXPECT_THAT([&] { compute().swap(stale, {}); }, FailsWith(Error::stale_view, ""));
    EXPECT_THAT([&] { compute().free(stale); }, FailsWith(Error::stale_view, ""));
  }
}

TEST_P(Programs, ALayerIsOneStepAndTemporariesAreReused) {
  constexpr std::size_t kLayerBytes = std::size_t{1000} * 64 * sizeof(float);
  const Tensor w = sample(DType::f32, {64, 64}).tensor;
  const Tensor bias = sample(DType::f32, {64}).tensor;
  const Expr x = input(DType::f32, {1000, 64});
  Expr y = x;
  for (int layer = 0; layer < 40; ++layer) y = relu(matmul(y, transpose(w)) + bias);
  const troupe::ProgramInfo info = compute().info(compute().record({x}, {y}, {.max_batch = 1}));
  EXPECT_EQ(info.steps, 40);
  EXPECT_LT(info.memory_bytes, 3 * kLayerBytes);
}

TEST_P(Programs, MemoryComesBackAfterWorkAndAfterErrors) {
  const Tensor x = floats(Floats(100'000, 1), {100'000});
  const Tensor wrong = indices({-1});
  const auto work = [&] {
    compute().free(compute().evaluate(x - sum(exp(x))));
    compute().free(compute().record({}, {x - sum(exp(x))}));
    EXPECT_THAT([&] { values_of(x + gather(x, wrong)); }, FailsWith(Error::out_of_range, ""));
    EXPECT_THAT([&] { values_of(x + reshape(x, {100'000, 1})); }, FailsWith(Error::out_of_memory, "40000000"));
    return memory_in_use();
  };
  const std::size_t before = work();
  for (int i = 0; i < 10; ++i) work();
  EXPECT_LT(work(), before + 400'000);
}

TEST_P(Programs, ATensorCanBeReadAgainAtTheCeiling) {
  options.memory_limit = std::size_t{32} << 20;
  const Tensor x = vector({1, 2});
  EXPECT_THAT(compute().read(x), ElementsAre(1, 2));
  for (std::size_t bytes = 1 << 20; bytes >= 1024; bytes /= 2) {
    while (runtime().try_allocate<std::byte>(bytes)) continue;
  }
  EXPECT_THAT(compute().read(x), ElementsAre(1, 2));
}

}  // namespace
}  // namespace workshop
