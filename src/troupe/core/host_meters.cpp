#include <troupe/core/host_meters.hpp>

#include <troupe/core/host_actor.hpp>
#include <troupe/kernels/metering.hpp>
#include <troupe/kernels/pileup.hpp>

namespace troupe::detail {
namespace {

/// Calls `count(pileup, parts)` for each row of like messages that have a handler, and then for all of those.
template <class Count>
void tally(HostTypeMeter& meter, Parts messages, Count count) {
  const auto id_at = [&](std::size_t at) {
    const Header header = Header::in(messages[at]);
    return is_for_handler(header) ? header.id() : kWatchId;
  };
  u64 all = 0;
  for (std::size_t at = 0; at < messages.size();) {
    const std::size_t start = at;
    const u32 id = id_at(at);
    while (at < messages.size() && id_at(at) == id) at += first_message(&messages[at]).size();
    if (id >= meter.kinds.size()) continue;
    count(meter.kinds[id].pileup, at - start);
    all += at - start;
  }
  if (all != 0) count(meter.pileup, all);
}

}  // namespace

void HostTypeMeter::add(Parts messages) {
  tally(*this, messages, [](Pileup& into, u64 parts) { bump(&into.added, parts); });
}

void HostTypeMeter::remove(Parts messages) {
  tally(*this, messages, [](Pileup& from, u64 parts) { Removal(&from, parts).note_peak(); });
}

HostTypeMeter& HostMeters::of(const HostActor& actor) {
  const std::scoped_lock lock(mutex_);
  HostTypeMeter*& meter = by_type_[typeid(actor)];
  if (meter == nullptr) {
    const auto first_kind =
        static_cast<u32>(meters_.empty() ? 0 : meters_.back().first_kind + meters_.back().kinds.size());
    const TypeInfo type = actor.type();
    const std::size_t kinds = type.message_spellings.size();
    meter = &meters_.emplace_back(
        HostTypeMeter{type, first_kind, std::vector<KindMeter>(kinds), std::vector<KindCount>(kinds)});
  }
  return *meter;
}

std::vector<const HostTypeMeter*> HostMeters::all() {
  const std::scoped_lock lock(mutex_);
  std::vector<const HostTypeMeter*> meters;
  meters.reserve(meters_.size());
  for (const HostTypeMeter& meter : meters_) meters.push_back(&meter);
  return meters;
}

HostLap::HostLap(Tracer& tracer, HostTypeMeter& meter, const Part* message)
    : tracer_(tracer), meter_(meter), message_(message), id_(Header::in(*message).id()), weight_(0) {
  if (id_ >= meter.counts.size()) return;
  KindCount& count = meter.counts[id_];
  const u64 handled = fetch_add(&count.handled, 1) + 1;
  weight_ = tracer.on() ? 1 : weight_by_count(handled, load(&count.timed_until));
  if (weight_ != 0) began_ = tracer.now();
}

void HostLap::close(bool failed) {
  if (failed) bump(&meter_.kinds.at(id_).failures, 1);
  if (weight_ == 0) return;
  const auto time = static_cast<u32>(std::min<u64>(tracer_.now() - began_, ~0U));
  const u32 sent = sent_in(message_);
  KindMeter& meter = meter_.kinds[id_];
  add_sample(meter, meter_.hot.data(), {message_->low, time, 1, 1, weight_});
  if (sent != 0) add_to(meter.wait, wait_between(sent, static_cast<u32>(began_ + tracer_.ahead())), weight_);
  if (time >= kSlowOnCpuNs) store(&meter_.counts[id_].timed_until, load(&meter_.counts[id_].handled));
  if (!tracer_.on()) return;
  Event event = HostSpan::event_of(Event::Is::handler, {message_->low}, began_);
  event.sent = sent;
  event.kind = static_cast<std::uint16_t>(meter_.first_kind + id_);
  event.messages = 1;
  tracer_.add_own(event);
}

}  // namespace troupe::detail
