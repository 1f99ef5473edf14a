// What is particular to WebGPU: its traffic, its queue, its segments and its faults.
#include <sys/resource.h>

#include <fstream>
#include <troupe/actors/tensor/variants.hpp>
#include <troupe/backends/webgpu/annex.hpp>
#include <troupe/profiler.hpp>

#include "actors/tensor/workshop.hpp"
#include "source/scratch_folder.hpp"

namespace workshop {
namespace {

using testing::HasSubstr;
using troupe::DispatchFigures;
using troupe::detail::Access;

class Dispatching : public Workshop {
 protected:
  DispatchFigures traffic_of(const std::function<void()>& work) {
    troupe::Profiler profiler(runtime());
    const troupe::Snapshot before = profiler.snapshot();
    work();
    return (profiler.snapshot() - before).dispatches.value_or(DispatchFigures{});
  }

  /// Of a second run of twenty steps, each of which touches 8,192 bytes.
  static u64 submissions_under(const troupe::DeviceOptions& profile) {
    troupe::Runtime own(troupe::find_device("webgpu", 0, profile));
    troupe::Compute tensors(own);
    const Tensor x = tensors.upload(Floats(1024, 1), DType::f32, {16, 64});
    Expr y = x;
    for (int i = 0; i < 20; ++i) y = softmax(y);
    const Program program = tensors.record({}, {y}, {.max_batch = 1});
    const Tensor result = tensors.evaluate(x);
    troupe::Profiler profiler(own);
    tensors.run(program, result);
    const troupe::Snapshot before = profiler.snapshot();
    tensors.run(program, result);
    const DispatchFigures found = (profiler.snapshot() - before).dispatches.value_or(DispatchFigures{});
    EXPECT_EQ(found.dispatches, 20);
    return found.submissions;
  }
};
TROUPE_ON_MACHINES(Dispatching, "webgpu");

TEST_P(Dispatching, ADeviceHasItsProfileAndHasPassedItsTrials) {
  const troupe::Device found = troupe::find_device("webgpu", 0, {.binding_bytes = 1 << 20, .queue_operations = 7});
  EXPECT_EQ(found.limits.at("binding_bytes"), 1 << 20);
  EXPECT_EQ(found.limits.at("queue_operations"), 7);
  EXPECT_THAT(found.trials,
              ElementsAre(std::pair("allocation", "ok"), std::pair("mapping", "ok"), std::pair("transfer", "ok")));
  EXPECT_FALSE(troupe::best_device().features["software"]);
}

TEST_P(Dispatching, ATensorCrossesOnceUntilItChanges) {
  const Tensor x = vector(Floats(1000, 2));
  const Tensor y = vector(Floats(1000));
  const auto crossed = [&](const std::function<void()>& work) {
    const DispatchFigures found = traffic_of(work);
    return std::pair(found.bytes_uploaded, found.bytes_read_back);
  };
  using Bytes = std::pair<u64, u64>;
  EXPECT_EQ(crossed([&] { compute().evaluate(x * x, y); }), Bytes(4000, 0));
  EXPECT_EQ(crossed([&] { EXPECT_EQ(runtime().read(y.view<float>()), Floats(1000, 4)); }), Bytes(0, 4000));
  EXPECT_EQ(crossed([&] { EXPECT_EQ(compute().read(y), Floats(1000, 4)); }), Bytes(0, 0));
  runtime().write(x.view<float>().subview(0, 2), std::array{3.F, 3.F});
  EXPECT_EQ(crossed([&] { compute().evaluate(x * x, y); }), Bytes(8, 0));
  EXPECT_EQ(crossed([&] { EXPECT_EQ(runtime().read(y.view<float>())[1], 9); }), Bytes(0, 4000));
}

TEST_P(Dispatching, UploadsAndReadbacksGoInBoundedSpans) {
  troupe::Runtime own(troupe::find_device("webgpu", 0, {.transfer_bytes = 4096}));
  troupe::Compute tensors(own);
  const Tensor x = tensors.upload(Floats(10 << 10, 1), DType::f32, {10 << 10});
  EXPECT_EQ(tensors.read(tensors.evaluate(-x)), Floats(10 << 10, -1));
  EXPECT_GE(troupe::Profiler(own).snapshot().dispatches.value_or(DispatchFigures{}).submissions, 20);
}

TEST_P(Dispatching, WhatIsWrittenToTheGapsOfAResultStays) {
  const Tensor matrix = floats({1, 2, 3, 4}, {2, 2});
  {
    const auto gap = Access::make<troupe::Span<float>>(&Access::hub(runtime())->arena.world(),
                                                       Access::inner(matrix.view<float>().subview(1, 1)));
    compute().evaluate(floats({10, 30}, {2, 1}), matrix.slice(1, 0, 1));
    gap[0] = 20;
  }
  EXPECT_THAT(values_of(matrix + 0), ElementsAre(10, 20, 30, 4));
}

TEST_P(Dispatching, APipelineIsKeptForItsOperationAndDtype) {
  const auto misses = [&](const Expr& expr) {
    const DispatchFigures found = traffic_of([&] { compute().free(compute().evaluate(expr)); });
    EXPECT_EQ(found.pipeline_hits + found.pipeline_misses, 1);
    return found.pipeline_misses;
  };
  EXPECT_EQ(misses(vector({1, 2, 3}) + 1), 1);
  EXPECT_EQ(misses(vector({1, 2, 3, 4, 5}) + 7), 0);
  EXPECT_EQ(misses(vector({1, 2, 3}) * 7), 1);
  EXPECT_EQ(misses(floats({1, 2, 3}, {3}, DType::f16) + 1), 1);
}

TEST_P(Dispatching, TheQueueIsBoundedByOperationsBytesAndADeadline) {
  constexpr std::chrono::minutes kLong{10};
  EXPECT_EQ(submissions_under({.queue_deadline = kLong}), 1);
  EXPECT_EQ(submissions_under({.queue_operations = 4, .queue_deadline = kLong}), 5);
  EXPECT_EQ(submissions_under({.queue_bytes = 16'384, .queue_deadline = kLong}), 10);
  EXPECT_GE(submissions_under({.queue_deadline = {}}), 10);
}

TEST_P(Dispatching, EveryReportHasTheCounts) {
  troupe::Profiler profiler(runtime());
  const Tensor x = vector(Floats(1 << 16, 1));
  const troupe::WorkProfile work =
      profiler.profile("sum", [&] { EXPECT_THAT(values_of(sum(x)), ElementsAre(1 << 16)); });
  EXPECT_EQ(work.gpu_seconds.value > 0.0, device().features.at("timestamp_query"));
  const troupe::Snapshot snapshot = profiler.snapshot();
  EXPECT_THAT(to_text(snapshot), HasSubstr("Pipeline hits"));
  EXPECT_THAT(to_html(snapshot), HasSubstr("Pipeline hits"));
  EXPECT_THAT(to_json(snapshot), HasSubstr("\"bytes_uploaded\": 262144"));
  EXPECT_THAT(to_prometheus(snapshot), HasSubstr("troupe_webgpu_uploaded_bytes_total 262144"));
  const DispatchFigures all = snapshot.dispatches.value_or(DispatchFigures{});
  EXPECT_THAT(all.memory_bytes, testing::AllOf(testing::Gt(0), testing::Le(all.memory_limit)));
  EXPECT_LE(all.memory_limit, options.memory_limit);
}

TEST_P(Dispatching, ResultsThatAreOnlyOnTheGpuAreInACheckpoint) {
  const ScratchFolder folder;
  const Tensor y = compute().evaluate(vector({1, 2}) * 3);
  runtime().checkpoint(folder / "checkpoint");
  troupe::Runtime other(troupe::find_device("cpu"), options);
  troupe::Compute on_cpu(other);
  other.restore(folder / "checkpoint");
  EXPECT_THAT(on_cpu.read(y), ElementsAre(3, 6));
}

TEST_P(Dispatching, AttentionThatWasPlannedForCudaRuns) {
  const troupe::detail::tensor::Setup setup{
      Access::hub(runtime()), {.processors = 1}, &troupe::detail::tensor::dispatching_pool(), true};
  auto restored = Access::make<troupe::Compute>(setup);
  const auto on_device = [&](const Sizes& sizes) { return compute().evaluate(sample(DType::f32, sizes).tensor + 1); };
  const Expr attended = attention(on_device({2, 5, 8}), on_device({2, 7, 8}), on_device({2, 7, 3}));
  EXPECT_THAT(values_of(restored.evaluate(attended) + 0),
              testing::Pointwise(testing::FloatNear(1e-5), values_of(attended)));
}

TEST_P(Dispatching, WhatItCannotDoIsNamed) {
  const Tensor wide = compute().upload(std::array{1.0}, DType::f64, {1});
  EXPECT_THAT([&] { return values_of(wide + wide); }, FailsWith(Error::wrong_dtype, "F64"));
  EXPECT_THAT([&] { return compute().address_of(wide); }, FailsWith(Error::invalid_argument, "no address on WebGPU"));
  Floats own(1);
  EXPECT_THAT([&] { return compute().borrow(own.data(), DType::f32, {1}); },
              FailsWith(Error::invalid_argument, "no address on WebGPU"));
  EXPECT_THAT([&] { return values_of(reshape(vector(Floats(1 << 14)), {1 << 14, 1}) * vector(Floats(1 << 14))); },
              FailsWith(Error::out_of_memory, "bytes for a tensor"));
}

TEST_P(Dispatching, AGpuWithNoMemoryLeftFailsOneRequest) {
  if (!device().features.at("software")) GTEST_SKIP() << "only a software adapter's memory can be limited from here";
  const Expr row = vector(Floats(1 << 13, 1));
  EXPECT_THAT(values_of(sum(row)), ElementsAre(1 << 13));
  const Expr square = reshape(row, {1 << 13, 1}) * row;
  u64 pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  rlimit before{};
  getrlimit(RLIMIT_AS, &before);
  const rlimit tight{pages * sysconf(_SC_PAGESIZE) + (64 << 20), before.rlim_max};
  setrlimit(RLIMIT_AS, &tight);
  EXPECT_THAT([&] { return compute().evaluate(square); }, FailsWith(Error::out_of_memory, "the GPU itself"));
  setrlimit(RLIMIT_AS, &before);
  EXPECT_THAT(values_of(sum(row)), ElementsAre(1 << 13));
}

TEST_P(Dispatching, ALostDeviceFailsTheRuntime) {
  const Tensor y = compute().evaluate(vector({1, 2}) * 3);
  auto& annex = static_cast<troupe::detail::webgpu::Annex&>(*Access::hub(runtime())->arena.world().mirror);
  troupe::detail::webgpu::wgpu().DeviceDestroy(annex.card.device());
  EXPECT_THAT([&] { return runtime().read(y.view<float>()); }, FailsWith(Error::device_lost, "WebGPU has failed"));
  EXPECT_THAT([&] { return values_of(y + y); }, FailsWith(Error::device_lost, ""));
  EXPECT_THAT(runtime().health().reason, HasSubstr("WebGPU has failed"));
}

/// Every operand here is larger than a segment, along each of its axes in turn.
using Segments = Workshop;
TROUPE_ON_MACHINES(Segments, "webgpu_cut");

TEST_P(Segments, EveryRoutineGivesTheBitsThatItGivesInOneSegment) {
  troupe::Runtime other(troupe::find_device("webgpu"), options);
  troupe::Compute whole(other);
  const auto results = [&](troupe::Compute& on, DType dtype, bool turned) {
    std::mt19937_64 draws(turned ? 1 : 2);
    const auto drawn = [&](u64 rows, u64 columns) {
      Floats values(rows * columns);
      std::ranges::generate(values, [&] { return std::normal_distribution<float>()(draws); });
      return turned ? Expr(on.upload(values, dtype, {columns, rows}).transposed(0, 1))
                    : Expr(on.upload(values, dtype, {rows, columns}));
    };
    const Expr x = drawn(190, 210);
    const Expr line = drawn(3, 20'000);
    const Expr rows = on.upload(std::array{189, 0, 77, 189}, DType::i32, {4});
    std::vector<Floats> all;
    for (const Expr& expr :
         {x * x + 1, transpose(x), sum(x, 0), max(x, 1), argmax(x, 0), argmax(line, 1), top_k(line, 5).indices,
          softmax(x), softmax(line), gather(x, rows), scatter(x, rows, drawn(4, 210)), matmul(x, drawn(210, 200)),
          matmul(line, transpose(line))})
      all.push_back(on.read(on.evaluate(cast(on.evaluate(expr), DType::f32))));
    return all;
  };
  for (const auto& [dtype, turned] : {std::pair(DType::f32, false), {DType::bf16, true}}) {
    const std::vector<Floats> wanted = results(whole, dtype, turned);
    const std::vector<Floats> got = results(compute(), dtype, turned);
    for (std::size_t i = 0; i < got.size(); ++i) EXPECT_TRUE(got[i] == wanted[i]) << i << " in " << name_of(dtype);
  }
}

}  // namespace
}  // namespace workshop
