// Comparing two views of a pool. Here g++ describes both; nvrtc_test.cpp has NVRTC describe one.
#include <troupe/backends/source/agreement.hpp>
#include <troupe/kernels/interface.hpp>

#include "backends/on_each_backend.hpp"
#include "drifted_till.hpp"

namespace views {

using troupe::Pool;

template <class T, std::size_t kCount = 1>
struct Box {
  T items[kCount];
};
struct Up {};
struct Down {};

template <class State, class Answer, class... Ms>
struct Plain {
  using Accepts = troupe::Messages<Ms...>;
  State state;
  template <class M>
  Answer on(M message);
};
template <class... Ms>
using Taking = Plain<int, void, Ms...>;
template <class Answer>
using Answering = Plain<int, Answer, Up>;

namespace later {
struct Plain {
  using Accepts = troupe::Messages<Up>;
  int state;
  void on(Up up, troupe::Request<int> request);
};
}  // namespace later

template <unsigned kVersion>
struct Saved {
  using Accepts = troupe::Messages<>;
  static constexpr troupe::Schema kSchema{"saved", kVersion};
};

namespace {

template <class Program, class Source>
void compare() {
  static constexpr auto kProgram = troupe::detail::interface_text<Program>();
  static constexpr auto kSource = troupe::detail::interface_text<Source>();
  troupe::detail::check_agreement("P", kProgram.letters, kSource.letters);
}

template <class Program, class Source>
void expect_refusal(const std::string& text) {
  EXPECT_THAT(([] { compare<Program, Source>(); }), FailsWith(troupe::Error::interface_mismatch, text));
}

template <class Program, class Source>
void expect_refusal_of_actor(const std::string& text) {
  expect_refusal<Pool<Program>, Pool<Source>>(text);
}

TEST(Agreement, HoldsForTheSameTypes) {
  EXPECT_NO_THROW((compare<store::Tills, store::Tills>()));
  EXPECT_NO_THROW((compare<Pool<Answering<long>>, Pool<Answering<long long>>>()));
}

TEST(Agreement, LooksInsideRepliesViewsAndRefs) {
  using troupe::Reply;
  expect_refusal_of_actor<Taking<Reply<int>>, Taking<Reply<double>>>("is for int32 in the program and float64 in");
  expect_refusal_of_actor<Answering<troupe::View<Box<int, 2>>>, Answering<troupe::View<Box<int, 3>>>>(
      "has 8 bytes in the program and 12 bytes in the source");
  expect_refusal_of_actor<Taking<troupe::Ref<Up>>, Taking<troupe::Ref<Down>>>("is for views::Up in the program");
}

TEST(Agreement, NamesTheTypeAndBothSizes) {
  expect_refusal<drifted::Tills, store::Tills>(drifted::kComplaint);
  expect_refusal_of_actor<Answering<Box<int, 2>>, Answering<Box<int, 3>>>(
      "to views::Up, views::Box<int, 2>, has 8 bytes in the program and 12 bytes in the source");
  expect_refusal_of_actor<Plain<int, void>, Plain<long, void>>(
      "the actor views::Plain<int, void> has 4 bytes in the program and 8 bytes in the source");
  expect_refusal_of_actor<Taking<Box<int, 2>>, Taking<Box<long>>>("is aligned to 4 bytes in the program and 8 bytes");
}

TEST(Agreement, NeedsTheSameOrder) {
  expect_refusal_of_actor<Taking<Up, Down>, Taking<Down, Up>>(
      "is views::Up in the program and views::Down in the source");
  expect_refusal_of_actor<Taking<Box<Up>, Box<Down>>, Taking<Box<Down>, Box<Up>>>("message 1 in the Accepts of");
  expect_refusal_of_actor<Taking<Up>, Taking<Up, Down>>("is absent in the program and views::Down in the source");
  expect_refusal<Pool<Taking<Up>, Saved<1>>, Pool<Saved<1>, Taking<Up>>>("actor type 1 in the pool is views::Plain");
  expect_refusal<Pool<Taking<Up>, Saved<1>>, Pool<Taking<Up>>>("and absent in the source");
}

TEST(Agreement, NeedsTheSameRepliesAndSchemas) {
  expect_refusal_of_actor<Answering<long>, Answering<double>>(
      "is int64 (8 bytes) in the program and float64 (8 bytes)");
  expect_refusal_of_actor<Answering<void>, Answering<Up>>("is void (0 bytes) in the program");
  expect_refusal_of_actor<Answering<int>, later::Plain>("takes no Request in the program");
  expect_refusal_of_actor<Saved<1>, Saved<2>>("version 1 in the program and the schema saved, version 2");
}

TEST(Agreement, SeesThroughTheSpellingsOfCompilers) {
  const auto accepting = [](const std::string& first, const std::string& second) {
    const auto message = [](const std::string& name) { return "message\t8\t8\t\t" + name + "\nreply\t0\t1\t\tvoid\n"; };
    return "actor\t1\t1\t\tA\n" + message(first) + message(second);
  };
  const std::string program = accepting("B<long unsigned int, 1>", "B<long int, 1>");
  EXPECT_NO_THROW(troupe::detail::check_agreement("P", program, accepting("B<unsigned long, 1U>", "B<long, 1U>")));
  EXPECT_THAT([&] { troupe::detail::check_agreement("P", program, accepting("B<long, 1U>", "B<unsigned long, 1U>")); },
              FailsWith(troupe::Error::interface_mismatch, "message 1"));
}

}  // namespace
}  // namespace views
