// Many users at once: batches, order, swapping weights, long work, stopping and checkpoints.
#include <boost/asio/use_future.hpp>
#include <thread>
#include <troupe/core/hub.hpp>

#include "actors/tensor/clients.hpp"
#include "actors/tensor/workshop.hpp"
#include "source/scratch_folder.hpp"

namespace workshop {
namespace {

using troupe::input;
using troupe::Output;

class Serving : public Workshop {
 protected:
  /// Its rows are `version, 0, 0` and `1, version, 0`.
  Tensor table(float version) { return floats({version, 0, 0, 1, version, 0}, {2, 3}); }

  /// Both scores are the features times the row. They use different weights, in different windows.
  Program scorer(float version, unsigned max_batch = 16) {
    const Expr features = input(DType::f32, {3});
    const Expr row = input(DType::i32, {});
    const auto score = [&](const char* name, const Expr& x) {
      return reshape(dot(x, gather(weight(name, table(version)), row)), {1});
    };
    const Expr first = score("first", features);
    Expr delayed = features + first * 0;
    for (int i = 0; i < 12; ++i) delayed = max(reshape(delayed, {1, 3}), 0);
    return compute().record({features, row}, {troupe::concat({first, score("second", delayed)})},
                            {.max_batch = max_batch});
  }

  [[nodiscard]] bool on_card() const { return on_gpu() || (on_webgpu() && !device().features.at("software")); }

  /// Takes many turns, and gives 1 in each element.
  Program slow(u64 rounds) {
    const u64 size = on_card() ? u64{1} << 24 : 1 << 17;
    Expr x = floats(Floats(size, 1), {size / 64, 64});
    for (u64 i = 0; i < rounds; ++i) x = softmax(x) * 64;
    return compute().record({}, {mean(x)}, {.max_batch = 1});
  }

