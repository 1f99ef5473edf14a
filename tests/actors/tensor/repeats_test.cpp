// Requests in quick succession, for which the grid stays together and keeps its schedule, and results for the host.
#include <thread>

#include "actors/tensor/workshop.hpp"

namespace workshop {
namespace {

using troupe::input;
using troupe::kVarying;

class Repeats : public Workshop {
 protected:
  [[nodiscard]] int many() const { return emulated() ? 4 : 300; }
};
TROUPE_ON_EACH_MACHINE(Repeats);

TEST_P(Repeats, EachRequestHasItsOwnDataLengthBuffersAndProgramSmall) {
  const Expr x = input(DType::f32, {kVarying});
  const Expr y = input(DType::f32, {1});
  const Program programs[] = {compute().record({x, y}, {sum(x) + y}, {.max_length = 3}),
                              compute().record({x, y}, {sum(x) - y}, {.max_length = 3})};
  const Tensor others[] = {vector({1000}), vector({2000})};
  u64 program = 0, other = 0, length = 1;
  for (int i = 0; i < 8 * many(); ++i) {
    const u64 change = between(0, 7);
    program ^= change == 0 ? 1 : 0;
    other ^= change == 1 ? 1 : 0;
    length = change == 2 ? between(1, 3) : length;
    ASSERT_EQ(compute().run(programs[program], Floats(length, static_cast<float>(i)), others[other]).at(0),
              static_cast<float>(length * i) + (program == 0 ? 1000.F : -1000.F) * static_cast<float>(other + 1));
  }
}

TEST_P(Repeats, EachRequestSeesWhatTheLastWroteSmall) {
  constexpr u64 kSize = 12000;
  const Tensor cells[] = {vector(Floats(kSize, 0)), vector(Floats(kSize, 0))};
  const Expr x = input(DType::f32, {kSize});
  const Program program = compute().record({x}, {x * 0 + min(x) + 1});
  for (int i = 0; i < many(); ++i) compute().run(program, cells[i % 2], cells[1 - i % 2]);
  EXPECT_THAT(compute().read(cells[0]), testing::Each(many()));
}

TEST_P(Repeats, ARequestSeesWhatTheHostHasJustWrittenSmall) {
  const Tensor given = vector({0, 0});
  const Expr x = input(DType::f32, {2});
  const Program program = compute().record({x}, {sum(x)});
  for (int i = 0; i < many(); ++i) {
    runtime().write(given.view<float>(), Floats{static_cast<float>(i), 1});
    ASSERT_EQ(compute().run(program, given).at(0), i + 1);
  }
}

TEST_P(Repeats, AFailureLeavesTheNextRequestAloneSmall) {
  const Expr row = input(DType::i32, {});
  const Program program = compute().record({row}, {sum(gather(floats({1, 2, 3, 4}, {2, 2}), row))});
  for (int i = 0; i < 3 * many(); ++i) {
    if (const auto index = static_cast<std::int32_t>(between(0, 2)); index == 2) {
      ASSERT_THAT([&] { compute().run(program, index); }, FailsWith(Error::out_of_range, ""));
    } else {
      ASSERT_EQ(compute().run(program, index).at(0), 3 + 4 * index);
    }
  }
}

TEST_P(Repeats, ATensorThatIsFreedInBetweenIsStaleAndItsMemoryComesBackSmall) {
  const Expr x = input(DType::f32, {100'000});
  const Program program = compute().record({x}, {max(x)});
  const std::size_t before = memory_in_use();
  for (int round = 0; round < 3; ++round) {
    const auto given = runtime().allocate<float>(100'000);
    for (int i = 0; i < 3; ++i) compute().run(program, given);
    runtime().free(given);
    EXPECT_THAT([&] { compute().run(program, given); }, FailsWith(Error::stale_view, ""));
  }
  EXPECT_LT(memory_in_use(), before + 400'000);
}

TEST_P(Repeats, TheMemoryOfTheLastRequestCanBeAllocatedAgainAtOnce) {
  constexpr u64 kSize = 10 << 20;
  options.memory_limit = 64 << 20;
  const Expr x = input(DType::f32, {kSize});
  const Program program = compute().record({x}, {slice(x, 0, 0, 1) + 1}, {.max_batch = 1});
  for (int round = 0; round < 5; ++round) {
    const auto given = runtime().allocate<float>(kSize);
    for (int i = 0; i < 3; ++i) ASSERT_EQ(compute().run(program, given).at(0), 1);
    runtime().free(given);
  }
}

TEST_P(Repeats, ProgramsWithNoStepsOrWithSeveralWindowsTakeTurnsSmall) {
  const Expr x = input(DType::f32, {2});
  Expr y = x;
  for (int i = 0; i < 130; ++i) y = max(reshape(y, {1, 2}), 0) + 1;
  const Program program = compute().record({x}, {y});
  ASSERT_GT(compute().info(program).steps, 120);
  const Tensor nothing = floats({}, {0});
  for (int i = 0; i < (emulated() ? 3 : 30); ++i) {
    ASSERT_EQ(compute().run(program, Floats{0, static_cast<float>(i)}).at(1), i + 130);
    if (i % 3 == 1) compute().evaluate(-nothing, nothing);
  }
}

TEST(Relays, OneIsPlannedForEachLayerButTheLast) {
  const Expr x = input(DType::bf16, {1, 64});
  const Expr w = input(DType::bf16, {64, 64});
  const auto plan = troupe::detail::tensor::plan_program({x, w}, {matmul(matmul(matmul(x, w), w), w)}, {.max_batch = 1},
                                                         {.gpu = true});
  EXPECT_EQ(std::ranges::count_if(plan.steps, [](const auto& step) { return step.relay != 0; }), 2);
}

TEST_P(Repeats, AChainOfLayersGivesTheBitsOfItsLayersOneByOneSmall) {
  for (const auto& [rows, width] : {std::pair<u64, u64>{1, 520}, {3, 64}, {16, 40}, {17, 24}}) {
    const DType dtype = rows % 2 == 0 ? DType::f16 : DType::bf16;
    const Tensor w = sample(dtype, {width, width}, {.dense = true, .scale = 1.5 / std::sqrt(width)}).tensor;
    const Tensor bias = sample(dtype, {width}).tensor;
    const auto layer = [&](const Expr& before) { return relu(matmul(before, transpose(w)) + bias); };
    const int layers = rows == 3 ? 12 : 3;
    const Expr x = input(dtype, {rows, width});
    Expr y = x;
    for (int i = 0; i < layers; ++i) y = layer(y);
    const Program program = compute().record({x}, {y});
    for (int trial = 0; trial < 2; ++trial) {
      const Tensor given = sample(dtype, {rows, width}, {.dense = true}).tensor;
      Tensor wanted = given;
      for (int i = 0; i < layers; ++i) wanted = compute().evaluate(layer(wanted));
      const Tensor got = compute().evaluate(wanted * NAN);
      for (int i = 0; i <= trial; ++i) compute().run(program, given, got);
      EXPECT_EQ(compute().read(got), compute().read(wanted)) << rows << " rows";
    }
  }
}

TEST_P(Repeats, AChainWhoseWeightIsGoneFailsAtOnceSmall) {
  const auto matrix = [&] { return sample(DType::f16, {64, 64}, {.dense = true}).tensor; };
  const Tensor gone = matrix();
  const Expr y = matmul(matmul(matmul(slice(matrix(), 0, 0, 1), matrix()), gone), matrix());
  const Program program = compute().record({}, {y});
  compute().run(program);
  compute().free(gone);
  EXPECT_THAT([&] { compute().run(program); }, FailsWith(Error::stale_view, ""));
}

TEST_P(Repeats, AResultCanGoStraightToTheHostSmall) {
  constexpr u64 kMost = 16384;
  Floats numbers(kMost + 1);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Tensor table = vector(numbers);
  const Expr x = input(DType::f32, {kVarying});
  const Expr step = input(DType::f32, {});
  const Program program = compute().record({x, step}, {x + step}, {.max_length = kMost + 1});
  // Lets the pool park, since compute-sanitizer knows only the memory that was pinned before a kernel's launch.
  std::this_thread::sleep_for(20 * options.park_after);
  for (const u64 size : {u64{1}, u64{777}, kMost, kMost}) {
    const auto by = static_cast<float>(between(0, 1000));
    Floats got(size, NAN);
    compute().run_into(std::span(got), program, table.slice(0, 0, size), by);
    for (u64 i = 0; i < size; ++i) ASSERT_EQ(got[i], numbers[i] + by);
  }

  Floats kept(2, 7);
  const auto into = [&](auto span) { return [&, span] { compute().run_into(span, program, Floats{1}, 1.F); }; };
  EXPECT_THAT(into(std::span(kept)), FailsWith(Error::wrong_shape, "F32 [2]"));
  EXPECT_THAT(kept, ElementsAre(7, 7));
  std::array<std::int32_t, 1> wholes{};
  EXPECT_THAT(into(std::span(wholes)), FailsWith(Error::wrong_dtype, "I32 [1]"));
  EXPECT_THAT(into(std::span(numbers)), FailsWith(Error::limit_reached, "at most 65536 bytes"));
  EXPECT_THAT([&] { compute().run_into(std::span(kept), program, Floats{1, 2}); },
              FailsWith(Error::invalid_argument, ""));
}

}  // namespace
}  // namespace workshop
