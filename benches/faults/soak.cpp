// A minute at full speed with everything that can go on at once, and a count of what went wrong.
#include "suite.hpp"

#include <thread>

#include "application.hpp"
#include "soakers.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;

class Soak {
 public:
  explicit Soak(Run& run)
      : run_(run),
        runtime_(run.device, {.memory_limit = ceiling(run), .timeout = 120s}),
        pool_(runtime_.start<Soakers>({.processors = run.on_gpu() ? run.device.processors * 3 / 4 : 0})) {
    // One crowd restarts at once, and the other after a wait in which its messages pile up.
    for (const troupe::Duration backoff : {0us, 20us}) {
      const troupe::Under under{runtime_.supervise({.window = 0s, .backoff = backoff, .max_backoff = 4 * backoff})};
      crowds_.push_back(pool_.spawn<Node>(under, run.on_gpu() ? 1U << 18 : 1U << 13));
    }
    slow_ = runtime_.start<Soakers>({.processors = 1})
                .spawn<Errand>(1, troupe::Recipient<ErrandDone>{}, run.on_gpu() ? 20U : 400U);
  }

  /// Sets a packet going at each node, calls `meanwhile`, and waits until the pool has parked.
  template <class Meanwhile>
  void round(Meanwhile meanwhile) {
    constexpr std::uint32_t kHops = 1000;
    for (const auto& crowd : crowds_) {
      for (std::size_t i = 0; i < crowd.size(); ++i) runtime_.tell(crowd[i], Launch{run_.seed(), kHops});
      hops += crowd.size() * kHops;
    }
    meanwhile();
    runtime_.wait_quiet();
    while (!pool_.parked()) std::this_thread::sleep_for(1ms);
  }

  /// Sends the slow actor as much as the whole store holds. Pools push back when half of it is full.
  void overload() {
    const auto send = [&] {
      for (const std::uint64_t end = flooded_ + 100'000; flooded_ != end; ++flooded_) {
        runtime_.tell(slow_[0], Task{flooded_, seed_for(flooded_)});
      }
    };
    const std::size_t batches = ceiling(run_) / 32 / 100'000;
    bool filled = false;
    for (std::size_t i = 0; i < batches; ++i) {
      send();
      filled = filled || runtime_.stats().memory_used > ceiling(run_) / 2;
    }
    // A thread on the CPU stops reading its lane while it is busy, so there it is the lane that pushes back.
    require(filled || !run_.on_gpu(), "the flood fills the store");
  }

  /// Messages that were lost, repeated, reordered or corrupted.
  std::uint64_t violations() {
    const auto apart = [](std::uint64_t a, std::uint64_t b) { return std::max(a, b) - std::min(a, b); };
    const Errand slow = runtime_.read(slow_)[0];
    std::uint64_t wrong = runtime_.stats().dead_letters + slow.violations + apart(slow.next, flooded_);
    std::uint64_t received = 0;
    std::uint64_t sum = 0;
    for (const auto& crowd : crowds_) {
      for (const Node& node : runtime_.read(crowd)) {
        wrong += node.violations + apart(node.failures, node.restarts) + apart(node.errands, node.errands_done);
        received += node.received;
        sum += node.sum;
        restarts += node.restarts;
        spawns += node.errands;
      }
    }
    require(restarts != 0 && spawns != 0 && flooded_ != 0, "the soak has failures, spawns and overload");
    return wrong + apart(received, hops) + (sum != 0 ? 1 : 0);
  }

  std::uint64_t hops = 0;
  std::uint64_t restarts = 0;
  std::uint64_t spawns = 0;

 private:
  static std::size_t ceiling(const Run& run) { return std::size_t{run.on_gpu() ? 160U : 16U} << 20; }

  Run& run_;
  troupe::Runtime runtime_;
  troupe::RunningPool<Soakers> pool_;
  std::vector<troupe::Range<Node>> crowds_;
  troupe::Range<Errand> slow_;
  std::uint64_t flooded_ = 0;
};

}  // namespace

void measure_soak(Run& run) {
  std::vector<application::Call> foreign;
  if (run.on_gpu()) {
    application::use_device(run.device.index);
    foreign = application::waiting_calls();
    // A process has only so many kernels to launch for the first time.
    std::erase_if(foreign, [](const application::Call& call) { return call.name == "first_launch"; });
  }
  Soak soak(run);
  const double began = now_us();
  const auto seconds = [&] { return (now_us() - began) / 1e6; };
  for (int round = 0;
       seconds() < static_cast<double>(run.scaled(60)) || (run.on_gpu() && soak.hops < 10'000'000'000);) {
    soak.round([&] {
      for (const application::Call& call : foreign) call.make();
      if (round++ % 32 == 0) soak.overload();
    });
  }
  run.report.add({"soak.seconds", seconds()});
  run.report.add({"soak.billions", static_cast<double>(soak.hops) / 1e9});
  run.report.add({"soak.violations", static_cast<double>(soak.violations())});
  run.report.add({"soak.restart_millions", static_cast<double>(soak.restarts) / 1e6});
  run.report.add({"soak.spawn_millions", static_cast<double>(soak.spawns) / 1e6});
}

}  // namespace bench
