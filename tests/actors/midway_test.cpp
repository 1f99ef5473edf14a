// What happens while a load is under way. A stand-in for GPUDirect Storage holds it there.
#include <fcntl.h>

#include <utility>

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/bind_executor.hpp>
#include <boost/asio/cancellation_signal.hpp>
#include <troupe/actors/storage/loader.hpp>
#include <troupe/actors/storage/system_calls.hpp>

#include "actors/library.hpp"

namespace library {
namespace {

namespace inner = troupe::detail::storage;

/// Reads wait while they start beyond `limit`, and fail from `breaks_at` on.
struct Sluice {
  std::atomic<std::uint64_t> limit{kMiB};
  std::atomic<std::uint64_t> breaks_at{~std::uint64_t{0}};
  troupe::detail::Backend* backend = nullptr;
};

class SluicedReader final : public inner::DeviceReader {
 public:
  SluicedReader(int direct, Sluice& sluice)
      : file_(open(("/proc/self/fd/" + std::to_string(direct)).c_str(), O_RDONLY | O_CLOEXEC)), sluice_(sluice) {}

  std::uint64_t read(std::uint64_t offset, std::uint64_t bytes, std::byte* /*arena*/, std::uint64_t at) override {
    EXPECT_EQ((offset | bytes | at) % 4096, 0U);
    EXPECT_TRUE(eventually([&] { return offset < sluice_.limit; }));
    if (offset >= sluice_.breaks_at) troupe::detail::fail(Error::file_error, "the cable is out");
    std::vector<std::byte> data(bytes);
    data.resize(inner::read_at(file_.get(), offset, data, bytes).bytes);
    sluice_.backend->upload(at, data);
    return data.size();
  }

 private:
  troupe::detail::Descriptor file_;
  Sluice& sluice_;
};

class Midway : public Library {
 protected:
  void SetUp() override {
    Library::SetUp();
    if (IsSkipped() || HasFailure()) return;
    path = write_model(tensors);
    if (!troupe::detail::Descriptor(open(path.c_str(), O_RDONLY | O_DIRECT | O_CLOEXEC))) {
      GTEST_SKIP() << "the temporary folder has no O_DIRECT";
    }
    sluice.backend = &troupe::detail::Access::hub(runtime())->arena.backend();
    inner::device_readers_for_tests = [&](int file, bool) { return std::make_unique<SluicedReader>(file, sluice); };
    before = memory_in_use();
    inner::device_readers_for_tests = nullptr;
  }
  void TearDown() override {
    release();
    end_storage();
  }

  /// Returns when the first tensor has arrived, and the second has not.
  Model start() {
    Model model = storage().load(path, {.via = DiskPath::gpudirect});
    EXPECT_TRUE(same_bytes(bytes_in(model.at("early").view()), tensors[0].bytes));
    return model;
  }
  void release() { sluice.limit = ~std::uint64_t{0}; }

