#include <troupe/actors/profiler/host/surveying.hpp>

#include <boost/algorithm/string/erase.hpp>

namespace troupe::detail::profiler {
namespace {

Duration time_at(const u64& nanoseconds) { return Duration(load(&nanoseconds)); }

Histogram histogram_of(const Spread& spread) {
  Histogram histogram{{}, time_at(spread.sum)};
  std::ranges::transform(spread.buckets, histogram.buckets.begin(), [](const u64& bucket) { return load(&bucket); });
  return histogram;
}

MessageFigures::Runs runs_of(const RunSums& sums) { return {load(&sums.runs), load(&sums.lanes), time_at(sums.time)}; }

MessageFigures figures_of(const std::string& spelling, u64 handled, const KindMeter& meter, CountedIn unit) {
  return {plain_name(spelling),        handled,
          load(&meter.failures),       histogram_of(meter.handler),
          histogram_of(meter.wait),    time_at(meter.crew_time),
          runs_of(meter.alone),        runs_of(meter.together),
          queue_of(meter.pileup, unit)};
}

template <class TypeOf>
void add_hot_actors(std::span<const HotSlot> slots, TypeOf type_of, Snapshot& snapshot) {
  for (const HotSlot& slot : slots) {
    const Address actor{load(&slot.actor)};
    if (actor.bits == 0) continue;
    snapshot.hottest.push_back(
        {Access::make<AnyRef>(actor), type_of(actor), actor.pool(), load(&slot.handled), time_at(slot.time)});
  }
}

void add_host(Hub& hub, Snapshot& snapshot) {
  const std::vector<const HostTypeMeter*> meters = hub.host_meters.all();
  if (meters.empty()) return;
  PoolFigures& pool = snapshot.pools.emplace_back();
  pool.name = "host";
  pool.number = kHostPool;
  pool.backlog_bytes = hub.host_actors.queued();
  pool.peak_backlog_bytes = std::max(pool.backlog_bytes, hub.host_actors.most_queued());
  for (const HostTypeMeter* meter : meters) {
    ActorTypeFigures& type = pool.types.emplace_back();
    type.name = plain_name(meter->type.spelling);
    type.restarts = load(&meter->restarts);
    type.queue = queue_of(meter->pileup, CountedIn::parts);
    type.dead_letters = load(&meter->dead_letters);
    for (std::size_t id = 0; id < meter->kinds.size(); ++id) {
      type.messages.push_back(figures_of(meter->type.message_spellings[id], load(&meter->counts[id].handled),
                                         meter->kinds[id], CountedIn::parts));
    }
    add_hot_actors(meter->hot, [&](Address /*actor*/) { return type.name; }, snapshot);
  }
}

}  // namespace

std::string plain_name(const std::string& spelling) {
  return boost::erase_all_copy(boost::erase_all_copy(spelling, "{anonymous}::"), "(anonymous namespace)::");
}

Surveys::Surveys(const std::shared_ptr<Hub>& hub)
    : hub_(hub),
      pool_(hub->start_pool(image_from_troupe_add_pool<ProfilerPool>(), {.processors = 1})),
      resident_(hub, pool_, 1) {}

void Surveys::add_pool(const LivePool& pool, unsigned first_processor, Snapshot& snapshot) {
  const std::vector<TypeInfo> types = pool.types();
  u32 kinds = 0;
  for (const TypeInfo& type : types) kinds += static_cast<u32>(type.message_spellings.size());
  Reading*& reading = readings_[pool.number()];
  if (reading == nullptr) reading = reinterpret_cast<Reading*>(hub_->arena.backend().map(Reading::bytes_for(kinds)));
  check(ask_resident(*hub_, surveyor(), Survey{reading, pool.number(), hub_->arena.world().incarnation}), "snapshot");

  const PoolGauges& gauges = reading->gauges;
  PoolFigures& figures = snapshot.pools.emplace_back();
  figures.name = pool.name();
  figures.number = pool.number();
  figures.leases = pool.leases();
  figures.wakes = pool.wakes();
  figures.overflows = gauges.overflows;
  figures.backlog_bytes = reading->backlog_bytes;
  figures.peak_backlog_bytes = std::max(figures.backlog_bytes, u64{gauges.most_chained} * kPageBytes);
  u32 kind = 0;
  for (u32 number = 0; number < types.size(); ++number) {
    ActorTypeFigures& type = figures.types.emplace_back(
        ActorTypeFigures{plain_name(types[number].spelling),
                         gauges.restarts[number],
                         gauges.dead_letters[number] + hub_->dead_letters.of_type(pool.number(), number),
                         {},
                         queue_of(reading->meters.pileups[number], CountedIn::pages)});
    for (const std::string& message : types[number].message_spellings) {
      type.messages.push_back(
          figures_of(message, reading->counts(kinds)[kind], reading->meters.kinds()[kind], CountedIn::pages));
      ++kind;
    }
  }
  Duration busiest{};
  for (unsigned number = 0; number < kProcessorMeters; ++number) {
    const ProcessorMeter& meter = reading->meters.processors[number];
    if (meter.resident == 0) continue;
    const Duration busy(std::min(meter.busy, meter.resident));
    figures.processors.push_back(
        {first_processor + number, busy, Duration(meter.resident) - busy, Duration(meter.crew_time)});
    busiest = std::max(busiest, busy);
  }
  if (const WorkGauge& work = gauges.work; work.operations != 0 || work.time != 0)
    figures.work = {work.operations, work.bytes, work.flops, work.half_flops,
                    work.time != 0 ? Duration(work.time) : busiest};
  add_hot_actors(reading->meters.hot, [&](Address actor) { return figures.types.at(actor.type()).name; }, snapshot);
}

Snapshot Surveys::snapshot() {
  constexpr Duration kPatience = std::chrono::milliseconds(50);
  check(in_handler ? Error::would_deadlock : hub_->failure(), "snapshot");
  const std::scoped_lock lock(mutex_);
  // A block adds its times as it leaves.
  const Clock::time_point deadline = deadline_after(kPatience);
  for (LivePool* pool : hub_->pools()) {
    if (pool != &pool_) pool->await_this_lease(deadline);
  }
  Snapshot snapshot;
  snapshot.device = hub_->device.name;
  snapshot.peaks = peaks_of(hub_->device);
  // On the CPU no two pools share a thread.
  unsigned threads = 0;
  for (const LivePool* pool : hub_->pools()) {
    if (pool == &pool_) continue;
    add_pool(*pool, threads, snapshot);
    if (hub_->traits.shares_host_cores) snapshot.peaks.processors = threads += pool->blocks();
  }
  add_host(*hub_, snapshot);
  snapshot.dead_letters_by_reason = hub_->dead_letters.by_reason(hub_->arena.tally());
  std::ranges::sort(snapshot.hottest, std::greater(), &HotActor::time);
  snapshot.dispatches = hub_->arena.backend().dispatch_figures();
  snapshot.began = hub_->arena.restored_at();
  snapshot.ended = hub_->arena.now();
  return snapshot;
}

ClockPair Surveys::compare_clocks() {
  constexpr int kAsks = 32;
  const Ref<Surveyor> actor = surveyor();
  ClockPair best{};
  Duration quickest = Duration::max();
  for (int i = 0; i < kAsks; ++i) {
    auto letter = letter_to<Kind::ask>(actor, ReadClock{});
    Outcome outcome;
    const Duration before = hub_->arena.now();
    ask(*hub_, letter.parts, ReplyBy::cell, std::nullopt, outcome);
    const Duration trip = hub_->arena.now() - before;
    check(outcome.error, "reading the device's clock");
    if (trip < quickest) best = {before + trip / 2, from_words<Duration>(outcome.words.data())};
    quickest = std::min(quickest, trip);
  }
  return best;
}

}  // namespace troupe::detail::profiler
