// Round trips from the host: blocking, awaited, and to a pool that has parked.
#include "suite.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/thread_pool.hpp>
#include <future>
#include <thread>

#include "../actors.hpp"
#include "launch.hpp"

namespace bench {
namespace {

namespace asio = boost::asio;

/// Makes random questions for random targets at random moments, and times and checks the answers.
class Examiner {
 public:
  explicit Examiner(std::uint64_t seed) : random_(seed) {}

  void begin_series() {
    samples_.clear();
    warm_at_ = now_us() + 1e5;
  }
  [[nodiscard]] bool series_is_over() const { return now_us() > warm_at_ + 2e6; }
  [[nodiscard]] const std::vector<double>& samples() const { return samples_; }

  std::pair<std::uint32_t, Query> pose() {
    random_ = next_random(random_);
    const std::pair question{random_below(random_, kMillion), Query{payload_of(random_)}};
    expected_ = mirror_[question.first].answer(question.second);
    // The pause keeps the sender from falling into step with the poller.
    spin_for_us(static_cast<double>(random_ % 5000) / 1e3);
    began_ = now_us();
    return question;
  }

  void mark(const Payload& answer) {
    const double took = now_us() - began_;
    require(answer == expected_, "the reply to an ask");
    if (began_ >= warm_at_) samples_.push_back(took);
  }

  template <class Ask>
  void ask_once(const Ask& ask) {
    const auto [target, query] = pose();
    mark(ask(target, query));
  }

  template <class Ask>
  void ask_series(const Ask& ask) {
    for (begin_series(); !series_is_over();) ask_once(ask);
  }

 private:
  std::uint64_t random_;
  std::vector<Totals> mirror_ = std::vector<Totals>(kMillion);
  std::vector<double> samples_;
  Payload expected_{};
  double began_ = 0;
  double warm_at_ = 0;
};

/// A kernel launch on a GPU. On the CPU, the usual way to have another thread do it.
double baseline_us(Run& run) {
  Examiner examiner(run.seed());
#ifdef BENCH_WITH_CUDA
  if (run.on_gpu()) {
    with_launches(run.device.index, kMillion, [&](const RoundTrip& launch) { examiner.ask_series(launch); });
    return median(examiner.samples());
  }
#endif
  std::vector<Totals> states(kMillion);
  asio::thread_pool thread(1);
  examiner.ask_series([&](std::uint32_t target, const Payload& query) {
    std::packaged_task<Payload()> task([&] { return states[target].answer(query); });
    std::future<Payload> reply = task.get_future();
    asio::post(thread, [moved = std::move(task)]() mutable { moved(); });
    return reply.get();
  });
  return median(examiner.samples());
}

asio::awaitable<void> await_series(troupe::Runtime* runtime, troupe::Range<Counter> counters, Examiner* examiner) {
  for (examiner->begin_series(); !examiner->series_is_over();) {
    const auto [target, query] = examiner->pose();
    examiner->mark(co_await runtime->async_ask(counters[target], query));
  }
}

}  // namespace

void measure_ask(Run& run) {
  const double baseline = baseline_us(run);
  const std::string baseline_name = run.on_gpu() ? "ask.launch_us" : "ask.thread_pool_us";
  const std::string ratio_name = run.on_gpu() ? "vs_launch" : "vs_thread_pool";

  troupe::Runtime runtime(run.device);
  const auto pool = runtime.start<Counters>();
  const auto counters = pool.spawn<Counter>(kMillion);
  const auto ask = [&](std::uint32_t target, const Query& query) { return runtime.ask(counters[target], query); };
  Examiner examiner(run.seed());

  examiner.ask_series(ask);
  run.report.add({"ask.median_us", median(examiner.samples()), baseline_name, baseline});
  run.report.add({"ask." + ratio_name, baseline / median(examiner.samples())});
  run.report.add({"ask.p99_us", percentile(examiner.samples(), 99)});
  run.report.add({"ask.p999_us", percentile(examiner.samples(), 99.9)});

  asio::io_context io(1);
  asio::co_spawn(io, await_series(&runtime, counters, &examiner), [](const std::exception_ptr& error) {
    if (error) std::rethrow_exception(error);
  });
  io.run();
  run.report.add({"ask.asio_us", median(examiner.samples()), baseline_name, baseline});
  run.report.add({"ask.asio_" + ratio_name, baseline / median(examiner.samples())});

  for (examiner.begin_series(); !examiner.series_is_over(); examiner.ask_once(ask)) {
    while (!pool.parked()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  run.report.add({"ask.parked_us", median(examiner.samples()), baseline_name, baseline});
}

}  // namespace bench
