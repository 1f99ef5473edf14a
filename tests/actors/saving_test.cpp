// Saving tensors, and what a checkpoint keeps of the storage actor.
#include <sys/resource.h>

#include <csignal>

#include "actors/library.hpp"

namespace library {
namespace {

using Saving = Library;
TROUPE_ON_WEBGPU_TOO(Saving);

TEST_P(Saving, WhatIsSavedLoadsAgainSmall) {
  std::vector<Stored> stored{{"scalar", DType::f64, {}, "12345678"},
                             {"empty", DType::f32, {0, 4}, ""},
                             random_tensor("large \\\"", DType::bf16, 400'001),
                             random_tensor("packed", DType::f6_e2m3, 12)};
  for (int i = 0; i < 300; ++i) stored.push_back(random_tensor("small" + std::to_string(i), DType::u8, random() % 70));
  troupe::Tensors tensors;
  for (const Stored& each : stored) {
    const std::size_t skew = random() % 16;
    const View<std::byte> view = buffer_with(std::string(skew, '#') + each.bytes).subview(skew, each.bytes.size());
    tensors[each.name] = {view, each.dtype, *troupe::Shape::of(each.shape)};
  }
  storage().save(folder / "saved", tensors, {.metadata = {{"format", "pt"}}});
  const Model model = storage().load(folder / "saved");
  expect_loaded(model, stored);
  EXPECT_EQ(model.contents().metadata, (troupe::Metadata{{"format", "pt"}}));

  storage().async_save(folder / "again", model.tensors(), {.metadata = {{"format", "pt"}}}, asio::use_future).get();
  EXPECT_TRUE(same_bytes(contents_of(folder / "again"), contents_of(folder / "saved")));
}

TEST_P(Saving, AfterAnErrorTheOldFileIsThereAndNothingElse) {
  const fs::path path = folder.write("saved", "the old one");
  const View<std::byte> gone = buffer_with("1234");
  runtime().free(gone);
  const Tensor good(runtime().allocate<float>(kMiB).bytes(), DType::f32, {kMiB});
  const auto saving = [&](const Tensor& second) {
    return [&, second] { storage().save(path, {{"a", good}, {"b", second}}); };
  };
  EXPECT_THAT(saving({gone, DType::u8, {4}}), FailsWith(Error::stale_view, "\"b\""));
  EXPECT_THAT(saving({good.view(), DType::f16, {2, 3}}), FailsWith(Error::invalid_argument, "\"b\" is F16 [2, 3]"));
  auto nowhere = storage().async_save(folder / "absent/saved", {{"a", good}}, asio::use_future).share();
  EXPECT_THAT([&] { nowhere.get(); }, FailsWith(Error::file_error, ""));

  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit small{kMiB, limit.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_THAT(saving(good), FailsWith(Error::file_error, "File too large"));
  setrlimit(RLIMIT_FSIZE, &limit);
  std::signal(SIGXFSZ, handler);

  EXPECT_EQ(contents_of(path), "the old one");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST_P(Saving, TheEndOfTheStorageEndsItsLoadsAndSavesAndKeepsWhatIsLoaded) {
  const std::vector<Stored> stored{random_tensor("w", DType::u8, 3 * kMiB)};
  const Model kept = storage().load(write_model(stored));
  std::vector<Model> loads;
  std::vector<std::shared_future<void>> saves;
  for (int i = 0; i < 8; ++i) {
    saves.push_back(storage().async_save(folder / "saved", kept.tensors(), asio::use_future).share());
    loads.push_back(storage().load(folder / "model.safetensors"));
  }
  end_storage();
  for (const Model& load : loads) EXPECT_TRUE(load.progress().finished);
  for (const auto& save : saves) EXPECT_EQ(save.wait_for(20s), std::future_status::ready);
  EXPECT_FALSE(fs::exists(folder / "saved.partial"));
  expect_loaded(kept, stored);
}

TEST_P(Saving, AfterARestoreTensorsAreThereFilesAreClosedAndTheActorServesAgain) {
  const std::vector<Stored> stored{random_tensor("w", DType::u8, 2 * kMiB)};
  const fs::path path = write_model(stored);
  std::string pattern(4 * kMiB, '\0');
  for (std::size_t i = 0; i < pattern.size(); ++i) pattern[i] = static_cast<char>(byte_at(i));
  const fs::path data = folder.write("data", pattern);
  const Tensor tensor = storage().load(path).at("w");
  const troupe::File old_file = storage().open(data);
  const auto readers = patrons().spawn<Patron>(20);
  for (std::size_t i = 0; i < readers.size(); ++i)
    runtime().tell(readers[i], Browse{old_file, pattern.size(), ~0U, 100, 1});
  const Model under_way = storage().load(path);
  runtime().checkpoint(folder / "checkpoint");
  end_runtime();
  end_storage();

  storage();
  patrons();
  runtime().restore(folder / "checkpoint");
  const troupe::File file = storage().open(data);
  EXPECT_TRUE(file.actor() == old_file.actor());
  runtime().wait_quiet();
  for (const Patron& reader : runtime().read(readers)) {
    EXPECT_EQ(reader.last_error, Error::file_closed);
    EXPECT_EQ(reader.wrong, 0U);
  }
  EXPECT_TRUE(same_bytes(bytes_in(tensor.view()), stored[0].bytes));
  const auto view = runtime().allocate<std::byte>(pattern.size());
  runtime().ask(file.actor(), troupe::ReadFile{file, 0, view});
  EXPECT_TRUE(same_bytes(bytes_in(view), pattern));
  expect_loaded(storage().load(path), stored);
}

}  // namespace
}  // namespace library
