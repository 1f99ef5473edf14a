// Loads that run their course, or are refused.
#include <fcntl.h>

#include <set>
#include <troupe/core/descriptor.hpp>

#include "actors/library.hpp"

namespace library {
namespace {

using Loading = Library;
TROUPE_ON_WEBGPU_TOO(Loading);

TEST_P(Loading, EveryDtypeLoadsAsStoredAndAlignedFromAnOddOffsetSmall) {
  std::vector<Stored> tensors{{"scalar", DType::f32, {}, "abcd"}, {"пусто 空", DType::f16, {3, 0, 2}, ""}};
  for (std::uint32_t i = 0; i < troupe::detail::kDTypes; ++i) {
    tensors.push_back(random_tensor(name_of(static_cast<DType>(i)), static_cast<DType>(i), 4 * (25 + i)));
  }
  const Model model = storage().load(write_model(tensors, 1 + header_for(tensors).size() % 2));
  expect_loaded(model, tensors);
  for (const auto& [name, tensor] : model.tensors()) {
    const troupe::detail::Extent extent = troupe::detail::Access::inner(tensor.view());
    EXPECT_EQ((troupe::detail::data_offset(extent.buffer.granule) + extent.offset) % 256, 0U) << name;
  }
  EXPECT_THAT([&] { return model.at("absent"); }, FailsWith(Error::no_such_name, "\"absent\""));
}

TEST_P(Loading, AFileWithNoTensorsOrOnlyEmptyOnesLoads) {
  expect_loaded(storage().load(write_model({})), {});
  const std::vector<Stored> empty{{"none", DType::u8, {0}, ""}};
  expect_loaded(storage().load(write_model(empty)), empty);
}

TEST_P(Loading, BeyondEightDimensionsTheOutermostAreFolded) {
  const std::vector<std::uint64_t> shape{2, 3, 1, 1, 1, 1, 1, 1, 1, 5};
  const Model model = storage().load(write_model({{"deep", DType::u8, shape, std::string(30, 'x')}}));
  EXPECT_TRUE(model.at("deep").shape() == troupe::Shape(6, 1, 1, 1, 1, 1, 1, 5));
  EXPECT_EQ(model.contents().tensors.at(0).shape, shape);
}

TEST_P(Loading, AShardedCheckpointLoadsAsOneOrInPartSmall) {
  const std::vector<Stored> tensors{random_tensor("a", DType::f32, 70'001), random_tensor("b", DType::u8, 200'003),
                                    random_tensor("c", DType::i16, 5), random_tensor("d", DType::f16, 90'000)};
  write_model({tensors[0], tensors[1], tensors[2]}, 1, "one.safetensors");
  const fs::path second = write_model({tensors[3]}, 2, "two.safetensors");
  const fs::path index = folder.write("model.safetensors.index.json", R"({"weight_map": {"d": "two.safetensors",
      "a": "one.safetensors", "b": "one.safetensors", "c": "one.safetensors"}})");
  expect_loaded(storage().load(folder.path()), tensors);
  expect_loaded(storage().load(index, {.only = {"d", "c", "a"}}), {tensors[0], tensors[2], tensors[3]});
  EXPECT_THAT([&] { storage().load(index, {.only = {"e"}}).wait(); }, FailsWith(Error::no_such_name, "e"));

  fs::remove(second);
  const Model broken = storage().load(index);
  EXPECT_THAT([&] { broken.wait(); }, testing::ThrowsMessage<troupe::Exception>(testing::HasSubstr("two.safetensors")));
  EXPECT_EQ(broken.progress().bytes_arrived, 0U);
}

TEST_P(Loading, AnActorUsesATensorUntilItIsUnloadedAndTheMemoryComesBackSmall) {
  const std::array<float, 3> values{1.5F, 2, -8};
  const Stored weights{"w", DType::f32, {3}, {reinterpret_cast<const char*>(values.data()), sizeof values}};
  const auto patron = patrons().spawn_one<Patron>();
  const std::size_t before = memory_in_use();
  const Model model = storage().load(write_model({random_tensor("large", DType::u8, 3 * kMiB), weights}));
  const Tensor tensor = model.at("w");
  EXPECT_EQ(runtime().ask(patron, Sum{tensor}), -4.5);
  EXPECT_GE(runtime().stats().memory_used, before + 3 * kMiB);

  model.unload();
  model.unload();
  expect_memory_back_to(before);
  EXPECT_THAT([&] { runtime().ask(patron, Sum{tensor}); }, FailsWith(Error::stale_view, ""));
  EXPECT_THAT([&] { return model.at("w"); }, FailsWith(Error::stale_view, "unloaded"));
}

TEST_P(Loading, TheCallersBuffersMustFitAndOutliveTheModel) {
  const Stored stored = random_tensor("w", DType::f32, 100);
  const fs::path path = write_model({stored});
  const auto view = runtime().allocate<std::byte>(404);
  const auto load_into = [&](const char* name, View<std::byte> to) {
    return [&, name, to] { storage().load(path, {.into = {{name, to}}}).wait(); };
  };
  EXPECT_THAT(load_into("w", view), FailsWith(Error::invalid_argument, "\"w\" needs 400 bytes"));
  EXPECT_THAT(load_into("w", view.subview(1, 400)), FailsWith(Error::invalid_argument, "multiple of 4"));
  EXPECT_THAT(load_into("w", {}), FailsWith(Error::stale_view, "\"w\""));
  EXPECT_THAT(load_into("x", view), FailsWith(Error::no_such_name, "\"x\""));

  const Model model = storage().load(path, {.into = {{"w", view.subview(4, 400)}}});
  model.wait();
  model.unload();
  EXPECT_TRUE(same_bytes(bytes_in(view.subview(4, 400)), stored.bytes));
  runtime().free(view);
  EXPECT_THAT(load_into("w", view.subview(4, 400)), FailsWith(Error::stale_view, "\"w\""));
}

TEST_P(Loading, WhenMemoryRunsOutHalfWayEverythingIsGivenBack) {
  const std::vector<Stored> tensors{{"a", DType::u8, {40 * kMiB}, ""}, {"b", DType::u8, {40 * kMiB}, ""}};
  const fs::path path = write_model(tensors);
  fs::resize_file(path, fs::file_size(path) + 80 * kMiB);
  const std::size_t before = memory_in_use();
  EXPECT_THAT([&] { storage().load(path).wait(); },
              FailsWith(Error::out_of_memory, "83886080 bytes on the device, and at the tensor \"b\""));
  expect_memory_back_to(before);
}

TEST_P(Loading, ATensorOver4GiBLoads) {
#ifdef TROUPE_SANITIZED
  GTEST_SKIP() << "a sanitizer would take minutes over this";
#endif
  constexpr std::uint64_t kBytes = (std::uint64_t{4} << 30) + 3 * kMiB + 5;
  options.memory_limit = kBytes + 128 * kMiB;
  storage_options = {};
  const std::string header = header_for({{"huge", DType::u8, {kBytes}, ""}, {"after", DType::u8, {4}, ""}});
  const fs::path path = folder.write("model.safetensors", header + "head");
  fs::resize_file(path, header.size() + kBytes - 4);
  std::ofstream(path, std::ios::app) << "tailnext";
  const Model model = storage().load(path, {.via = DiskPath::direct});
  EXPECT_EQ(bytes_in(model.at("after").view()), "next");
  EXPECT_EQ(bytes_in(model.at("huge").view().subview(0, 5)), std::string("head\0", 5));
  EXPECT_EQ(bytes_in(model.at("huge").view().subview(kBytes - 5, 5)), std::string("\0tail", 5));
}

TEST_P(Loading, TheReportSaysWhichPathServedAndWhyAnotherDidNot) {
  const std::vector<Stored> tensors{random_tensor("w", DType::u8, 6 * kMiB + 1)};
  const fs::path path = write_model(tensors);
  const Model cached = storage().load(path);
  EXPECT_EQ(cached.wait().bytes, (std::map<DiskPath, std::uint64_t>{{DiskPath::page_cache, 6 * kMiB + 1}}));
  EXPECT_TRUE(cached.wait().refused.empty());

  const Model insisting = storage().load(path, {.via = DiskPath::gpudirect});
  expect_loaded(insisting, tensors);
  troupe::LoadReport report = insisting.wait();
  EXPECT_NE(report.bytes.contains(DiskPath::gpudirect), report.refused.contains(DiskPath::gpudirect));
  RecordProperty("gpudirect", report.refused[DiskPath::gpudirect]);

  const troupe::detail::Descriptor file(open(path.c_str(), O_RDONLY | O_DIRECT | O_CLOEXEC));
  if (!file) GTEST_SKIP() << "the temporary folder has no O_DIRECT";
  ASSERT_EQ(fsync(file.get()), 0);
  ASSERT_EQ(posix_fadvise(file.get(), 0, 0, POSIX_FADV_DONTNEED), 0);
  const Model cold = storage().load(path);
  expect_loaded(cold, tensors);
  report = cold.wait();
  EXPECT_GT(report.bytes[DiskPath::direct] + report.bytes[DiskPath::gpudirect], 3 * kMiB);
}

TEST_P(Loading, ManyAtOnceShareTheStagingMemory) {
  const std::vector<Stored> tensors{random_tensor("a", DType::u8, kMiB), random_tensor("b", DType::u8, 333'333)};
  const fs::path path = write_model(tensors);
  std::vector<Model> models;
  std::generate_n(std::back_inserter(models), 9, [&] { return storage().load(path); });
  for (const Model& model : models) expect_loaded(model, tensors);
}

TEST_P(Loading, OtherActorsAndOpenFilesAreServedBetweenItsChunks) {
  options.memory_limit = 256 * kMiB;
  const fs::path path = write_model({{"w", DType::u8, {200 * kMiB}, ""}});
  fs::resize_file(path, fs::file_size(path) + 200 * kMiB);
  const auto patron = patrons().spawn_one<Patron>();
  const Tensor zeros(runtime().allocate<float>(4).bytes(), DType::f32, {4});
  const troupe::File file = storage().open(path);
  const auto into = runtime().allocate<std::byte>(64);
  const Model model = storage().load(path);
  std::set<std::uint64_t> stages;
  for (troupe::LoadProgress now; !now.finished; now = model.progress()) {
    ASSERT_EQ(runtime().ask(patron, Sum{zeros}), 0);
    ASSERT_EQ(runtime().ask(file.actor(), troupe::ReadFile{file, 0, into}).bytes, 64U);
    stages.insert(now.bytes_arrived);
  }
  EXPECT_GT(stages.size(), 10U);
}

TEST_P(Loading, OptionsOutsideTheirLimitsAreRefused) {
  const auto with = [&](troupe::StorageOptions chosen) {
    return [&, chosen] { const troupe::Storage made(runtime(), chosen); };
  };
  EXPECT_THAT(with({.threads = 1000}), FailsWith(Error::invalid_argument, "threads"));
  EXPECT_THAT(with({.staging_bytes = 1}), FailsWith(Error::invalid_argument, "staging_bytes"));
  EXPECT_THAT(with({.cache_bytes = 1}), FailsWith(Error::invalid_argument, "cache_bytes"));
}

}  // namespace
}  // namespace library
