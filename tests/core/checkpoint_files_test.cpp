// A checkpoint as a file: damaged, foreign, cut short by a kill or a full disk, or made by another program.
#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <troupe/core/checkpoint/upgrading.hpp>

#include "core/child.hpp"
#include "core/saving.hpp"

namespace cast {
namespace {

std::string bytes_of(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

class CheckpointFiles : public Saving {
 protected:
  auto restoring(const std::string& bytes) {
    std::ofstream(path, std::ios::binary) << bytes;
    return [this] { runtime().restore(path); };
  }

  /// Restores in a new runtime, checks that each account holds the number that was saved with it, and returns that.
  u64 number_in_file() {
    troupe::Runtime restored(device(), options);
    restored.start<accounts::First>();
    const u64 number = std::stoull(restored.restore(path));
    const auto range = restored.find<Range<OldAccount>>("range");
    EXPECT_EQ(balances_and_visits(restored, range).first, number * range.size());
    return number;
  }

  /// Saves again and again, each time with every balance one higher.
  void save_up_to(u64 last, const std::function<void(u64)>& after = [](u64) {}) {
    const auto range = start_pool<accounts::First>().spawn<OldAccount>(5000);
    runtime().name("range", range);
    for (u64 number = 1; number <= last; after(number++)) {
      for (u32 i = 0; i < range.size(); ++i) runtime().tell(range[i], accounts::Deposit{1});
      runtime().checkpoint(path, std::to_string(number));
    }
  }
};
TROUPE_ON_EACH_BACKEND(CheckpointFiles);

TEST_P(CheckpointFiles, DamageAnywhereIsRefusedAndLeavesTheRuntimeFreshSmall) {
  runtime().start<accounts::First>();
  const std::string good = bytes_of(version_1_file());
  for (u64 i = 0; i < 150; ++i) {
    std::string bad = good;
    bad[i < 40 ? i : mix(i) % good.size()] ^= static_cast<char>(1 << i % 8);
    EXPECT_THAT(restoring(bad), ::FailsWith(Error::bad_checkpoint, path.string())) << i;
    EXPECT_THAT(restoring(good.substr(0, i < 50 ? i : mix(i) % good.size())), FailsWith(Error::bad_checkpoint)) << i;
  }
  EXPECT_THAT(restoring(""), ::FailsWith(Error::bad_checkpoint, "is empty"));
  EXPECT_THAT(restoring("from to weight\n"), ::FailsWith(Error::bad_checkpoint, "is not a troupe checkpoint"));
  EXPECT_THAT(restoring(good + '\n'), ::FailsWith(Error::bad_checkpoint, "should have"));
  // The header of a file from a later troupe, with its right checksum.
  const std::string later =
      good.substr(0, 8) + '\2' + std::string(23, '\0') + std::string("\x28\x4A\x81\xE0", 4) + std::string(8, '\0');
  EXPECT_THAT(restoring(later), ::FailsWith(Error::bad_checkpoint, "format version 2"));
  EXPECT_NO_THROW(restoring(good)());
}

TEST_P(CheckpointFiles, PathsThatCannotBeUsedAreNamedAndLinksAreFollowedSmall) {
  for (const fs::path& wrong : {folder / "missing" / "state", folder}) {
    EXPECT_THAT([&] { runtime().restore(wrong); }, ::FailsWith(Error::file_error, wrong.string()));
    EXPECT_THAT([&] { runtime().checkpoint(wrong); }, ::FailsWith(Error::file_error, folder.filename().string()));
  }
  EXPECT_THAT([&] { runtime().checkpoint(""); }, FailsWith(Error::file_error));
  const fs::path real = folder / "état \"1\"";
  runtime().checkpoint(real, "first");
  fs::create_symlink(real, path);
  runtime().checkpoint(path, "second");
  EXPECT_TRUE(fs::is_symlink(path));
  EXPECT_EQ(troupe::Runtime(device(), options).restore(real), "second");
}

TEST_P(CheckpointFiles, AfterAKillAtAnyMomentTheLastGoodOneOpens) {
  for (u64 round = 0; round < (on_gpu() ? 3 : 12); ++round) {
    const auto save_until_killed = [&] {
      std::jthread killer;
      save_up_to(~u64{0} - 1, [&](u64 number) {
        if (number != 2) return;
        killer = std::jthread([&] {
          std::this_thread::sleep_for(1us * (mix(round) % 20'000));
          std::raise(SIGKILL);
        });
      });
    };
    expect_of_child(save_until_killed, testing::KilledBySignal(SIGKILL));
    EXPECT_GE(number_in_file(), 2);
  }
  EXPECT_LE(std::distance(fs::directory_iterator(folder), {}), 2) << "partial files pile up";
}

TEST_P(CheckpointFiles, AfterAFullDiskTheLastGoodOneOpens) {
  expect_of_child([&] {
    std::signal(SIGXFSZ, SIG_IGN);
    const auto fill_disk = [&](u64 number) {
      const rlimit half{fs::file_size(path) / 2, RLIM_INFINITY};
      if (number == 2) setrlimit(RLIMIT_FSIZE, &half);
    };
    EXPECT_THAT([&] { save_up_to(3, fill_disk); }, ::FailsWith(Error::file_error, "writing"));
    EXPECT_EQ(balances_and_visits(runtime(), runtime().find<Range<OldAccount>>("range")).first, 3 * 5000);
  });
  EXPECT_EQ(number_in_file(), 2);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

TEST_P(CheckpointFiles, WritersOfOnePathTakeTurns) {
  in_parallel(3, [&](u32 writer) {
    troupe::Runtime own(device(), options);
    const auto range = own.start<accounts::First>().spawn<OldAccount>(1000, u64{writer});
    own.name("range", range);
    for (int i = 0; i < 10; ++i) own.checkpoint(path, std::to_string(writer));
  });
  EXPECT_LT(number_in_file(), 3);
}

template <class Member, class Message>
struct Variant {
  using Accepts = troupe::Messages<Get, Message>;
  static constexpr troupe::Schema kSchema{"variant"};
  struct {
    Member member;
    bool flags[2];
  } nested;
  Ref<Counter> ref;
  void on(Get /*get*/) {}
  void on(Message /*message*/) {}
};

TEST(StoredTypes, AChangedLayoutOrMessageIsRefusedByName) {
  using namespace troupe::detail;
  const auto comparing = [](auto changed) {
    return [] {
      const std::array stored{SavedPool{"P", describe_pool(troupe::Pool<Variant<std::int64_t, Add>>{})}};
      plan_upgrades(stored, std::array{SavedPool{"P", describe_pool(troupe::Pool<decltype(changed)>{})}}, {});
    };
  };
  EXPECT_NO_THROW(comparing(Variant<std::int64_t, Fold>{})());
  EXPECT_THAT(comparing(Variant<double, Add>{}),
              ::FailsWith(Error::bad_checkpoint, "'variant' had the layout 24{16{i8 u1 u1} 8} and now has 24{16{f8"));
  EXPECT_THAT(comparing(Variant<std::int64_t, Fail>{}),
              ::FailsWith(Error::bad_checkpoint, "message 2 of the actor type 'variant'"));
}

}  // namespace
}  // namespace cast
