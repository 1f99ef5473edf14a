// The arithmetic of histograms and snapshots.
#include <gmock/gmock.h>

#include <troupe/actors/profiler/snapshot.hpp>
#include <troupe/core/error.hpp>

namespace arithmetic {
namespace {

using troupe::Duration;

TEST(Histograms, AQuantileLiesInItsBucket) {
  troupe::Histogram histogram;
  EXPECT_EQ(histogram.quantile(0.5), Duration(0));
  EXPECT_EQ(histogram.mean(), Duration(0));
  histogram.buckets[4] = 90;
  histogram.buckets[11] = 10;
  histogram.sum = Duration(20'000);
  EXPECT_EQ(histogram.mean(), Duration(200));
  EXPECT_EQ(histogram.quantile(0), Duration(8));
  EXPECT_EQ(histogram.quantile(0.45), Duration(12));
  EXPECT_EQ(histogram.quantile(0.95), Duration(1536));
  EXPECT_EQ(histogram.quantile(1), Duration(2048));
  EXPECT_THROW((void)histogram.quantile(99), troupe::Exception);
}

TEST(Snapshots, ADifferenceKeepsWhatIsNewAndTheLevels) {
  troupe::Snapshot earlier;
  earlier.ended = Duration(10);
  earlier.dead_letters_by_reason[troupe::Error::no_such_actor] = 2;
  troupe::PoolFigures& pool = earlier.pools.emplace_back();
  pool.leases = 3;
  pool.backlog_bytes = 64;
  pool.types.emplace_back().messages.emplace_back().handled = 5;
  troupe::Snapshot later = earlier;
  later.ended = Duration(30);
  later.pools[0].types[0].messages[0].handled = 12;
  later.pools.push_back(pool);
  later.pools[1].number = 1;

  const troupe::Snapshot between = later - earlier;
  EXPECT_EQ(between.ended - between.began, Duration(20));
  EXPECT_EQ(between.pools[0].leases, 0);
  EXPECT_EQ(between.pools[0].backlog_bytes, 64);
  EXPECT_EQ(between.pools[0].types[0].messages[0].handled, 7);
  EXPECT_EQ(between.pools[1].types[0].messages[0].handled, 5);
  EXPECT_THAT(between.dead_letters_by_reason, testing::IsEmpty());
  EXPECT_THROW(earlier - later, troupe::Exception);
}

}  // namespace
}  // namespace arithmetic
