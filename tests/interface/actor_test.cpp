// <troupe/actor.hpp>: the plain values, and what handlers can do.
#include <troupe/actor.hpp>

#include "program.hpp"

namespace user {
namespace {

class ActorInterface : public Program {
 protected:
  template <class A>
  void tour(troupe::Ref<A> tourist) {
    const auto archive = pool().spawn_one<Counter>();
    const troupe::Supervisor supervisor = runtime().supervise({});
    const auto child = pool().spawn_one<Counter>(troupe::Under{supervisor});
    const Tour plan{pool().spawn_one<Counter>(),
                    pool().spawn<Counter>(2),
                    pool().spawn_keyed<Session>({}, {archive})[1],
                    supervisor,
                    runtime().topic<Add>("news"),
                    runtime().dead_letters()};
    runtime().ask(plan.session, Add{5});
    runtime().ask(tourist, plan);
    EXPECT_TRUE(ends(plan.victims[0]) && ends(plan.victims[1]) && ends(child) && comes_to(archive, 5));
    Diary diary;
    EXPECT_TRUE(eventually([&] {
      diary = runtime().ask(tourist, Look{});
      return diary.replies == 3 && diary.downs == 1 && diary.dead_letters != 0 && diary.sum == 110;
    }));
    EXPECT_EQ(runtime().ask(tourist, Relay{plan.counter}), 3);
    EXPECT_EQ(error_of([&] { runtime().ask(tourist, Break{}); }), kBroken);
    EXPECT_EQ(runtime().ask(tourist, Divide{10}), 11);
    EXPECT_EQ(error_of([&] { runtime().ask(tourist, Divide{0}); }), kBroken);
    EXPECT_EQ(error_of([&] { runtime().ask(tourist, Expect{110}); }), Error::none);
    EXPECT_EQ(error_of([&] { runtime().ask(tourist, Expect{0}); }), kBroken);
    EXPECT_EQ(runtime().ask(tourist, Look{}).failed_line, 0U) << "of actors.hpp";
    runtime().ask(tourist, Leave{});
    EXPECT_EQ(error_of([&] { runtime().ask(tourist, Look{}); }), Error::no_such_actor);
    EXPECT_TRUE(comes_to(plan.counter, 113));
  }
};
TROUPE_ON_EACH_BACKEND(ActorInterface);

TEST_P(ActorInterface, Context) {
  tour(pool().spawn_one<Tourist<troupe::Context>>(troupe::Under{runtime().supervise({})}));
}

TEST_P(ActorInterface, HostContext) {
  const troupe::Under under{runtime().supervise({})};
  tour(runtime().spawn_on_host<Tourist<troupe::HostContext>>(under, host_thread.get_executor()));
}

TEST_P(ActorInterface, RepliesAndHooks) {
  const auto counters = pool().spawn<Counter>(troupe::Under{runtime().supervise({})}, 1, Number{6});
  EXPECT_EQ(runtime().ask(counters[0], Divide{2}), 3);
  EXPECT_EQ(error_of([&] { runtime().ask(counters[0], Divide{0}); }), Error::invalid_argument);
  EXPECT_EQ(error_of([&] { runtime().ask(counters[0], Expect{0}); }), Error::refused);
  EXPECT_EQ(error_of([&] { runtime().ask(counters[0], Break{}); }), kBroken);
  EXPECT_EQ(total_of(counters[0]), 6);
  EXPECT_EQ(runtime().read(counters)[0].starts, 2);
}

TEST_P(ActorInterface, SpawningBuffersAndQueues) {
  const auto builder = pool().spawn<Builder>(3)[2];
  EXPECT_EQ(runtime().ask(builder, Build{pool().spawn_one<Counter>()}), GetParam() == "cuda");
  EXPECT_EQ(runtime().read(runtime().ask(builder, Fill{buffer_of({1, 2})})), (Numbers{2, 4}));
  EXPECT_EQ(runtime().ask(builder, Add{8}), 1U);
  EXPECT_EQ(runtime().ask(builder, Pop{}), 8);
  EXPECT_EQ(error_of([&] { runtime().ask(builder, Pop{}); }), Error::out_of_range);
  EXPECT_EQ(runtime().ask(builder, Look{}).failed_line, 0U) << "of actors.hpp";
}

TEST_P(ActorInterface, Teams) {
  const auto crew = pool().spawn_one<Crew>();
  const OnBlock job{buffer_of({1, 2, 3}), pool().spawn_one<Counter>()};
  EXPECT_EQ(runtime().ask(crew, job), 6);
  EXPECT_EQ(runtime().ask(crew, OnGrid{job}), 6);
  EXPECT_TRUE(comes_to(job.counter, 24));
  EXPECT_EQ(runtime().ask(crew, Look{}).failed_line, 0U) << "of actors.hpp";
}

TEST_P(ActorInterface, Handles) {
  const troupe::Range<Counter> range = pool().spawn<Counter>(2);
  const troupe::Ref<Counter> ref = range[0];
  const troupe::Recipient<Add> dropping = ref;
  const troupe::Recipient<Add, Number> replying = ref;
  const troupe::AnyRef any = ref;
  EXPECT_TRUE(range.size() == 2 && !range[2] && ref && ref != range[1] && any && any == ref);
  EXPECT_TRUE(dropping && dropping == troupe::Recipient<Add>(ref));
  runtime().ask(dropping, Add{1});
  EXPECT_EQ(runtime().ask(replying, Add{1}), 2);

  const troupe::Keyed<Badge> badges = pool().spawn_keyed<Badge>({});
  const troupe::KeyedRef<Badge> badge = badges[7];
  EXPECT_TRUE(badges && badge && badge == badges[7] && badge != badges[8]);
  EXPECT_EQ(runtime().ask(badge, Add{1}), 8);

  const troupe::View<const Number> view = buffer_of({1, 2, 3});
  EXPECT_TRUE(view && view.size() == 3 && view.bytes().size() == 24);
  EXPECT_EQ(runtime().read(view.subview(1, 2)), (Numbers{2, 3}));

  EXPECT_FALSE(troupe::Ref<Counter>() || troupe::AnyRef() || troupe::Recipient<Add>() || troupe::Keyed<Badge>() ||
               troupe::KeyedRef<Badge>() || troupe::View<int>() || troupe::Request<int>() || troupe::Timer() ||
               troupe::Monitor() || troupe::Topic<Add>() || troupe::Supervisor() || troupe::File() ||
               troupe::Program() || troupe::Range<Counter>().size() != 0);
}

TEST_P(ActorInterface, ShapesAndTensors) {
  using troupe::Shape;
  constexpr Shape kShape{2, 3};
  static_assert(Shape::kMaxRank == 8 && Shape().rank() == 0 && kShape.rank() == 2 && kShape[1] == 3);
  static_assert(kShape.elements() == 6 && kShape.with(0, 4) == Shape{4, 3});
  EXPECT_TRUE(*Shape::of(Numbers{2, 3}) == kShape && Shape::of(Numbers(8, 1))->rank() == 8);
  EXPECT_TRUE(Shape::of(Numbers(9, 1)).error() == Error::wrong_shape);

  const troupe::View<std::byte> bytes = buffer_of({1, 2, 3, 4, 5, 6}).bytes();
  const troupe::Tensor tensor(bytes, DType::i64, kShape);
  EXPECT_TRUE(tensor.dtype() == DType::i64 && tensor.shape() == kShape && tensor.strides() == Shape(3, 1));
  EXPECT_TRUE(tensor.is_dense() && tensor.view().size() == 48 && !troupe::Tensor().view());
  EXPECT_FALSE(troupe::Tensor(bytes, DType::i64, {3, 2}, {1, 3}).is_dense());
  EXPECT_EQ(runtime().read(tensor.slice(0, 1, 1).view<Number>()), (Numbers{4, 5, 6}));
  EXPECT_EQ(runtime().read(tensor.slice(-2, 1, 1).slice(-1, 1, 2).view<Number>()), (Numbers{5, 6}));
  EXPECT_EQ(error_of([&] { (void)runtime().read(tensor.slice(-3, 0, 1).view()); }), Error::out_of_range);
  for (const troupe::Tensor& turned : {tensor.transposed(), tensor.transposed(0, 1), tensor.transposed(-1, -2)}) {
    EXPECT_TRUE(turned.shape() == Shape(3, 2) && turned.strides() == Shape(1, 3));
  }
}

}  // namespace
}  // namespace user
