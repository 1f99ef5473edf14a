// A tensor with more than 2^31 elements and 2^32 bytes.
#include <unistd.h>

#include "actors/tensor/workshop.hpp"

namespace workshop {
namespace {

using Huge = Workshop;
TROUPE_ON_WEBGPU_TOO(Huge);

TEST_P(Huge, ElementsPastThirtyTwoBitsAreReached) {
  constexpr u64 kRows = 32769;
  constexpr u64 kColumns = 65544;
  constexpr u64 kLast = kRows * kColumns - 1;
#ifdef TROUPE_SANITIZED
  GTEST_SKIP() << "it would take minutes under a sanitizer";
#endif
  options.memory_limit = std::size_t{5} << 30;
  if (!on_gpu() && static_cast<u64>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)) < 2 * options.memory_limit) {
    GTEST_SKIP() << "it needs 10 GiB of memory";
  }
  const auto zeros_and_last = [&](u64 size, float last) {
    Floats values(size);
    values.back() = last;
    return floats(values, {size}, DType::bf16);
  };
  const Tensor column = zeros_and_last(kColumns, 2);
  const Tensor huge = compute().evaluate(reshape(zeros_and_last(kRows, 1), {kRows, 1}) * column);
  const Expr flat = reshape(huge, {kLast + 1});
  EXPECT_THAT(values_of(sum(huge)), ElementsAre(2));
  const Tensor places =
      compute().upload(std::array{std::int64_t{kLast}, std::int64_t{kLast % (1U << 31)}}, DType::i64, {2});
  EXPECT_THAT(values_of(gather(flat, places)), ElementsAre(2, 0));

  const Tensor corners = huge.slice(1, kColumns - 8, 8);
  EXPECT_THAT(compute().read<std::int64_t>(compute().evaluate(argmax(max(corners, 1)))), ElementsAre(kRows - 1));
  EXPECT_EQ(values_of(transpose(corners)).back(), 2);
  EXPECT_EQ(values_of(matmul(corners, column.slice(0, kColumns - 8, 8))).back(), 4);
  EXPECT_EQ(values_of(matmul(transpose(corners), corners)).back(), 4);
  // The CPU would take long over this.
  if (on_gpu()) {
    EXPECT_THAT(compute().read<std::int64_t>(compute().evaluate(argmax(flat))), ElementsAre(kLast));
  }
}

}  // namespace
}  // namespace workshop
