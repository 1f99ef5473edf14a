// Reading and writing open files, through the cache in device memory.
#include <sys/resource.h>
#include <sys/stat.h>

#include <troupe/core/hub.hpp>

#include "actors/library.hpp"

namespace library {
namespace {

using troupe::File;
using troupe::FlushFile;
using troupe::OpenMode;
using troupe::ReadFile;
using troupe::WriteFile;

class Files : public Library {
 protected:
  static std::string pattern(std::size_t bytes) {
    std::string text(bytes, '\0');
    for (std::size_t i = 0; i < bytes; ++i) text[i] = static_cast<char>(byte_at(i));
    return text;
  }

  /// What a read gives. It also checks that the rest of the view is left alone.
  std::string read(File file, std::uint64_t offset, std::size_t bytes, std::size_t skew = 0) {
    const View<std::byte> whole = buffer_with(std::string(skew + bytes + 1, '#'));
    last = runtime().ask(file.actor(), ReadFile{file, offset, whole.subview(skew, bytes)});
    const std::string all = bytes_in(whole);
    runtime().free(whole);
    std::string got = all.substr(skew, last.bytes);
    EXPECT_TRUE(same_bytes(all, std::string(skew, '#') + got + std::string(bytes - last.bytes + 1, '#')));
    return got;
  }
  std::uint64_t errands() {
    runtime().wait_quiet();
    return troupe::detail::Access::hub(runtime())->host_actors.handled();
  }