  troupe::Range<Client> clients(std::size_t count) {
    compute();
    return runtime().start<Clients>({.processors = 1}).spawn<Client>(count);
  }
  std::future<Output> begin(const Program& program, const auto&... arguments) {
    return runtime().async_ask(program.actor(), troupe::Run(program, arguments...), boost::asio::use_future);
  }
};
TROUPE_ON_EACH_MACHINE(Serving);

TEST_P(Serving, RequestsOfManyActorsRunTogetherAndEachGetsItsOwnAnswerSmall) {
  const auto all = clients(100);
  const Program program = scorer(3);
  for (std::size_t i = 0; i < all.size(); ++i) {
    runtime().tell(all[i], Consult{program, i % 25 == 9 ? 2 : static_cast<std::int32_t>(i % 2), 3});
  }
  runtime().wait_quiet();
  std::uint32_t largest_batch = 0;
  const std::vector<Client> states = runtime().read(all);
  for (std::size_t i = 0; i < states.size(); ++i) {
    const Client& client = states[i];
    ASSERT_EQ(client.error, i % 25 == 9 ? Error::out_of_range : Error::none) << i;
    if (i % 25 == 9) continue;
    EXPECT_EQ(client.answers, 3);
    EXPECT_EQ(client.mixed, 0);
    EXPECT_THAT((Floats{client.lowest, client.highest}), testing::Each(i % 2 == 0 ? 3 * i : i + 3));
    largest_batch = std::max(largest_batch, client.largest_batch);
  }
  EXPECT_THAT(largest_batch, testing::AllOf(testing::Gt(1), testing::Le(16)));
}

TEST_P(Serving, ABatchGivesTheBitsOfItsRequestsAlone) {
  const Tensor w = sample(DType::bf16, {300, 300}, {.scale = 0.1}).tensor;
  const Expr x = input(DType::bf16, {troupe::kVarying, 300});
  const Expr y = tanh(matmul(x, w));
  const Program program =
      compute().record({x}, {cast(attention(y, y, x) + sum(y, 0), DType::f32)}, {.max_length = 130});
  const Program blocker = slow(20);
  std::vector<std::pair<Tensor, Tensor>> requests;
  for (const u64 length : {5, 5, 1, 120, 1, 5, 120, 7}) {
    const Tensor given = sample(DType::bf16, {length, 300}, {.dense = true}).tensor;
    requests.emplace_back(given, compute().evaluate(cast(given, DType::f32) * NAN));
  }
  const std::vector<std::uint32_t> wanted{1, 3, 3, 2, 2, 2, 3, 2, 1};
  std::vector<std::uint32_t> batches;
  // They queue up behind the blocker, unless this thread is descheduled meanwhile.
  for (int attempt = 0; attempt < 10 && batches != wanted; ++attempt) {
    std::vector<std::future<Output>> replies;
    replies.push_back(begin(blocker));
    for (const auto& [given, result] : requests) replies.push_back(begin(program, given, result));
    batches.clear();
    for (auto& reply : replies) batches.push_back(reply.get().batch());
  }
  EXPECT_EQ(batches, wanted);
  for (const auto& [given, result] : requests) {
    const Floats together = compute().read(result);
    EXPECT_EQ(compute().run(program, given, result).batch(), 1);
    EXPECT_TRUE(compute().read(result) == together);
  }
}

TEST_P(Serving, ARequestSeesWhatTheOneBeforeItWroteSmall) {
  const Expr x = input(DType::f32, {1});
  const Program increment = compute().record({x}, {x + 1});
  const Tensor cells[] = {vector({0}), vector({0})};
  for (int i = 0; i < 200; ++i)
    runtime().tell(increment.actor(), troupe::Run(increment, cells[i % 2], cells[(i + 1) % 2]));
  EXPECT_THAT(compute().read(cells[0]), ElementsAre(200));
}

// Each request's answer and each cell are compared with those of running them one after another.
TEST_P(Serving, RequestsOvertakeOnlyWhereNobodyCanTell) {
  constexpr u64 kCells = 12;
  std::vector<float> model(kCells, 1);
  const Tensor cells = vector(Floats(kCells + 1, 1));
  const Expr x = input(DType::f32, {troupe::kVarying});
  const Program programs[] = {compute().record({x}, {max(x) + 1}, {.max_length = 2}),
                              compute().record({x}, {max(x) + max(cells.slice(0, 0, 1)) * 0.5F}, {.max_length = 2})};
  const Program blocker = slow(4);
  std::uint32_t largest_batch = 0;
  for (int round = 0; round < (emulated() ? 2 : 20); ++round) {
    std::vector<std::pair<std::future<Output>, float>> replies;
    runtime().tell(blocker.actor(), troupe::Run(blocker));
    for (int i = 0; i < 40; ++i) {
      const u64 which = between(0, 3) / 3;
      const u64 length = between(1, 2);
      const u64 from = between(0, kCells - 2);
      const u64 to = between(which, 3 * kCells);
      const auto given = cells.view<float>().subview(from, length);
      const float result = std::max(model[from], model[from + length - 1]) + (which == 0 ? 1 : model[0] * 0.5F);
      if (to >= kCells || (to >= from && to < from + length)) {
        replies.emplace_back(begin(programs[which], given), result);
      } else {
        replies.emplace_back(begin(programs[which], given, cells.view<float>().subview(to, 1)), 0);
        model[to] = result;
      }
    }
    for (auto& [reply, wanted] : replies) {
      const Output output = reply.get();
      ASSERT_EQ(output.at(0), wanted);
      largest_batch = std::max(largest_batch, output.batch());
    }
    ASSERT_EQ(compute().read(cells.slice(0, 0, kCells)), model);
  }
  EXPECT_GT(largest_batch, 1);
}

TEST_P(Serving, ThreadsShareOneCompute) {
  const Program program = scorer(3);
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, own = static_cast<float>(thread)] {
      for (int i = 0; i < 20; ++i) {
        EXPECT_EQ(compute().run(program, Floats{own, 1, 2}, 1).at(1), own + 3);
        EXPECT_THAT(values_of(vector({own}) * 2), ElementsAre(2 * own));
      }
    });
  }
}

TEST_P(Serving, UnderLoadEachRequestSeesOneVersionOfTheWeightsAndTheOldAreFreed) {
  const auto all = clients(8);
  const Program program = scorer(1);
  for (std::size_t i = 0; i < all.size(); ++i) runtime().tell(all[i], Consult{program, 1, ~0U});
  const auto until_all_have_seen = [&](float version) {
    const auto has_seen = [&](const Client& client) {
      return client.highest >= version || client.error != Error::none;
    };
    while (!std::ranges::all_of(runtime().read(all), has_seen)) std::this_thread::yield();
  };
  until_all_have_seen(1);
  Tensor old;
  for (int version = 2; version <= (emulated() ? 4 : 30); ++version) {
    const auto number = static_cast<float>(version);
    const Tensor next = table(number);
    compute().swap(program, {{"first", next}, {"second", table(number)}});
    EXPECT_EQ(compute().run(program, Floats{0, 1, 2}, 1).at(0), number);
    if (version > 2) {
      EXPECT_THAT([&] { return compute().read(old); }, FailsWith(Error::stale_view, ""));
    }
    old = next;
  }
  until_all_have_seen(2);
  compute().free(program);
  runtime().wait_quiet();
  for (const Client& client : runtime().read(all)) {
    EXPECT_EQ(client.error, Error::stale_view);
    EXPECT_EQ(client.mixed, 0);
    EXPECT_GT(client.highest, client.lowest);
  }
}