  const std::vector<Stored> tensors{random_tensor("early", DType::u8, 300'001),
                                    random_tensor("late", DType::u8, 4 * kMiB)};
  fs::path path;
  Sluice sluice;
  std::size_t before = 0;
};
TROUPE_ON_WEBGPU_TOO(Midway);

TEST_P(Midway, ATensorIsUsableAsSoonAsItHasArrivedAndProgressShowsItSmall) {
  const Model model = start();
  const troupe::LoadProgress progress = model.progress();
  EXPECT_EQ(progress.tensors_arrived, 1U);
  EXPECT_EQ(progress.tensors, 2U);
  EXPECT_THAT(progress.bytes_arrived, testing::AllOf(testing::Ge(300'001U), testing::Lt(2 * kMiB)));
  EXPECT_EQ(progress.bytes, 4 * kMiB + 300'001);
  EXPECT_FALSE(progress.finished);
  EXPECT_THAT([&] { return model.at("late", 5ms); }, FailsWith(Error::timed_out, ""));

  release();
  expect_loaded(model, tensors);
  EXPECT_EQ(model.wait().bytes, (std::map<DiskPath, std::uint64_t>{{DiskPath::gpudirect, progress.bytes}}));
  EXPECT_EQ(model.progress().bytes_arrived, progress.bytes);
  model.unload();
  expect_memory_back_to(before);
}

TEST_P(Midway, AsynchronousWaitsCompleteOnTheCallersExecutorAndCanBeCancelled) {
  const Model model = start();
  std::vector<std::string> events;
  const auto note = [&](const std::string& what) {
    return asio::bind_executor(io, [&events, what]<class R>(ErrorCode code, const R& result) {
      std::uint64_t bytes = 0;
      if constexpr (std::is_same_v<R, Tensor>) {
        bytes = result.view().size();
      } else {
        for (const auto& [via, served] : result.bytes) bytes += served;
      }
      events.push_back(what + " " + (code ? code.message().substr(0, 7) : std::to_string(bytes)));
    });
  };
  asio::cancellation_signal impatience;
  model.async_at("late", note("late"));
  model.async_wait(note("all"));
  model.async_wait(asio::bind_cancellation_slot(impatience.slot(), note("impatient")));
  model.async_at("early", note("early"));
  model.async_at("absent", note("absent"));
  impatience.emit(asio::cancellation_type::terminal);
  io.poll();
  EXPECT_THAT(events, testing::ElementsAre("early 300001", "absent nothing", "impatient the ope"));
  events.clear();
  release();
  io.run();
  EXPECT_THAT(events, testing::ElementsAre("late 4194304", "all " + std::to_string(model.progress().bytes)));
}

TEST_P(Midway, AsynchronousWaitsTimeOutAndTheLoadGoesOn) {
  const Model model = start();
  const std::chrono::milliseconds soon(20);
  // Shared and kept, since ThreadSanitizer cannot see the count by which another thread would free the exception.
  const auto one = model.async_at("late", soon, asio::use_future).share();
  EXPECT_THAT([&] { one.get(); }, FailsWith(Error::timed_out, ""));
  const auto all = model.async_wait(soon, asio::use_future).share();
  EXPECT_THAT([&] { all.get(); }, FailsWith(Error::timed_out, ""));
  release();
  EXPECT_GT(model.async_wait(std::chrono::minutes(1), asio::use_future).get().time, 2 * soon);
}

TEST_P(Midway, CancellingGivesEverythingBackSmall) {
  std::vector<Model> models{start()};
  std::generate_n(std::back_inserter(models), 5, [&] { return storage().load(path, {.via = DiskPath::gpudirect}); });
  models.back().unload();  // It has not had its turn, so this returns while the others are held.
  models.pop_back();
  for (const Model& model : models) model.cancel();
  release();
  for (const Model& model : models) EXPECT_THAT([&] { model.wait(); }, FailsWith(Error::cancelled, ""));
  expect_memory_back_to(before);
  expect_loaded(storage().load(path), tensors);
}

TEST_P(Midway, APathThatBreaksGivesWayToTheNextWithItsReason) {
  sluice.breaks_at = 2 * kMiB;
  release();
  const Model model = start();
  expect_loaded(model, tensors);
  troupe::LoadReport report = model.wait();
  EXPECT_EQ(report.refused[DiskPath::gpudirect], "the cable is out");
  EXPECT_GT(report.bytes[DiskPath::gpudirect], kMiB);
  EXPECT_GT(report.bytes[DiskPath::direct], kMiB);
}

TEST_P(Midway, AFileThatShrinksIsAnErrorOnEveryPathAndEverythingIsGivenBack) {
  for (const std::uint64_t breaks_at : {~std::uint64_t{0}, std::uint64_t{kMiB}}) {
    write_model(tensors);
    sluice.limit = kMiB;
    sluice.breaks_at = breaks_at;
    const Model model = start();
    fs::resize_file(path, 3 * kMiB + 1);
    release();
    EXPECT_THAT([&] { model.wait(); }, FailsWith(Error::file_error, "model.safetensors\" shrank"));
    expect_memory_back_to(before);
  }
}

TEST_P(Midway, AFileThatIsWrittenToIsAnErrorAndOneThatIsReplacedIsNot) {
  fs::last_write_time(path, fs::file_time_type::clock::now() - 1h);
  const Model torn = start();
  std::fstream(path, std::ios::in | std::ios::out).seekp(-1, std::ios::end).put(tensors[1].bytes.back());
  release();
  EXPECT_THAT([&] { torn.wait(); }, FailsWith(Error::file_error, "written to during the load"));

  sluice.limit = kMiB;
  const Model whole = start();
  fs::rename(folder.write("newer", "something else"), path);
  release();
  expect_loaded(whole, tensors);
}

TEST_P(Midway, TheEndOfTheRuntimeCompletesEveryWait) {
  const Model model = start();
  auto waiting = model.async_wait(asio::use_future).share();
  end_runtime();
  EXPECT_THAT([&] { waiting.get(); }, FailsWith(Error::shut_down, ""));
  release();
  EXPECT_THAT([&] { model.wait(); }, FailsWith(Error::shut_down, ""));
  EXPECT_THAT([&] { return storage().load(path); }, FailsWith(Error::shut_down, ""));
  end_storage();
  model.unload();
}

}  // namespace
}  // namespace library
