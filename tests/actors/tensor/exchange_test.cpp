// Tensors beside other code: DLPack, addresses, streams, reading back, and the storage actor.
#include <dlpack/dlpack.h>

#include "actors/tensor/workshop.hpp"
#include "source/scratch_folder.hpp"

#ifdef TROUPE_WITH_STORAGE
#include <troupe/storage.hpp>
#endif
#ifdef TROUPE_WITH_CUDA
#include <troupe/backends/cuda/handles.hpp>
#endif

namespace workshop {
namespace {

/// A description of memory, which counts the calls of its deleter.
struct Lent {
  explicit Lent(const DLTensor& tensor)
      : managed{tensor, this, [](DLManagedTensor* ours) { ++static_cast<Lent*>(ours->manager_ctx)->returns; }} {}

  DLManagedTensor managed;
  int returns = 0;
};

class Exchange : public Workshop {
 protected:
  /// Memory of the device's, as another library would have it.
  void* foreign(const Floats& values) { return compute().address_of(vector(values)); }
  DLTensor described(void* data, int rank) {
    return {data, {on_gpu() ? kDLCUDA : kDLCPU, device().index}, rank, {kDLFloat, 32, 1}, sizes.data(), nullptr, 0};
  }

  std::array<std::int64_t, 2> sizes{2, 2};
};
TROUPE_ON_MACHINES(Exchange, "cpu", "cuda");

TEST_P(Exchange, BorrowedMemoryIsUsedWhereItLiesSmall) {
  const Tensor owner = vector({1, 2, 3, 4});
  auto* address = static_cast<float*>(compute().address_of(owner));
  const Tensor borrowed = compute().borrow(address + 1, DType::f32, {3});
  EXPECT_EQ(compute().address_of(borrowed.slice(0, 1, 2)), address + 2);
  compute().evaluate(borrowed * 10, borrowed);
  EXPECT_THAT(compute().read(owner), ElementsAre(1, 20, 30, 40));

  const Expr x = troupe::input(DType::f32, {1});
  compute().run(compute().record({x}, {-x}), borrowed.slice(0, 0, 1), borrowed.slice(0, 2, 1));
  EXPECT_THAT(compute().read(borrowed), ElementsAre(20, 30, -20));
  EXPECT_THAT([&] { return runtime().read(borrowed.view()); }, FailsWith(Error::out_of_range, ""));
  compute().free(borrowed);
  EXPECT_THAT([&] { values_of(borrowed + 1); }, FailsWith(Error::stale_view, ""));
  EXPECT_THAT([&] { return compute().address_of(borrowed); }, FailsWith(Error::stale_view, "given back"));
}

TEST_P(Exchange, AnotherComputeSharesTensorsButNotLoans) {
  const Tensor owner = vector({1, 2});
  const Tensor borrowed = compute().borrow(compute().address_of(owner), DType::f32, {2});
  troupe::Compute other(runtime(), {.processors = 1});
  EXPECT_THAT(other.read(other.evaluate(-owner)), ElementsAre(-1, -2));
  EXPECT_THAT([&] { return other.evaluate(-borrowed); }, FailsWith(Error::stale_view, ""));
}

TEST_P(Exchange, DLPackComesInWithItsStridesAndIsReturnedOnceSmall) {
  std::array<std::int64_t, 2> strides{1, 3};
  Lent first(described(foreign({0, 1, 2, 3, 4, 5}), 2));
  first.managed.dl_tensor.strides = strides.data();
  first.managed.dl_tensor.byte_offset = sizeof(float);
  Lent second(described(foreign({7, 8}), 1));
  const Tensor tensor = compute().from_dlpack(&first.managed);
  EXPECT_THAT(values_of(tensor + compute().from_dlpack(&second.managed)), ElementsAre(8, 12, 9, 13));

  DLManagedTensor* passed_on = compute().to_dlpack(tensor);
  compute().free(tensor);
  EXPECT_EQ(first.returns, 0);
  passed_on->deleter(passed_on);
  EXPECT_EQ(first.returns, 1);
  EXPECT_EQ(second.returns, 0);
  end_compute();
  EXPECT_EQ(first.returns, 1);
  EXPECT_EQ(second.returns, 1);
}

TEST_P(Exchange, TheDeleterOfSwappedWeightsMayFreeAProgramSmall) {
  const Program other = compute().record({}, {-vector({1})});
  std::function<void()> on_return = [&] { compute().free(other); };
  DLManagedTensor managed{described(foreign({7, 8}), 1), &on_return,
                          [](DLManagedTensor* self) { (*static_cast<std::function<void()>*>(self->manager_ctx))(); }};
  const Program program = compute().record({}, {-weight("w", compute().from_dlpack(&managed))});
  compute().swap(program, {{"w", vector({1, 2})}});
  EXPECT_THAT([&] { compute().run(other); }, FailsWith(Error::stale_view, ""));
}

TEST_P(Exchange, DLPackGoesOutAndKeepsItsMemorySmall) {
  const Tensor tensor = floats({1, 2, 3, 4, 5, 6}, {2, 3}, DType::bf16).transposed(0, 1);
  DLManagedTensor* managed = compute().to_dlpack(tensor);
  DLManagedTensor* outliving = compute().to_dlpack(tensor);
  const DLTensor& given = managed->dl_tensor;
  EXPECT_EQ(given.data, compute().address_of(tensor));
  EXPECT_EQ(given.device.device_type, on_gpu() ? kDLCUDA : kDLCPU);
  EXPECT_EQ(std::tuple(given.ndim, given.dtype.code, given.dtype.bits), std::tuple(2, kDLBfloat, 16));
  EXPECT_THAT((std::vector{given.shape[0], given.shape[1], given.strides[0], given.strides[1]}),
              ElementsAre(3, 2, 1, 3));
  compute().free(tensor);
  for (int i = 0; i < 50; ++i) floats(Floats(6, 9), {6}, DType::bf16);
  EXPECT_THAT(compute().read(compute().from_dlpack(managed)), ElementsAre(1, 4, 2, 5, 3, 6));

  shut_down();
  EXPECT_THAT(compute().read(compute().from_dlpack(outliving)), ElementsAre(1, 4, 2, 5, 3, 6));
}

TEST_P(Exchange, WhatCannotBeBorrowedIsRefusedAndStaysItsOwnersSmall) {
  void* const memory = foreign({1, 2, 3, 4});
  const auto refused = [&](auto change, Error error, const char* text) {
    Lent lent(described(memory, 2));
    change(lent.managed.dl_tensor);
    EXPECT_THAT([&] { return compute().from_dlpack(&lent.managed); }, FailsWith(error, text));
    EXPECT_EQ(lent.returns, 0);
  };
  std::array<std::int64_t, 2> backwards{-2, 1};
  std::array<std::int64_t, 2> huge{INT64_MAX, 1};
  refused([](DLTensor& tensor) { tensor.device.device_type = kDLVulkan; }, Error::invalid_argument, "device 7:");
  refused([](DLTensor& tensor) { tensor.dtype.lanes = 4; }, Error::wrong_dtype, "4 lanes");
  refused([](DLTensor& tensor) { tensor.ndim = 9; }, Error::wrong_shape, "not 9");
  refused([](DLTensor& tensor) { tensor.byte_offset = 2; }, Error::invalid_argument, "aligned");
  refused([](DLTensor& tensor) { tensor.data = nullptr; }, Error::invalid_argument, "null");
  refused([&](DLTensor& tensor) { tensor.strides = backwards.data(); }, Error::wrong_shape, "[-2, 1]");
  refused([&](DLTensor& tensor) { tensor.strides = huge.data(); }, Error::limit_reached, "2^48");
  if (on_gpu()) refused([&](DLTensor& tensor) { tensor.data = huge.data(); }, Error::invalid_argument, "not memory of");
}

TEST_P(Exchange, ReadingTwiceCopiesOnceUnlessItChangedSmall) {
  const Tensor tensor = floats(Floats(20'000, 1), {20'000});
  const auto read_first = [&](std::uint64_t copies) {
    const float first = compute().read(tensor)[0];
    EXPECT_EQ(compute().stats().bytes_read, copies * 80'000);
    return first;
  };
  EXPECT_EQ(read_first(1), 1);
  EXPECT_EQ(read_first(1), 1);
  compute().evaluate(tensor + 1, tensor);
  EXPECT_EQ(read_first(2), 2);
  runtime().write(tensor.view<float>().subview(0, 1), Floats{3});
  EXPECT_EQ(read_first(3), 3);
  runtime().write(tensor.view<float>().subview(0, 2), Floats{2, 3});
  EXPECT_EQ(read_first(4), 2);
  EXPECT_EQ(read_first(4), 2);
  EXPECT_EQ(compute().stats().reads_spared, 2);
  compute().free(tensor);
  EXPECT_THAT([&] { return compute().read(tensor); }, FailsWith(Error::stale_view, "read"));
}

TEST_P(Exchange, TheCopiesStayWithinTheirLimitSmall) {
  compute_options.read_cache_bytes = 10'000;
  const Tensor tensors[] = {vector(Floats(1000, 0)), vector(Floats(1000, 1)), vector(Floats(1000, 2))};
  for (const int i : {0, 1, 0, 2, 0, 1}) EXPECT_EQ(compute().read(tensors[i])[999], i);
  EXPECT_EQ(compute().stats().reads_spared, 2);
}

#ifdef TROUPE_WITH_STORAGE
TEST_P(Exchange, TheStorageActorSavesAndLoadsTheSameTensors) {
  const ScratchFolder folder;
  troupe::Storage storage(runtime(), {.processors = 1});
  const Tensor made = compute().evaluate(floats({1, 2, 3, 4}, {2, 2}, DType::f16) * 2);
  storage.save(folder / "saved", {{"w", made}});
  const troupe::Model model = storage.load(folder / "saved");
  EXPECT_THAT(values_of(matmul(model.at("w"), made)), ElementsAre(28, 40, 60, 88));
  for (const Tensor& odd : {made.transposed(0, 1), compute().borrow(foreign({1}), DType::f32, {1})}) {
    EXPECT_THAT([&] { storage.save(folder / "odd", {{"w", odd}}); }, FailsWith(Error::invalid_argument, "strided"));
  }
}
#endif

#ifdef TROUPE_WITH_CUDA
using Streams = Exchange;
TROUPE_ON_MACHINES(Streams, "cuda");

TEST_P(Streams, ABorrowComesAfterTheStreamsWork) {
  namespace cuda = troupe::detail::cuda;
  constexpr std::size_t kBytes = std::size_t{256} << 20;
  compute();
  cuda::Context context(device().index);
  const cuda::Scope scope(context);
  const cuda::Memory memory = cuda::allocate_on_device(context, kBytes);
  const cuda::Stream stream(context, cuda::Stream::Priority::normal);
  const auto fill_up_to = [&](int last) {
    for (int value = 0; value <= last; ++value) {
      cuda::require(cuda::driver().cuMemsetD8Async(reinterpret_cast<CUdeviceptr>(memory.get()),
                                                   static_cast<unsigned char>(value), kBytes, stream.handle()),
                    "filling");
    }
  };
  fill_up_to(200);
  const Tensor tail = compute().borrow(memory.get() + kBytes - 2, DType::u8, {2}, {stream.handle()});
  EXPECT_THAT(compute().read<std::uint8_t>(tail), ElementsAre(200, 200));
  fill_up_to(100);
  compute().wait({stream.handle()});
  EXPECT_THAT(compute().read<std::uint8_t>(tail), ElementsAre(100, 100));
  compute().free(tail);
}
#endif

}  // namespace
}  // namespace workshop