TEST_P(Serving, ASwapThatDoesNotFitLeavesTheOldWeightsSmall) {
  const Program program = scorer(3);
  const Tensor good = table(4);
  const Tensor gone = table(4);
  compute().free(gone);
  const auto swapping = [&](const Tensor& second) {
    return [&, second] { compute().swap(program, {{"first", good}, {"second", second}}); };
  };
  EXPECT_THAT([&] { compute().swap(program, {{"first", good}}); }, FailsWith(Error::no_such_name, "second"));
  EXPECT_THAT(swapping(vector({1})), FailsWith(Error::wrong_shape, "second of F32 [2, 3] and F32 [1]"));
  EXPECT_THAT(swapping(floats(Floats(6), {2, 3}, DType::f16)), FailsWith(Error::wrong_dtype, "and F16 [2, 3]"));
  EXPECT_THAT(swapping(floats(Floats(6), {3, 2}).transposed(0, 1)), FailsWith(Error::wrong_shape, "strides"));
  EXPECT_THAT(swapping(gone), FailsWith(Error::stale_view, "second"));
  EXPECT_EQ(compute().run(program, Floats{1, 0, 0}, 0).at(0), 3);

  swapping(good)();
  swapping(table(5))();
  compute().swap(program, {{"first", table(6)}, {"second", table(6)}}, {.free_old = false});
  EXPECT_EQ(compute().read(good)[0], 4);
}

TEST_P(Serving, OldWeightsStayUntilTheLastProgramLetsGoSmall) {
  const Tensor old = vector({1});
  const Program programs[] = {compute().record({}, {-weight("w", old)}), compute().record({}, {-weight("w", old)}),
                              compute().record({}, {-old})};
  compute().swap(programs[0], {{"w", vector({2})}});
  EXPECT_EQ(compute().run(programs[1]).at(0), -1);
  compute().swap(programs[1], {{"w", vector({2})}});
  EXPECT_EQ(compute().run(programs[2]).at(0), -1);
  compute().free(programs[2]);
  EXPECT_THAT([&] { return compute().read(old); }, FailsWith(Error::stale_view, ""));
}

TEST_P(Serving, LongWorkGivesWay) {
  // In small segments, each round is thousands of dispatches.
  const Program program = slow(on_gpu() ? 200 : on_card() && GetParam() != "webgpu_cut" ? 800 : 40);
  const std::uint64_t before = runtime().stats().handled;
  EXPECT_NEAR(compute().run(program).at(0), 1, 1e-4);
  runtime().wait_quiet();
  EXPECT_GT(runtime().stats().handled, before + 4);
}

TEST_P(Serving, ResultsForTheHostThatComeTooLateSpoilNoLaterOnes) {
  if (emulated()) GTEST_SKIP() << "the emulator is too slow for the timeout";
  constexpr int kThreads = 12;
  options.timeout = std::chrono::seconds(1);
  const Expr x = input(DType::f32, {1});
  const Program program = compute().record({x}, {x + 1});
  const Program blocker = slow(10);
  std::atomic<int> late = 0;
  const auto ask_until_answered = [&](float number) {
    for (std::array<float, 1> got{};; number += kThreads, ++late) {
      try {
        compute().run_into(std::span(got), program, number);
        EXPECT_EQ(got[0], number + 1);
        return;
      } catch (const troupe::Exception& error) {
        ASSERT_EQ(error.code(), Error::timed_out);
      }
    }
  };
  for (int backlog = 1; late < kThreads; backlog *= 2) {
    for (int i = 0; i < backlog; ++i) runtime().tell(blocker.actor(), troupe::Run(blocker));
    std::vector<std::jthread> threads(kThreads);
    for (int i = 0; i < kThreads; ++i) threads[i] = std::jthread(ask_until_answered, static_cast<float>(i));
  }
}