  Transfer last{};
};
TROUPE_ON_WEBGPU_TOO(Files);

TEST_P(Files, AHitNeverTouchesTheHostNorDoesAKnownEndSmall) {
  const std::string bytes = pattern(900'001);
  const File file = storage().open(folder.write("data", bytes));
  EXPECT_TRUE(same_bytes(read(file, 0, kMiB), bytes));
  EXPECT_EQ(last.cached, 0U);

  const std::uint64_t before = errands();
  EXPECT_GT(before, 0U);
  for (const auto& [offset, size] : std::vector<std::pair<std::size_t, std::size_t>>{
           {0, kMiB}, {4096, 4096}, {16384, 16384}, {7, 1}, {16383, 2}, {899'990, 100}, {900'001, 5}, {5, 0}}) {
    EXPECT_TRUE(same_bytes(read(file, offset, size), bytes.substr(offset, size))) << offset;
    EXPECT_EQ(last.cached, last.bytes) << offset;
  }
  EXPECT_EQ(read(file, std::uint64_t{1} << 50, 16), "");
  EXPECT_EQ(errands(), before);
}

TEST_P(Files, TheCacheKeepsToItsLimitAndEvictsWhatWasUsedLongestAgo) {
  storage_options.cache_bytes = 64 * kKiB;
  const std::size_t before = memory_in_use();
  const File file = storage().open(folder.write("data", pattern(kMiB)));
  const auto hit = [&](std::uint64_t page) {
    return read(file, page * 16 * kKiB, 16).size() == 16 && last.cached == 16;
  };
  for (const std::uint64_t page : {0, 1, 2, 3}) EXPECT_FALSE(hit(page));
  EXPECT_TRUE(hit(0));
  EXPECT_FALSE(hit(4));
  for (const std::uint64_t page : {0, 2, 3, 4}) EXPECT_TRUE(hit(page));
  EXPECT_FALSE(hit(1));
  EXPECT_TRUE(same_bytes(read(file, 0, kMiB), pattern(kMiB)));
  EXPECT_LT(runtime().stats().memory_used, before + 256 * kKiB);
  end_storage();
  expect_memory_back_to(before);
}

TEST_P(Files, AnyReadsAndWritesThroughTwoOpeningsAgreeWithAStringSmall) {
  storage_options.cache_bytes = 256 * kKiB;
  const std::array files{storage().open(folder / "data", OpenMode::replace),
                         storage().open(folder / "data", OpenMode::update)};
  std::string model;
  for (int step = 0; step < 300 && !HasFailure(); ++step) {
    SCOPED_TRACE(step);
    const File file = files[random() % 2];
    const std::size_t unit = random() % 2 != 0 ? 16 : 1;
    const std::size_t offset = random() % (std::min(model.size(), kMiB >> step / 100 * 2) + 40'000) / unit * unit;
    const std::size_t bytes = random() % (std::size_t{2} << random() % 20) / unit * unit;
    if (random() % 3 != 0) {
      EXPECT_TRUE(same_bytes(read(file, offset, bytes, random() % 3 * unit),
                             model.substr(std::min(offset, model.size()), bytes)));
    } else {
      const std::string data = random_bytes(bytes, random);
      runtime().tell(file.actor(), WriteFile{file, offset, buffer_with("#" + data).subview(1, bytes)});
      if (bytes != 0) model.resize(std::max(model.size(), offset + bytes));
      if (bytes != 0) model.replace(offset, bytes, data);
    }
  }
  runtime().ask(files[0].actor(), FlushFile{files[0]});
  EXPECT_TRUE(same_bytes(contents_of(folder / "data"), model));
}

TEST_P(Files, AReadThatAWriteOvertakesLeavesNothingStaleInTheCache) {
  const File file = storage().open(folder / "data", OpenMode::replace);
  const auto scrap = runtime().allocate<std::byte>(600'000);
  for (int round = 0; round < 40; ++round) {
    const std::string bytes(600'000, static_cast<char>('0' + round));
    const View<std::byte> newer = buffer_with(bytes);
    runtime().tell(file.actor(), ReadFile{file, 0, scrap});
    std::this_thread::sleep_for(10us * round);
    runtime().ask(file.actor(), WriteFile{file, 0, newer});
    runtime().wait_quiet();
    ASSERT_TRUE(same_bytes(read(file, 0, bytes.size()), bytes)) << round;
    runtime().ask(file.actor(), WriteFile{file, 0, newer});
    runtime().free(newer);
  }
}

TEST_P(Files, ManyActorsReadAtOnceSmall) {
  const File file = storage().open(folder.write("data", pattern(2 * kMiB)));
  const auto readers = patrons().spawn<Patron>(on_gpu() ? 300 : 60);
  for (std::uint32_t i = 0; i < readers.size(); ++i) {
    runtime().tell(readers[i], Browse{file, 2 * kMiB, 10, i % 3 == 0 ? 4096U : 1 + i * 71, i % 3 == 0 ? 4096U : 1});
  }
  runtime().wait_quiet();
  std::uint32_t hits = 0;
  for (const Patron& reader : runtime().read(readers)) {
    EXPECT_EQ(reader.right, 10U) << reader.wrong << " wrong; " << make_error_code(reader.last_error).message();
    hits += reader.hits;
  }
  EXPECT_GT(hits, readers.size());
}

TEST_P(Files, ManyActorsWriteAndReadBackAtOnceSmall) {
  const File file = storage().open(folder / "data", OpenMode::replace);
  const auto writers = patrons().spawn<Patron>(100);
  for (std::size_t i = 0; i < writers.size(); ++i) runtime().tell(writers[i], Annotate{file, 1001});
  runtime().wait_quiet();
  for (const Patron& writer : runtime().read(writers)) EXPECT_EQ(writer.right, 1U);
  EXPECT_TRUE(same_bytes(contents_of(folder / "data"), pattern(100 * 1001)));
}

TEST_P(Files, WhatGoesWrongComesBackAsAReply) {
  const File file = storage().open(folder.write("data", "bytes"));
  const View<std::byte> view = runtime().allocate<std::byte>(16);
  const auto asking = [&](const auto& message) { return [&, message] { runtime().ask(file.actor(), message); }; };
  EXPECT_THAT(asking(WriteFile{file, 0, view}), FailsWith(Error::read_only, ""));
  EXPECT_THAT(asking(ReadFile{file, ~std::uint64_t{0}, view}), FailsWith(Error::out_of_range, ""));
  EXPECT_THAT(asking(ReadFile{file, 0, view.subview(9, 9)}), FailsWith(Error::out_of_range, ""));
  EXPECT_THAT(asking(ReadFile{{}, 0, view}), FailsWith(Error::file_closed, ""));

  const File full = storage().open("/dev/full", OpenMode::update);
  EXPECT_THAT(asking(WriteFile{full, 0, view}), FailsWith(Error::disk_full, ""));
  const File unmapped = storage().open("/proc/self/mem");
  EXPECT_THAT(asking(ReadFile{unmapped, 0, view}), FailsWith(Error::file_error, ""));

  runtime().tell(full.actor(), WriteFile{full, 0, view});
  EXPECT_THAT(asking(FlushFile{full}), FailsWith(Error::disk_full, ""));
  EXPECT_NO_THROW(asking(FlushFile{full})());
  runtime().tell(full.actor(), WriteFile{full, 0, view});
  EXPECT_THAT([&] { storage().close(full); }, FailsWith(Error::disk_full, "/dev/full"));

  const File cached = storage().open(folder.write("more", pattern(64)));
  read(cached, 0, 64);
  runtime().free(view);
  EXPECT_THAT(asking(ReadFile{cached, 0, view}), FailsWith(Error::stale_view, ""));
  EXPECT_THAT(asking(ReadFile{file, 0, view}), FailsWith(Error::stale_view, ""));
  EXPECT_EQ(read(file, 1, 9), "ytes");
}

TEST_P(Files, OpeningNamesWhatIsWrong) {
  const auto opening = [&](const fs::path& path) { return [&, path] { return storage().open(path); }; };
  EXPECT_THAT(opening(folder / "absent"), FailsWith(Error::file_error, "absent: No such file"));
  EXPECT_THAT(opening(folder.path()), FailsWith(Error::file_error, "Is a directory"));
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  EXPECT_THAT(opening(folder / "pipe"), FailsWith(Error::file_error, "a pipe"));
  troupe::Storage greedy(runtime(), {.staging_bytes = kMiB, .cache_bytes = 1024 * kMiB});
  EXPECT_THAT([&] { return greedy.open(folder.write("data", "")); }, FailsWith(Error::out_of_memory, "cache_bytes"));
}

TEST_P(Files, AtMost1024AreOpen) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  if (limit.rlim_max < 2048 || setrlimit(RLIMIT_NOFILE, &limit) != 0)
    GTEST_SKIP() << "the process may not open that many";
  const fs::path path = folder.write("data", "bytes");
  File file;
  for (int i = 0; i < 1024; ++i) file = storage().open(path);
  EXPECT_THAT([&] { return storage().open(path, OpenMode::replace); }, FailsWith(Error::limit_reached, "1024"));
  storage().close(file);
  EXPECT_EQ(read(storage().open(path), 0, 9), "bytes");
}

TEST_P(Files, AClosedFileStaysClosedAndOpeningAgainSeesOutsideChangesSmall) {
  const fs::path path = folder.write("data", "the first version");
  const File first = storage().open(path);
  EXPECT_EQ(read(first, 0, 16), "the first versio");
  storage().close(first);
  folder.write("data", "a second, longer version");
  const File second = storage().open(path);
  EXPECT_EQ(read(second, 0, 99), "a second, longer version");
  EXPECT_THAT([&] { read(first, 0, 16); }, FailsWith(Error::file_closed, ""));
  EXPECT_THAT([&] { storage().close(first); }, FailsWith(Error::file_closed, ""));
}

TEST_P(Files, Promise5AFloodOfWritesPushesBackOnTheHostAndAllLand) {
  options.memory_limit = 3 * kMiB;
  storage_options.cache_bytes = 64 * kKiB;
  constexpr std::size_t kWrites = 30'000;
  const File file = storage().open(folder / "data", OpenMode::replace);
  const View<std::byte> view = buffer_with(pattern(kWrites));
  const std::size_t before = memory_in_use();
  for (std::size_t i = 0; i < kWrites; ++i) runtime().tell(file.actor(), WriteFile{file, i, view.subview(i, 1)});
  runtime().ask(file.actor(), FlushFile{file}, 100s);
  EXPECT_TRUE(same_bytes(contents_of(folder / "data"), pattern(kWrites)));
  expect_memory_back_to(before);
}

TEST_P(Files, Promise6FilesAreServedThoughBuffersFillTheCeiling) {
  options.memory_limit = 4 * kMiB;
  const std::array files{storage().open(folder / "a", OpenMode::replace),
                         storage().open(folder / "b", OpenMode::replace)};
  const std::array views{buffer_with(std::string(4096, 'a')), buffer_with(std::string(4096, 'b'))};
  for (const std::size_t size : {64 * kKiB, 4000UL, 900UL, 1UL}) {
    while (runtime().try_allocate<std::byte>(size)) {
    }
  }
  for (std::size_t i = 0; i < 200; ++i) {
    runtime().tell(files[0].actor(), WriteFile{files[i % 2], i / 2 * 4096, views[i % 2]});
  }
  for (const File file : files) runtime().ask(file.actor(), FlushFile{file});
  EXPECT_TRUE(same_bytes(contents_of(folder / "a"), std::string(100 * 4096, 'a')));
  EXPECT_TRUE(same_bytes(contents_of(folder / "b"), std::string(100 * 4096, 'b')));
  runtime().ask(files[0].actor(), ReadFile{files[0], 0, views[1]});
  EXPECT_TRUE(same_bytes(bytes_in(views[1]), std::string(4096, 'a')));
}

TEST_P(Files, ACloseThatTimesOutCanBeRepeatedAndTheDestructorOutwaitsABacklog) {
  options.timeout = 500ms;
  const std::string bytes = pattern(kMiB);
  const View<std::byte> view = buffer_with(bytes);
  const auto write_bytes = [&](File file, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) runtime().tell(file.actor(), WriteFile{file, i, view.subview(i, 1)});
  };
  const File full = storage().open("/dev/full", OpenMode::update);
  const auto began = std::chrono::steady_clock::now();
  write_bytes(full, 1000);
  runtime().wait_quiet(100s);
  const auto for_two_timeouts = std::min<std::size_t>(1000s / (std::chrono::steady_clock::now() - began), 100'000);

  write_bytes(full, for_two_timeouts);
  const auto closing = [&]() -> ErrorCode {
    try {
      storage().close(full);
      return {};
    } catch (const troupe::Exception& error) {
      runtime().wait_quiet(100s);
      return error.code();
    }
  };
  const ErrorCode first = closing();
  EXPECT_EQ(first == Error::timed_out ? closing() : first, Error::disk_full);

  write_bytes(storage().open(folder / "data", OpenMode::replace), for_two_timeouts);
  end_storage();
  EXPECT_TRUE(same_bytes(contents_of(folder / "data"), bytes.substr(0, for_two_timeouts)));
}

TEST_P(Files, WritesThatWereToldLandBeforeACloseTheEndOfTheStorageOrAShutdown) {
  const std::string bytes = pattern(2 * kMiB);
  const View<std::byte> view = buffer_with(bytes);
  const auto check = [&](const char* name, auto end) {
    const File file = storage().open(folder / name, OpenMode::replace);
    for (std::size_t at = 0; at < bytes.size(); at += 64 * kKiB) {
      runtime().tell(file.actor(), WriteFile{file, at, view.subview(at, 64 * kKiB)});
    }
    end(file);
    EXPECT_TRUE(same_bytes(contents_of(folder / name), bytes)) << name;
  };
  check("closed", [&](File file) { storage().close(file); });
  check("destroyed", [&](File) { end_storage(); });
  check("shut down", [&](File) { EXPECT_FALSE(runtime().shutdown()); });
}

}  // namespace
}  // namespace library
