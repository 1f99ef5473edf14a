// A stored checkpoint with a keyed group, a queue, a program and the built-in actors' pools.
#include <troupe/profiler.hpp>
#include <troupe/storage.hpp>
#include <troupe/tensor.hpp>

#include "program.hpp"

namespace user {
namespace {

class StoredCheckpoint : public Program {};
TROUPE_ON_EACH_BACKEND(StoredCheckpoint);

TEST_P(StoredCheckpoint, DISABLED_WritesVersion1) {
  const troupe::Storage storage{runtime(), {.processors = 1}};
  troupe::Compute compute{runtime(), {.processors = 1}};
  const troupe::Profiler profiler{runtime()};

  const auto archive = pool().spawn_one<Counter>();
  const auto sessions = pool().spawn_keyed<Session>(troupe::KeyedOptions{.capacity = 3}, {archive});
  runtime().ask(sessions[100], Add{1});
  runtime().ask(sessions[200], Add{2});
  const auto builder = pool().spawn_one<Builder>();
  for (const Number item : {7, 8, 9}) runtime().ask(builder, Add{item});
  runtime().ask(builder, Pop{});
  const troupe::Expr x = troupe::input(DType::f32, {2});
  const troupe::Expr w = troupe::weight("w", compute.upload(Floats{1, 2, 3, -4}, DType::f32, {2, 2}));
  const troupe::Expr b = troupe::weight("b", compute.upload(Floats{10, 20}, DType::f32, {2}));
  const troupe::Expr y = relu(matmul(w, x) + b);

  runtime().name("archive", archive);
  runtime().name("sessions", sessions);
  runtime().name("builder", builder);
  runtime().name("layer", compute.record({x}, {y * sum(y)}, {.max_batch = 2}));
  runtime().name("sharer", compute.record({x}, {y}));
  runtime().wait_quiet();
  runtime().checkpoint("built_ins1.checkpoint", "mine");
}

TEST_P(StoredCheckpoint, Version1OpensAndAllOfItWorks) {
  troupe::Storage storage{runtime(), {.cache_bytes = kMiB}};
  troupe::Compute compute{runtime()};
  troupe::Profiler profiler{runtime()};
  ASSERT_EQ(runtime().restore(TROUPE_TEST_DATA "/built_ins1.checkpoint"), "mine");

  const auto sessions = runtime().find<troupe::Keyed<Session>>("sessions");
  EXPECT_EQ(runtime().ask(sessions[100], Add{10}), 111);
  EXPECT_EQ(runtime().ask(sessions[300], Add{10}), 310);
  EXPECT_EQ(error_of([&] { runtime().ask(sessions[400], Add{10}); }), Error::table_full);
  runtime().stop(sessions[200]);
  EXPECT_TRUE(comes_to(runtime().find<troupe::Ref<Counter>>("archive"), 2));

  const auto builder = runtime().find<troupe::Ref<Builder>>("builder");
  EXPECT_EQ(runtime().ask(builder, Add{10}), 3U);
  for (const Number item : {8, 9, 10}) EXPECT_EQ(runtime().ask(builder, Pop{}), item);

  const auto layer = runtime().find<troupe::Program>("layer");
  EXPECT_EQ(outcome_of(Score{layer}), 13 * 32);
  EXPECT_EQ(compute.run(layer, Floats{1, 1}).at(1), 19 * 32);
  const std::filesystem::path path = folder / "weights.safetensors";
  storage.save(path, {{"w", compute.upload(Floats{1, 0, 0, 1}, DType::f32, {2, 2})},
                      {"b", compute.upload(Floats{1, 2}, DType::f32, {2})}});
  compute.swap(layer, storage.load(path).tensors());
  EXPECT_EQ(compute.run(layer, Floats{1, 1}).at(1), 3 * 5);
  EXPECT_EQ(compute.run(runtime().find<troupe::Program>("sharer"), Floats{1, 1}).at(1), 19);

  EXPECT_EQ(outcome_of(Copy{storage.open(folder.write("file", "12345")), buffer_of({0}).bytes()}), 5);
  runtime().wait_quiet();
  EXPECT_GE(runtime().ask(profiler.actor(), troupe::Inspect{builder}).handled, 4U);
  EXPECT_FALSE(profiler.snapshot().pools.empty());
}

}  // namespace
}  // namespace user