TEST_P(Serving, EndingFailsTheOpenRequests) {
  const Program program = slow(2000);
  const std::shared_future<Output> replies[] = {begin(program), begin(program)};
  end_compute();
  for (const auto& reply : replies) EXPECT_THAT([&] { reply.get(); }, FailsWith(Error::no_such_actor, ""));
}

TEST_P(Serving, ACheckpointCarriesProgramsAndWorkInHandToTheCpu) {
  const ScratchFolder folder;
  const auto all = clients(20);
  const Program program = scorer(3);
  const Program blocker = slow(20);
  const Tensor result = floats({0}, {});
  runtime().tell(blocker.actor(), troupe::Run(blocker, result));
  for (std::size_t i = 0; i < all.size(); ++i) runtime().tell(all[i], Consult{program, 0, 5});
  runtime().name("scorer", program);
  runtime().checkpoint(folder / "checkpoint");
  shut_down();

  troupe::Runtime restored(troupe::find_device("cpu"), options);
  troupe::Compute again(restored, {.processors = 1});
  restored.start<Clients>({.processors = 1});
  restored.restore(folder / "checkpoint");
  restored.wait_quiet();
  EXPECT_THAT(again.read(result), ElementsAre(testing::FloatNear(1, 1e-4F)));
  const std::vector<Client> states = restored.read(all);
  for (std::size_t i = 0; i < states.size(); ++i) {
    EXPECT_EQ(states[i].answers, 5);
    EXPECT_THAT((Floats{states[i].lowest, states[i].highest}), testing::Each(3 * i));
  }
  EXPECT_EQ(restored.find<Program>("scorer").actor(), program.actor());
  EXPECT_EQ(again.info(restored.find<Program>("scorer")).steps, again.info(program).steps);
  const Tensor fresh = again.upload(Floats(6, 7), DType::f32, {2, 3});
  again.swap(program, {{"first", fresh}, {"second", fresh}});
  EXPECT_EQ(again.run(program, Floats{1, 0, 0}, 0).at(1), 7);
}

TEST_P(Serving, RestoredProgramsKeepTheWeightsThatTheyShare) {
  const ScratchFolder folder;
  const Tensor old = vector({1});
  const auto negating = [&] { return compute().record({}, {-weight("w", old)}); };
  const Program programs[] = {negating(), negating(), negating()};
  compute().free(programs[2]);
  // As if the checkpoint had come in the middle of a `free`.
  const u64 freed = troupe::detail::Access::inner(programs[2]).memory.name();
  troupe::detail::Access::hub(runtime())->names.set("troupe.tensor.Worker.0.program." + std::to_string(freed),
                                                    troupe::detail::named(programs[2]));
  runtime().checkpoint(folder / "checkpoint");
  shut_down();

  troupe::Runtime restored(troupe::find_device("cpu"), options);
  troupe::Compute again(restored, {.processors = 1});
  restored.restore(folder / "checkpoint");
  const Tensor fresh = again.upload(Floats{2}, DType::f32, {1});
  again.swap(programs[0], {{"w", fresh}});
  EXPECT_EQ(again.run(programs[0]).at(0), -2);
  EXPECT_EQ(again.run(programs[1]).at(0), -1);
  again.swap(programs[1], {{"w", fresh}});
  EXPECT_THAT([&] { return again.read(old); }, FailsWith(Error::stale_view, ""));
}

TEST_P(Serving, ASwapThatACheckpointCatchesInTheQueueKeepsItsWeights) {
  const ScratchFolder folder;
  const Tensor old = vector({1});
  const Tensor next = vector({2});
  const Tensor last = vector({3});
  const Program late = compute().record({}, {-weight("w", old)});
  const Program early = compute().record({}, {-weight("w", old)});
  const Program blocker = slow(on_card() ? 2 : 40);
  compute().swap(early, {{"w", next}});
  runtime().tell(blocker.actor(), troupe::Run(blocker));
  std::jthread swapping([&] { compute().swap(late, {{"w", next}}); });
  std::this_thread::sleep_for(std::chrono::milliseconds(30));
  runtime().checkpoint(folder / "checkpoint");
  swapping.join();
  shut_down();

  troupe::Runtime restored(troupe::find_device("cpu"), options);
  troupe::Compute again(restored, {.processors = 1});
  restored.restore(folder / "checkpoint");
  again.swap(early, {{"w", last}});
  EXPECT_THAT(again.run(late).at(0), testing::AnyOf(-2, -1));  // -1 if the checkpoint came before the swap.
}

}  // namespace
}  // namespace workshop
