// The work of the storage and tensor actors.
#ifdef TROUPE_WITH_BUILT_INS
#include <troupe/storage.hpp>
#include <troupe/tensor.hpp>

#include "actors/profiler/ward.hpp"
#include "source/scratch_folder.hpp"

namespace ward {
namespace {

using troupe::DType;

class BuiltIns : public OnWard {
 protected:
  troupe::WorkFigures work_of(const std::function<void()>& work) {
    const Snapshot before = when_quiet();
    work();
    return (when_quiet() - before).pools.at(1).work.value_or(troupe::WorkFigures{});
  }
};
TROUPE_ON_WEBGPU_TOO(BuiltIns);

TEST_P(BuiltIns, ATensorActorCountsItsBytesAndItsArithmetic) {
  troupe::Compute compute(runtime());
  const troupe::Tensor a = compute.upload(std::vector<float>(64 * 32, 1), DType::bf16, {64, 32});
  const troupe::Tensor b = compute.upload(std::vector<float>(32 * 16, 1), DType::bf16, {32, 16});
  const troupe::Tensor product = compute.evaluate(matmul(a, b));
  const troupe::Program program = compute.record({}, {matmul(a, b)}, {.max_batch = 1});
  const troupe::WorkFigures products = work_of([&] {
    for (int i = 0; i < 10; ++i) compute.run(program, product);
  });
  EXPECT_EQ(products.operations, 10);
  EXPECT_EQ(products.half_flops, 10 * 2 * 64 * 32 * 16);
  EXPECT_EQ(products.flops, 0);
  EXPECT_EQ(products.bytes, 10 * 2 * (64 * 32 + 32 * 16 + 64 * 16));
  EXPECT_GT(products.time, 0ns);

  // On the CPU it takes several windows.
  constexpr double kSize = 1 << 23;
  const troupe::Tensor x = compute.upload(std::vector<float>(1 << 23, 1), DType::f32, {1 << 23});
  const troupe::WorkFigures stream = work_of([&] { compute.free(compute.evaluate(x * 2 + 1)); });
  EXPECT_EQ(stream.operations, 1);
  EXPECT_NEAR(static_cast<double>(stream.bytes), 8 * kSize, 100);
  EXPECT_NEAR(static_cast<double>(stream.flops), 2 * kSize, 100);
}

TEST_P(BuiltIns, AStorageActorCountsItsBytes) {
  const ScratchFolder folder;
  troupe::Storage storage(runtime());
  const troupe::Tensor zeros(runtime().allocate<std::byte>(1 << 22), DType::f32, {1 << 20});
  const troupe::WorkFigures saved = work_of([&] { storage.save(folder / "model.safetensors", {{"zeros", zeros}}); });
  EXPECT_EQ(saved.bytes, 1 << 22);
  EXPECT_GT(saved.operations, 0);
  EXPECT_GT(saved.time, 0ns);
}

}  // namespace
}  // namespace ward
#endif
