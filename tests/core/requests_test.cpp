// Asks between actors, and requests that are kept, passed on and answered later: in a pool, in another, on the host.
#include "core/stage.hpp"

namespace cast {
namespace {

class Requests : public Stage {
 protected:
  /// Calls `use` with a new asker in the pool, and then with one on the host.
  template <class Use>
  void for_each_asker(Use use) {
    use(troupe::Recipient<Quiz, Score>(pool().spawn_one<Asker>()));
    use(troupe::Recipient<Quiz, Score>(spawn_on_host<HostAsker>()));
  }

  /// Has the host and both kinds of asker put five questions each to both kinds of desk, and `settle` those.
  template <class Settle>
  void expect_right_answers(Settle settle) {
    const auto at = [&](auto desk) {
      std::vector<std::future<u64>> replies(5);
      for (u64 i = 0; i < 5; ++i) replies[i] = runtime().async_ask(desk, Question{i}, asio::use_future);
      std::vector<std::future<Score>> scores;
      for_each_asker(
          [&](auto asker) { scores.push_back(runtime().async_ask(asker, Quiz{desk, 5}, asio::use_future)); });
      runtime().wait_quiet();
      ASSERT_EQ(runtime().ask(desk, Get{}), 15);
      settle(desk);
      for (u64 i = 0; i < 5; ++i) EXPECT_EQ(replies[i].get(), mix(i));
      for (auto& score : scores) EXPECT_EQ(score.get(), Score{.right = 5});
    };
    at(pool().spawn_one<Desk>());
    at(spawn_on_host<HostDesk>());
  }
};
TROUPE_ON_EACH_BACKEND(Requests);

TEST_P(Requests, TagsTellManyRepliesApartSmall) {
  const std::array oracles{pool().spawn_one<Oracle>(u64{13}), start_pool().spawn_one<Oracle>(u64{13}),
                           spawn_on_host<Oracle>(u64{13})};
  for (const auto oracle : oracles) {
    for_each_asker(
        [&](auto asker) { EXPECT_EQ(runtime().ask(asker, Quiz{oracle, 300}), (Score{299, 0, 1, Error::refused})); });
  }
}

TEST_P(Requests, Promise4AsksOfActorsThatAreGoneEndWithTheCauseSmall) {
  for (const auto oracle : {pool().spawn_one<Oracle>(), spawn_on_host<Oracle>(), Ref<Oracle>{}}) {
    runtime().stop(oracle);
    runtime().wait_quiet();
    for_each_asker(
        [&](auto asker) { EXPECT_EQ(runtime().ask(asker, Quiz{oracle, 3}), (Score{0, 0, 3, Error::no_such_actor})); });
  }
}

TEST_P(Requests, KeptOnesAreAnsweredLaterInAnyOrderSmall) {
  expect_right_answers([&](auto desk) { runtime().tell(desk, AnswerAll{}); });
  EXPECT_EQ(settled().dead_letters, 0);
}

TEST_P(Requests, Promise4OnlyTheFirstAnswerCountsSmall) {
  expect_right_answers([&](auto desk) { runtime().tell(desk, AnswerAll{.repeats = 2}); });
  EXPECT_EQ(dead_letters(Error::late_reply), 2 * 15 * 2);
}

TEST_P(Requests, ForwardedOnesAreAnsweredByTheNextActorSmall) {
  for (const auto oracle : {pool().spawn_one<Oracle>(), start_pool().spawn_one<Oracle>(), spawn_on_host<Oracle>()}) {
    expect_right_answers([&](auto desk) { runtime().tell(desk, ForwardAll{oracle}); });
  }
  EXPECT_EQ(settled().dead_letters, 0);
}

TEST_P(Requests, TheyTravelInMessagesSmall) {
  const auto through = [&](auto heir) {
    expect_right_answers([&](auto desk) {
      runtime().tell(desk, HandOverAll{heir});
      runtime().wait_quiet();
      runtime().tell(heir, AnswerAll{});
    });
  };
  through(start_pool().spawn_one<Desk>());
  through(spawn_on_host<HostDesk>());
}

TEST_P(Requests, AnsweringAToldMessageDoesNothingSmall) {
  const auto desk = pool().spawn_one<Desk>();
  runtime().tell(desk, Question{1});
  runtime().tell(desk, AnswerAll{.repeats = 1});
  EXPECT_EQ(settled().handled, 2);
  EXPECT_EQ(settled().dead_letters, 0);
}

TEST_P(Requests, Promise3RepliesToAStoppedAskerAreCountedAndLeaveNothingSmall) {
  const auto desk = pool().spawn_one<Desk>();
  const std::size_t before = memory_at_rest();
  for (int round = 0; round < 5; ++round) {
    const auto asker = pool().spawn_one<Asker>();
    runtime().tell(asker, Quiz{desk, 30});
    runtime().stop(asker);
    runtime().wait_quiet();
    runtime().ask(desk, AnswerAll{});
  }
  EXPECT_EQ(dead_letters(Error::no_such_actor), 5 * 30);
  EXPECT_EQ(memory_at_rest(), before);
}

TEST_P(Requests, AHostActorsAskTimesOutSmall) {
  options.timeout = 30ms;
  const Score score = runtime().ask(spawn_on_host<HostAsker>(), Quiz{pool().spawn_one<Desk>(), 2}, 20s);
  EXPECT_EQ(score, (Score{0, 0, 2, Error::timed_out}));
}

}  // namespace
}  // namespace cast
