// Seeded random programs of spawns, sends, failures, stops and overload, beside a sequential model.
#include <rapidcheck.h>

#include <troupe/core/arena.hpp>

#include "core/trial.hpp"

namespace cast {
namespace {

class FaultsModel : public Trial {
 protected:
  // The same cases on every run, unless RC_PARAMS asks for others.
  FaultsModel() { setenv("RC_PARAMS", "seed=2718 max_success=40", 0); }  // NOLINT(concurrency-mt-unsafe)
};
TROUPE_ON_EACH_BACKEND(FaultsModel);

/// Drives workers and keeps what each should be. It waits only where a restart of a group could overtake messages.
class Company {
 public:
  Company(troupe::Runtime& runtime, troupe::RunningPool<Trials> pool)
      : runtime_(runtime), pool_(std::move(pool)), watcher_(pool_.spawn_one<Watcher>()) {
    for (const Supervision& policy : kPolicies) supervisors_.push_back(runtime.supervise(policy));
  }

  void spawn(std::size_t crew, u32 count) {
    const Under under{supervisors_[crew % kPolicies.size()]};
    const auto range = with_room([&] { return pool_.spawn<Worker>(under, count); });
    for (u32 i = 0; i < count; ++i) {
      members_.push_back({range[i], crew % kPolicies.size(), Life{}});
      with_room([&] { return runtime_.ask(watcher_, Watch{range[i], 1}); });
    }
  }

  void fold(std::size_t who, u64 value, u32 times) {
    Member& member = pick(who);
    for (u32 i = 0; i < times; ++i) {
      runtime_.tell(member.ref, Fold{value + i});
      member.life ? member.life->total = mix(member.life->total) + value + i : ++dead_letters;
    }
  }

  void fail(std::size_t who) {
    Member& failed = pick(who);
    const Strategy strategy = kPolicies[failed.crew].strategy;
    const bool group = strategy == Strategy::one_for_all || strategy == Strategy::rest_for_one;
    if (group) runtime_.wait_quiet();
    runtime_.tell(failed.ref, Break{});
    if (group) runtime_.wait_quiet();
    if (!failed.life) {
      ++dead_letters;
      return;
    }
    ++failed.life->total;
    if (strategy == Strategy::stop) failed.life.reset();
    if (strategy == Strategy::stop || strategy == Strategy::resume) return;
    for (Member& member : members_) {
      const bool reached = &member == &failed || strategy == Strategy::one_for_all || (group && &member > &failed);
      if (!reached || member.crew != failed.crew || !member.life) continue;
      member.life = Life{0, member.life->restarts + 1, member.life->total, kBroken};
    }
  }

  void stop(std::size_t who) {
    runtime_.stop(pick(who).ref);
    if (!std::exchange(pick(who).life, std::nullopt)) ++dead_letters;
  }

  void check(std::size_t who) {
    std::optional<Life> life;
    try {
      life = runtime_.ask(pick(who).ref, Inspect{});
    } catch (const troupe::Exception& error) {
      RC_ASSERT(error.code() == Error::no_such_actor);
      ++dead_letters;
    }
    RC_ASSERT(life == pick(who).life);
  }

  void check_all_and_disband() {
    for (std::size_t who = 0; who < members_.size(); ++who) check(who);
    for (const Supervisor supervisor : supervisors_) runtime_.stop(supervisor);
    runtime_.wait_quiet();
    RC_ASSERT(runtime_.ask(watcher_, Get{}).count == members_.size());
    runtime_.stop(watcher_);
  }

  u64 dead_letters = 0;

 private:
  static constexpr std::array<Supervision, 6> kPolicies{{{.window = 0s},
                                                         {.window = 0s, .backoff = 200us, .max_backoff = 400us},
                                                         {.strategy = Strategy::one_for_all, .window = 0s},
                                                         {.strategy = Strategy::rest_for_one, .window = 0s},
                                                         {.strategy = Strategy::resume},
                                                         {.strategy = Strategy::stop}}};
  struct Member {
    Ref<Worker> ref;
    std::size_t crew;
    std::optional<Life> life;
  };

  /// The memory that a call needs may be held by a backlog, or by porters until their lease ends.
  template <class Call>
  std::invoke_result_t<Call> with_room(Call call) {
    try {
      return call();
    } catch (const troupe::Exception& error) {
      RC_ASSERT(error.code() == Error::out_of_memory);
    }
    runtime_.wait_quiet();
    RC_ASSERT(eventually([&] { return pool_.parked(); }));
    return call();
  }

  Member& pick(std::size_t who) { return members_[who % members_.size()]; }

  troupe::Runtime& runtime_;
  troupe::RunningPool<Trials> pool_;
  Ref<Watcher> watcher_;
  std::vector<Supervisor> supervisors_;
  std::vector<Member> members_;
};

TEST_P(FaultsModel, AnyProgramOfSpawnsSendsFailuresStopsAndOverloadAcrossTheWrap) {
  options.park_after = 0s;
  options.memory_limit = on_gpu() ? 3 * kMiB : kMiB;
  troupe::detail::start_near_wrap = true;
  runtime();
  troupe::detail::start_near_wrap = false;
  using Step = std::tuple<std::uint8_t, std::uint8_t, std::uint16_t>;
  EXPECT_TRUE(rc::check([&] {
    const std::size_t memory = memory_when_parked();
    Company company(runtime(), trials());
    company.dead_letters = settled().dead_letters;
    company.spawn(1, 2);
    const auto step = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<Step>());
    for (const auto& [what, who, value] : *rc::gen::scale(2, rc::gen::container<std::vector<Step>>(step))) {
      switch (what % 12) {
        case 0:
        case 1: company.spawn(who, 1 + value % 4); break;
        case 2:
        case 3:
        case 4: company.fail(who); break;
        case 5: company.stop(who); break;
        case 6: company.check(who); break;
        // Enough to push back on the host, now and then.
        case 7: company.fold(who, value, value % 8 == 0 ? 40'000 : value % 300); break;
        default: company.fold(who, value, 1);
      }
    }
    company.check_all_and_disband();
    RC_ASSERT(settled().dead_letters == company.dead_letters);
    RC_ASSERT(memory_when_parked() == memory);
  }));
}

}  // namespace
}  // namespace cast
