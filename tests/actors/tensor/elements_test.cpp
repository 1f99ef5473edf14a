// The operations that take elements one by one, against float64.
#include "actors/tensor/workshop.hpp"

namespace workshop {
namespace {

using Elements = Workshop;
TROUPE_ON_EACH_MACHINE(Elements);

TEST_P(Elements, ArithmeticBroadcastsSmall) {
  const std::pair<Expr (*)(const Expr&, const Expr&), std::function<double(double, double)>> operations[] = {
      {troupe::operator+, std::plus()},
      {troupe::operator-, std::minus()},
      {troupe::operator*, std::multiplies()},
      {troupe::operator/, std::divides()}};
  for (int trial = 0; trial < 108; ++trial) {
    const auto& [operation, exactly] = operations[trial % 4];
    const DType dtype = kFloats[trial % 3];
    const Sizes sizes = random_sizes(trial / 12);
    Sample a = sample(dtype, sizes, {.specials = true});
    Sample b = sample(dtype, broadcastable(sizes), {.specials = true});
    if (between(0, 1) == 0) std::swap(a, b);
    expect(operation(a.tensor, b.tensor), zip(sizes, a.exact, b.exact, exactly), 1e-7);
  }
}

TEST_P(Elements, BothOperandsCanBeStretchedSmall) {
  EXPECT_THAT(values_of(floats({1, 2}, {2, 1}) - vector({10, 20, 30})), ElementsAre(-9, -19, -29, -8, -18, -28));
}

TEST_P(Elements, NumbersGoOnEitherSideSmall) {
  const Tensor x = vector({1, 4});
  EXPECT_THAT(values_of((x + 1) * 3 - 2), ElementsAre(4, 13));
  EXPECT_THAT(values_of(8 / (2 * (1 + (3 - x))) / 2), ElementsAre(testing::FloatEq(2.0F / 3), INFINITY));
}

TEST_P(Elements, FunctionsSmall) {
  const std::pair<Expr (*)(const Expr&), double (*)(double)> functions[] = {
      {troupe::neg, [](double x) { return -x; }},
      {troupe::sqrt, std::sqrt},
      {troupe::exp, std::exp},
      {troupe::log, std::log},
      {troupe::sin, std::sin},
      {troupe::cos, std::cos},
      {troupe::tanh, std::tanh},
      {troupe::sigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }},
      {troupe::relu, [](double x) { return x < 0 ? 0 : x; }},
      {troupe::gelu, [](double x) { return x * std::erfc(-x / std::sqrt(2.0)) / 2; }}};
  for (int trial = 0; trial < 90; ++trial) {
    const auto& [function, exactly] = functions[trial % std::size(functions)];
    const Sample x =
        sample(kFloats[trial % 3], random_sizes(between(0, 3)), {.specials = true, .scale = trial < 60 ? 1.0 : 30.0});
    SCOPED_TRACE(trial % std::size(functions));
    // Far in its tail, gelu magnifies the rounding of its argument.
    expect(function(x.tensor), x.exact.map(exactly), function == troupe::gelu ? 3e-5 : 1e-6);
  }
}

TEST_P(Elements, CastsRoundToTheNearestSmall) {
  for (int trial = 0; trial < 27; ++trial) {
    const Sample x = sample(kFloats[trial % 3], random_sizes(2), {.specials = true, .scale = trial < 18 ? 1 : 40000.0});
    expect(cast(x.tensor, kFloats[trial / 3 % 3]), x.exact);
  }
  const Tensor ties = vector({257, 259, 2049, 2051});
  EXPECT_THAT(values_of(cast(cast(ties, DType::bf16), DType::f32)), ElementsAre(256, 260, 2048, 2048));
  EXPECT_THAT(values_of(cast(cast(ties, DType::f16), DType::f32)), ElementsAre(257, 259, 2048, 2052));
}

TEST_P(Elements, IntegersAndBooleansBecomeFloatsSmall) {
  const auto as_floats = [&](auto values, DType dtype) {
    return values_of(cast(compute().upload(values, dtype, {2}), DType::f32));
  };
  EXPECT_THAT(as_floats(std::array<std::int8_t, 2>{-128, 127}, DType::i8), ElementsAre(-128, 127));
  EXPECT_THAT(as_floats(std::array<std::uint8_t, 2>{255, 0}, DType::u8), ElementsAre(255, 0));
  EXPECT_THAT(as_floats(std::array<std::int16_t, 2>{-300, 9}, DType::i16), ElementsAre(-300, 9));
  EXPECT_THAT(as_floats(std::array<std::uint32_t, 2>{1U << 31, 1}, DType::u32), ElementsAre(0x1p31F, 1));
  EXPECT_THAT(as_floats(std::array<std::int64_t, 2>{-(std::int64_t{1} << 40), 1}, DType::i64),
              ElementsAre(-0x1p40F, 1));
  EXPECT_THAT(as_floats(std::array{true, false}, DType::boolean), ElementsAre(1, 0));
}

// Trees have shared parts and outgrow a formula, so they test fusion, waiting and the reuse of temporaries.
TEST_P(Elements, RandomTreesOfOperationsSmall) {
  for (int trial = 0; trial < 20; ++trial) {
    const Sizes sizes = random_sizes(2, 20000, 1);
    std::vector<std::pair<Expr, Exact>> made;
    for (int leaf = 0; leaf < 4; ++leaf) {
      const Sample x = sample(DType::f32, sizes);
      made.emplace_back(x.tensor, x.exact);
    }
    while (made.size() < 50) {
      const auto [a, exact_a] = made[between(0, 2) == 0 ? between(0, made.size() - 1) : made.size() - 1];
      const auto [b, exact_b] = made[between(0, made.size() - 1)];
      switch (between(0, 2)) {
        case 0: made.emplace_back(sin(a), exact_a.map([](double x) { return std::sin(x); })); break;
        case 1:
          made.emplace_back((b - a) / 2, zip(sizes, exact_a, exact_b, [](double x, double y) { return (y - x) / 2; }));
          break;
        default:
          made.emplace_back(a + tanh(b) / 4,
                            zip(sizes, exact_a, exact_b, [](double x, double y) { return x + std::tanh(y) / 4; }));
      }
    }
    const Exact ones = made.back().second.map([](double /*x*/) { return 1.0; });
    expect(made.back().first, made.back().second, 1e-4, &ones);
  }
}

TEST_P(Elements, TheDestinationMayBeAnOperandSmall) {
  const Sample x = sample(DType::f32, {100, 100}, {.dense = true});
  compute().evaluate(transpose(x.tensor) - x.tensor, x.tensor);
  expect(x.tensor, zip({100, 100}, x.exact.transposed(0, 1), x.exact, std::minus()));
}

}  // namespace
}  // namespace workshop
