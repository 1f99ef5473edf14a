// The operations that rearrange elements, against plain loops.
#include "actors/tensor/workshop.hpp"

namespace workshop {
namespace {

class Arranging : public Workshop {
 protected:
  Sample any_sample(int trial, const Sizes& sizes) {
    return trial % 4 == 3 ? random_indices(sizes, 1000) : sample(kFloats[trial % 4], sizes, {.specials = true});
  }
  int axis_of(const Sizes& sizes) { return static_cast<int>(between(0, sizes.size() - 1)); }
};
TROUPE_ON_EACH_MACHINE(Arranging);

TEST_P(Arranging, TransposeSmall) {
  for (int trial = 0; trial < 96; ++trial) {
    const Sample x = any_sample(trial, random_sizes(trial < 64 ? 2 + trial % 2 : between(1, 8), 30000));
    const int a = axis_of(x.exact.sizes);
    const int b = trial < 64 ? static_cast<int>(x.exact.sizes.size() - 1) : axis_of(x.exact.sizes);
    expect(transpose(x.tensor, a, b), x.exact.transposed(a, b));
  }
}

TEST_P(Arranging, TransposeOfWholeAndPartSquaresSmall) {
  const Sample x = sample(DType::f32, {2, 100, 200}, {.dense = true});
  const Tensor result = compute().evaluate(transpose(x.tensor));
  EXPECT_THAT(compute().read(result), testing::ElementsAreArray(x.exact.transposed(1, 2).values));
}

TEST_P(Arranging, ReshapeAndSliceSmall) {
  for (int trial = 0; trial < 60; ++trial) {
    const Sample x = any_sample(trial, random_sizes(between(2, 5)));
    Sizes sizes = x.exact.sizes;
    if (trial % 2 == 0) std::ranges::shuffle(sizes, random);
    sizes = replaced(without(sizes, 0), 0, sizes[0] * sizes[1]);
    const Exact reshaped{sizes, x.exact.values};
    const int axis = axis_of(sizes);
    const u64 first = between(0, sizes[axis]);
    const u64 count = between(0, sizes[axis] - first);
    expect(slice(reshape(x.tensor, *Shape::of(sizes)), axis, first, count),
           Exact::of(replaced(sizes, axis, count),
                     [&](const Sizes& index) { return reshaped(replaced(index, axis, first + index[axis])); }));
  }
}

TEST_P(Arranging, ConcatSmall) {
  for (int trial = 0; trial < 36; ++trial) {
    const Sizes sizes = random_sizes(between(1, 4), 500);
    const int axis = axis_of(sizes);
    std::vector<Expr> parts;
    std::vector<std::pair<Exact, u64>> sources;
    for (u64 count = between(1, 14); parts.size() < count;) {
      const Sample part = sample(kFloats[trial % 3], replaced(sizes, axis, between(0, 9)));
      parts.push_back(parts.size() % 2 == 0 ? part.tensor : -(-part.tensor));
      for (u64 i = 0; i < part.exact.sizes[axis]; ++i) sources.emplace_back(part.exact, i);
    }
    const Exact wanted = Exact::of(replaced(sizes, axis, sources.size()), [&](const Sizes& index) {
      return sources[index[axis]].first(replaced(index, axis, sources[index[axis]].second));
    });
    expect(trial % 2 == 0 ? concat(parts, axis) : concat(parts, axis) * 1, wanted);
  }
}

TEST_P(Arranging, GatherSmall) {
  for (int trial = 0; trial < 60; ++trial) {
    const Sample x = any_sample(trial, random_sizes(between(1, 3), 600, 1));
    const int axis = axis_of(x.exact.sizes);
    const Sample chosen = random_indices(random_sizes(between(0, 2), 40), x.exact.sizes[axis]);
    const auto rank = static_cast<std::ptrdiff_t>(chosen.exact.sizes.size());
    Sizes sizes = without(x.exact.sizes, axis);
    sizes.insert(sizes.begin() + axis, chosen.exact.sizes.begin(), chosen.exact.sizes.end());
    expect(gather(x.tensor, chosen.tensor, axis), Exact::of(sizes, [&](Sizes index) {
             const auto at = static_cast<u64>(chosen.exact({index.begin() + axis, index.begin() + axis + rank}));
             index.erase(index.begin() + axis, index.begin() + axis + rank);
             return x.exact(inserted(index, axis, at));
           }));

    const Sample each = random_indices(replaced(x.exact.sizes, axis, between(0, 9)), x.exact.sizes[axis]);
    expect(gather_along(x.tensor, each.tensor, axis), Exact::of(each.exact.sizes, [&](const Sizes& index) {
             return x.exact(replaced(index, axis, static_cast<u64>(each.exact(index))));
           }));
  }
}

TEST_P(Arranging, ScatterKeepsTheLastOfEqualIndicesSmall) {
  for (int trial = 0; trial < 48; ++trial) {
    const Sample x =
        sample(kFloats[trial % 3], random_sizes(between(1, 3), trial % 8 == 0 ? 10 : 600, 1), {.specials = true});
    const int axis = axis_of(x.exact.sizes);
    const u64 count = trial % 8 == 0 ? 12000 : between(0, 20);
    const Sample chosen = random_indices({count}, x.exact.sizes[axis]);
    const Sample values = sample(x.tensor.dtype(), replaced(x.exact.sizes, axis, count));
    expect(scatter(x.tensor, chosen.tensor, values.tensor, axis), Exact::of(x.exact.sizes, [&](const Sizes& index) {
             for (u64 i = count; i-- != 0;) {
               if (static_cast<u64>(chosen.exact.values[i]) == index[axis])
                 return values.exact(replaced(index, axis, i));
             }
             return x.exact(index);
           }));
  }
}

TEST_P(Arranging, BytesAreMovedAsTheyAreSmall) {
  const Tensor x = compute().upload(std::array<std::uint8_t, 6>{1, 2, 3, 4, 5, 255}, DType::u8, {2, 3});
  EXPECT_THAT(compute().read<std::uint8_t>(compute().evaluate(gather(transpose(x), indices({2, 0})))),
              ElementsAre(3, 255, 1, 4));
}

TEST_P(Arranging, AnIndexOutOfRangeIsAnErrorAndTheActorGoesOnSmall) {
  const Tensor x = vector({1, 2, 3});
  const Tensor huge = compute().upload(std::array{std::int64_t{1} << 32}, DType::i64, {1});
  for (const Tensor& wrong : {indices({3}), indices({-1}), indices({INT32_MIN}), huge}) {
    for (const Expr& expr :
         {gather(x, wrong), gather_along(x, wrong, 0), scatter(x, wrong, vector({9})), gather(vector({}), wrong)}) {
      EXPECT_THAT([&] { values_of(expr + 1); }, FailsWith(Error::out_of_range, "evaluate"));
    }
  }
  EXPECT_THAT(values_of(gather(x, indices({2}))), ElementsAre(3));
  EXPECT_EQ(runtime().health().state, troupe::Health::State::healthy);
}

}  // namespace
}  // namespace workshop
