// Matrix products and attention, against float64. They run with each of the GPU's tiles.
#include "actors/tensor/workshop.hpp"

namespace workshop {
namespace {

struct Problem {
  u64 rows;
  u64 columns;
  u64 depth;
  Sizes leading{};
};

class Products : public Workshop {
 protected:
  /// A dense matrix that lies one way or the other.
  Sample matrix(DType dtype, Sizes leading, u64 rows, u64 columns, bool transposed, const Draw& draw) {
    leading.insert(leading.end(), {transposed ? columns : rows, transposed ? rows : columns});
    const Sample stored = sample(dtype, leading, draw);
    const auto last = static_cast<std::uint32_t>(leading.size() - 1);
    return transposed ? Sample{stored.tensor.transposed(last - 1, last), stored.exact.transposed(last - 1, last)}
                      : stored;
  }

  void check(const Sizes& leading, const Sample& a, const Sample& b) {
    const Exact scale = product_of(leading, a.exact.magnitudes(), b.exact.magnitudes());
    // Tensor cores truncate their sums.
    expect(matmul(a.tensor, b.tensor), product_of(leading, a.exact, b.exact), 1e-5, &scale);
  }

  void check(DType dtype, const Problem& problem, int way, const Draw& draw) {
    SCOPED_TRACE(testing::Message() << problem.rows << " by " << problem.columns << " by " << problem.depth << ", way "
                                    << way);
    const Sizes& leading = problem.leading;
    const Sizes other = broadcastable(leading);
    const bool left_is_full = between(0, 1) == 0;
    const Sample a = matrix(dtype, left_is_full ? leading : other, problem.rows, problem.depth, way % 2 != 0, draw);
    check(leading, a,
          matrix(dtype, left_is_full ? other : leading, problem.depth, problem.columns, way / 2 % 2 != 0, draw));
  }
};
TROUPE_ON_MACHINES(Products, "cpu", "emulated", "emulated_portable", "emulated_blackwell", "emulated_apple", "webgpu",
                   "webgpu_cut", "cuda", "cuda_portable");

TEST_P(Products, LargeOnesLieEitherWayRound) {
  for (int way = 0; way < 4; ++way)
    check(way % 3 == 0 ? DType::bf16 : DType::f16, {136, 520, 72 + way * 64U}, way,
          {.specials = way == 2, .dense = true});
  check(DType::bf16, {264, 256, 24, {2}}, 1, {.dense = true});
  check(DType::f32, {131, 517, 37}, 2, {.specials = true, .dense = true});
}

TEST_P(Products, LargeOnesMayBeOddOrMisaligned) {
  for (int trial = 0; trial < 3; ++trial)
    check(kFloats[trial], {between(257, 270), between(257, 270), between(1, 80)}, trial + 1, {});
  const Sample wider = sample(DType::f16, {260, 48}, {.dense = true});
  const Sample shifted{wider.tensor.slice(1, 1, 40),
                       Exact::of({260, 40}, [&](const Sizes& at) { return wider.exact({at[0], at[1] + 1}); })};
  check({}, shifted, sample(DType::f16, {40, 264}, {.dense = true}));
  check(DType::bf16, {260, 260, 0}, 0, {.dense = true});
}

TEST_P(Products, ABiasAnActivationAndAResidualAreFused) {
  for (const Problem& problem : {Problem{3, 40, 64}, Problem{136, 504, 32}}) {
    const Sample x = sample(DType::f16, {problem.rows, problem.depth}, {.dense = true});
    const Sample w = matrix(DType::f16, {}, problem.depth, problem.columns, true, {.dense = true});
    const Sample bias = sample(DType::f16, {problem.columns});
    const Sample residual = sample(DType::f16, {problem.rows, problem.columns});
    const Expr layer = residual.tensor - relu(matmul(x.tensor, w.tensor) + bias.tensor);
    const Exact product = product_of({}, x.exact, w.exact);
    const Exact ones = product.map([](double /*x*/) { return 1.0; });
    expect(layer,
           Exact::of(product.sizes,
                     [&](const Sizes& at) { return residual.exact(at) - std::max(0.0, product(at) + bias.exact(at)); }),
           1e-4, &ones);
    EXPECT_EQ(compute().info(compute().record({}, {layer})).steps, 1);
  }
}

using ThinProducts = Products;
TROUPE_ON_EACH_MACHINE(ThinProducts);

TEST_P(ThinProducts, RandomShapesSmall) {
  for (int trial = 0; trial < 72; ++trial) {
    const Sizes sizes = random_sizes(3, 30000);
    const Sizes leading = random_sizes(trial % 18 == 0 ? 6 : between(0, 2), sizes[0] * sizes[1] > 500 ? 2 : 12);
    check(kFloats[trial % 3], {sizes[0], sizes[1], sizes[2], leading}, trial / 3, {.specials = trial % 2 == 0});
  }
}

TEST_P(ThinProducts, VectorsSmall) {
  for (int trial = 0; trial < 18; ++trial) {
    const DType dtype = kFloats[trial % 3];
    const u64 depth = trial < 15 ? random_sizes(1)[0] : 20001;
    const Sizes leading = trial % 2 == 0 ? Sizes{} : Sizes{2};
    const Sample v = sample(dtype, {depth});
    const Sample w = sample(dtype, {depth}, {.specials = trial % 5 == 0});
    const Sample m = matrix(dtype, leading, depth, 19, trial % 4 < 2, {});
    const auto check_against = [&](const Expr& expr, const Sizes& sizes, const Exact& right) {
      const Exact left{{1, depth}, v.exact.values};
      const Sizes outer(right.sizes.begin(), right.sizes.end() - 2);
      const Exact scale = product_of(outer, left.magnitudes(), right.magnitudes());
      expect(expr, {sizes, product_of(outer, left, right).values}, 1e-5, &scale);
    };
    check_against(dot(v.tensor, w.tensor), {}, {{depth, 1}, w.exact.values});
    check_against(matmul(v.tensor, m.tensor), inserted(leading, leading.size(), 19), m.exact);
    check_against(matmul(transpose(m.tensor), v.tensor), inserted(leading, leading.size(), 19), m.exact);
  }
}

TEST_P(ThinProducts, AttentionSmall) {
  for (int trial = 0; trial < 36; ++trial) {
    const DType dtype = kFloats[trial % 3];
    const Sizes leading = random_sizes(between(0, 2), 6);
    const u64 count = trial == 35 ? 1100 : between(0, 70);
    const u64 width = trial % 9 == 8 ? 130 : between(1, 40);
    const Sample queries = matrix(dtype, leading, between(1, 9), width, false, {});
    const Sample keys = matrix(dtype, broadcastable(leading), count, width, false, {});
    const Sample values =
        matrix(dtype, broadcastable(leading), count, between(1, 70), false, {.specials = trial % 7 == 0});
    const std::size_t last = keys.exact.sizes.size() - 1;
    Exact scores = product_of(leading, queries.exact, keys.exact.transposed(last - 1, last)).map([&](double x) {
      return x / std::sqrt(width);
    });
    Expr expr = attention(queries.tensor, keys.tensor, values.tensor);
    if (trial % 4 == 1) {
      const Sample mask = sample(trial % 8 == 1 ? DType::f32 : dtype, broadcastable(scores.sizes), {.specials = true});
      scores = zip(scores.sizes, scores, mask.exact, std::plus());
      expr = attention(queries.tensor, keys.tensor, values.tensor, mask.tensor);
    } else if (trial % 4 == 2) {
      // The first keys are all masked, and for some queries every one is.
      const Sizes sizes(scores.sizes.end() - 2, scores.sizes.end());
      const Exact keeps = Exact::of(sizes, [](const Sizes& at) { return at[1] > 8 * at[0] ? 1 : 0; });
      std::vector<std::byte> mask;
      mask.reserve(keeps.values.size());
      for (const double keep : keeps.values) mask.push_back(static_cast<std::byte>(keep));
      scores =
          zip(scores.sizes, scores, keeps, [](double score, double keep) { return keep != 0 ? score : -INFINITY; });
      expr = attention(queries.tensor, keys.tensor, values.tensor,
                       compute().upload(mask, DType::boolean, *Shape::of(sizes)));
    }
    const Exact shares = scores.map_lines(scores.sizes.size() - 1, count, softmax_of);
    const Exact scale = product_of(leading, shares, values.exact.magnitudes());
    SCOPED_TRACE(trial);
    // In separate steps, the shares are rounded to the dtype.
    expect(expr, product_of(leading, shares, values.exact),
           dtype == DType::f32   ? 1e-5
           : dtype == DType::f16 ? 6e-4
                                 : 5e-3,
           &scale);
  }
}

TEST_P(ThinProducts, AttentionKeepsValuesNearTheLargestFloatSmall) {
  const Tensor one = floats({1}, {1, 1}, DType::bf16);
  EXPECT_THAT(values_of(cast(attention(one, one, floats({0x1p120F}, {1, 1}, DType::bf16)), DType::f32)),
              ElementsAre(0x1p120F));
}

// Each of these takes its own way through the end of a thin product.
TEST_P(ThinProducts, FormulasThatStartWithAddsSmall) {
  for (const DType dtype : kFloats) {
    const Expr product = matmul(floats({1, 2}, {1, 2}, dtype), floats({1, -2, 3, -4}, {2, 2}, dtype));  // 7, -10
    const Expr a = floats({1, 2}, {2}, dtype), b = floats({8, 4}, {2}, dtype), c = floats({-32, 16}, {2}, dtype);
    const auto of = [&](const Expr& expr) { return values_of(cast(expr, DType::f32)); };
    const auto whole = [&](const Expr& expr) { return of(compute().evaluate(expr)); };
    EXPECT_THAT(whole(product + a + b + c), ElementsAre(-16, 12));
    EXPECT_THAT(whole(relu(product + a + b)), ElementsAre(16, 0));
    EXPECT_THAT(whole(-(product + a)), ElementsAre(-8, 8));
    EXPECT_THAT(whole((product + a) * b + c), ElementsAre(32, -16));
    EXPECT_THAT(whole(product + 1 + a), ElementsAre(9, -7));
    EXPECT_THAT(of(relu(product + a) - b), ElementsAre(0, -4));
  }
}

}  // namespace
}  // namespace workshop
