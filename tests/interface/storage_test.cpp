// <troupe/storage.hpp>: models and open files.
#include <troupe/storage.hpp>

#include "program.hpp"

namespace user {
namespace {

class StorageInterface : public Program {
 protected:
  troupe::Tensors two_tensors() {
    const troupe::View<float> weights = runtime().allocate<float>(2);
    runtime().write(weights, Floats{1, 2});
    return {{"w", {weights.bytes(), DType::f32, {1, 2}}}, {"n", {buffer_of({7}).bytes(), DType::i64, {1}}}};
  }

  troupe::StorageOptions options{.processors = 1, .threads = 2, .staging_bytes = kMiB, .cache_bytes = kMiB};
  std::filesystem::path path = folder / "model.safetensors";
};
TROUPE_ON_EACH_BACKEND(StorageInterface);

TEST_P(StorageInterface, SavingAndLoading) {
  troupe::Storage storage{runtime(), options};
  storage.save(path, two_tensors());
  const troupe::Metadata metadata{{"format", "pt"}};
  storage.save(path, storage.load(path).tensors(), troupe::SaveOptions{.metadata = metadata});
  const troupe::ModelContents contents = troupe::inspect_model(folder.path());
  EXPECT_TRUE(contents.metadata == metadata && contents.tensors.size() == 2);

  const troupe::View<std::uint16_t> halves = runtime().allocate<std::uint16_t>(2);
  const troupe::Model model = storage.load(
      path,
      troupe::LoadOptions{
          .cast = DType::bf16, .only = {"w"}, .into = {{"w", halves.bytes()}}, .via = troupe::DiskPath::page_cache});
  const troupe::LoadReport report = model.wait();
  EXPECT_TRUE(report.time > 0s && report.bytes.at(troupe::DiskPath::page_cache) == 8 && report.refused.empty());
  EXPECT_TRUE(runtime().read(halves) == (std::vector<std::uint16_t>{0x3F80, 0x4000}));
  EXPECT_TRUE(model.at("w").dtype() == DType::bf16 && model.at("w", 60s).shape() == troupe::Shape(1, 2));
  EXPECT_TRUE(model.wait(60s).time == report.time && model.tensors(60s).size() == 1);
  const troupe::TensorInfo info = model.contents().tensors.at(0);
  EXPECT_TRUE(info.name == "w" && info.dtype == DType::bf16 && info.shape.at(1) == 2 && info.bytes == 4);
  EXPECT_TRUE(model.contents(60s).metadata == metadata);
  const troupe::LoadProgress progress = model.progress();
  EXPECT_TRUE(progress.tensors_arrived == 1 && progress.tensors == 1 && progress.bytes_arrived == 8 &&
              progress.bytes == 8 && progress.finished);
  model.cancel();
  model.unload();
  EXPECT_NE(error_of([&] { model.wait(); }), Error::none);

  EXPECT_STREQ(name_of(troupe::DiskPath::page_cache), "page_cache");
  EXPECT_STREQ(name_of(troupe::DiskPath::direct), "direct");
  EXPECT_STREQ(name_of(troupe::DiskPath::gpudirect), "gpudirect");
}

boost::asio::awaitable<void> save_and_load(troupe::Storage& storage, std::filesystem::path path,
                                           troupe::Tensors tensors) {
  const troupe::SaveOptions options;
  const std::string name = "n";
  co_await storage.async_save(path, tensors);
  co_await storage.async_save(path, tensors, options);
  const troupe::Model model = storage.load(path);
  const troupe::Tensor first = co_await model.async_at(name);
  const troupe::Tensor again = co_await model.async_at(name, 60s);
  const troupe::LoadReport report = co_await model.async_wait();
  const troupe::LoadReport same = co_await model.async_wait(60s);
  EXPECT_TRUE(first.dtype() == DType::i64 && again.dtype() == DType::i64 && !report.bytes.empty() &&
              report.bytes == same.bytes);
}

TEST_P(StorageInterface, WithAsio) {
  troupe::Storage storage{runtime()};
  const troupe::Tensors tensors = two_tensors();
  complete(io, save_and_load(storage, path, tensors));

  const auto successes = std::make_shared<std::atomic<int>>(0);
  const auto saved = [successes](ErrorCode error) { *successes += error == Error::none ? 1 : 0; };
  const auto arrived = [saved](ErrorCode error, const troupe::Tensor& /*tensor*/) { saved(error); };
  const auto loaded = [saved](ErrorCode error, const troupe::LoadReport& /*report*/) { saved(error); };
  storage.async_save(folder / "a", tensors, saved);
  storage.async_save(folder / "b", tensors, {.metadata = {{"format", "pt"}}}, saved);
  const troupe::Model model = storage.load(path);
  model.async_at("w", arrived);
  model.async_at("w", 60s, arrived);
  model.async_wait(loaded);
  model.async_wait(60s, loaded);
  EXPECT_TRUE(eventually([&] { return *successes == 6; }));
}

TEST_P(StorageInterface, Files) {
  troupe::Storage storage{runtime(), options};
  const troupe::File file = storage.open(path, troupe::OpenMode::replace);
  const troupe::Ref<troupe::StorageActor> actor = file.actor();
  const troupe::View<Number> view = buffer_of({1, 2});
  EXPECT_EQ(runtime().ask(actor, troupe::WriteFile{.file = file, .offset = 8, .from = view.bytes()}).bytes, 16U);
  runtime().ask(actor, troupe::FlushFile{.file = file});
  const troupe::Transfer read = runtime().ask(actor, troupe::ReadFile{.file = file, .offset = 0, .into = view.bytes()});
  EXPECT_TRUE(file && read.bytes == 16 && read.cached <= read.bytes);
  EXPECT_EQ(runtime().read(view), (Numbers{0, 1}));
  storage.close(file);
  EXPECT_EQ(error_of([&] { runtime().ask(actor, troupe::FlushFile{file}); }), Error::file_closed);
  for (const troupe::File& again :
       {storage.open(path), storage.open(path, troupe::OpenMode::read), storage.open(path, troupe::OpenMode::update)}) {
    EXPECT_EQ(outcome_of(Copy{again, view.bytes()}), 16);
  }
}

}  // namespace
}  // namespace user
