// An import's side of the network: sending frames, and hearing what became of them.
#include <troupe/actors/bridge/outlet.hpp>

#include <spdlog/fmt/fmt.h>

#include <nlohmann/json.hpp>

#include <troupe/actors/bridge/subjects.hpp>
#include <troupe/core/sending.hpp>

namespace troupe::detail::bridge {
namespace {

constexpr Duration kResendAfter = std::chrono::seconds(1);

/// Empty if the log has taken the frame.
std::string objection_in(const Packet& packet) {
  if (packet.status == kNoResponders) return "there is no such log; a node must export the partition first";
  const auto answer = nlohmann::json::parse(packet.data, nullptr, false);
  if (answer.contains("error")) return answer["error"].dump();
  return answer.contains("seq") ? "" : "the answer is not JetStream's";
}

}  // namespace

void Outlet::send_due() {
  unsent_asks_ = 0;
  for (const u32 partition : std::exchange(due_, {})) {
    if (!contract_.durable) {
      send_plain(partition);
    } else if (!flights_.contains(partition)) {
      send_to_log(partition);
    }
  }
  note_progress();
}

void Outlet::send_plain(u32 partition) {
  const std::string subject = subject_of(station_.prefix, contract_, partition);
  for (; const Outbox::Load* load = outbox_.front(partition); outbox_.pop(partition)) {
    const std::string reply = inbox_for(Heard::answers, partition, load->first, load->count);
    if (!station_.connection.publish(subject, load->bytes, reply)) {
      lose(partition, load->first, load->count, Error::no_such_actor);
    }
  }
}

void Outlet::send_to_log(u32 partition) {
  const Outbox::Load* load = outbox_.front(partition);
  if (load == nullptr) return;
  const bool sent = station_.connection.publish(subject_of(station_.prefix, contract_, partition), load->bytes,
                                                inbox_for(Heard::acknowledgement, partition, load->serial, 0));
  flights_[partition] = {load->serial, deadline_after(sent ? kResendAfter : Duration::zero()), sent};
}

void Outlet::note_progress() {
  for (; !flushers_.empty() && outbox_.has_passed(flushers_.front().serial); flushers_.pop_front()) {
    answer(*station_.hub, flushers_.front().token, {}, 0);
  }
  if (outbox_.bytes() <= station_.queue_limit) valve_.open();
  tend_soon();
}

void Outlet::tend_soon() {
  if ((flights_.empty() && asks_.size() == 0) || std::exchange(tending_, true)) return;
  station_.after(kTick, [this] { tend(); });
}

void Outlet::tend() {
  tending_ = false;
  tend_soon();
  const Clock::time_point now = Clock::now();
  asks_.expire(now, Error::timed_out);
  for (; !flushers_.empty() && flushers_.front().deadline <= now; flushers_.pop_front()) {
    fail_if_open(*station_.hub, flushers_.front().token, Error::timed_out);
  }
  for (const auto& [partition, flight] : flights_) {
    if (flight.resend_at > now) continue;
    if (flight.unanswered) report(partition, "the log does not answer");
    send_to_log(partition);
  }
}

/// The server's notice that nobody listens comes with nothing but this subject, so it says what was sent.
std::string Outlet::inbox_for(Heard heard, u32 partition, u64 first, u64 count) const {
  return fmt::format("{}{}.{}.{}.{}", inbox_, static_cast<u32>(heard), partition, first, count);
}

void Outlet::hear(const Packet& packet) {
  if (!packet.subject.starts_with(inbox_)) return;
  const std::vector<std::string_view> tokens = tokens_of(std::string_view(packet.subject).substr(inbox_.size()));
  if (tokens.size() != 4 || number_in(tokens[1]) >= contract_.partitions || number_in(tokens[3]) > kFrameBytes) return;
  const auto partition = static_cast<u32>(number_in(tokens[1]));
  if (number_in(tokens[0]) == static_cast<u64>(Heard::acknowledgement)) {
    hear_acknowledgement(partition, number_in(tokens[2]), packet);
  } else {
    hear_answers(partition, number_in(tokens[2]), number_in(tokens[3]), packet);
  }
}

void Outlet::hear_answers(u32 partition, u64 first, u64 count, const Packet& packet) {
  if (packet.status == kNoResponders) return lose(partition, first, count, Error::no_such_actor);
  const std::optional<Answers> frame = decode_answers(packet.data);
  if (!frame) return;
  if (!station_.clock.observe(frame->clock)) ++station_.clocks_ahead;
  for (const Answer& one : frame->answers) {
    if (one.number == kWholeFrame) {
      lose(partition, first, count, Error::interface_mismatch);
    } else if (!asks_.answer(partition, one)) {
      station_.hub->dead_letters.count(Error::late_reply, {});
    }
  }
}

void Outlet::hear_acknowledgement(u32 partition, u64 serial, const Packet& packet) {
  const auto flight = flights_.find(partition);
  if (flight == flights_.end() || flight->second.serial != serial) return;
  const std::string objection = objection_in(packet);
  report(partition, objection);
  if (!objection.empty()) {
    flight->second = {serial, deadline_after(kTick), false};
    return;
  }
  flights_.erase(flight);
  outbox_.pop(partition);
  send_to_log(partition);
  note_progress();
}

/// For messages that have reached no actor.
void Outlet::lose(u32 partition, u64 first, u64 count, Error error) {
  for (u64 i = 0; i < count; ++i) {
    station_.hub->dead_letters.count(error, address_);
    asks_.answer(partition, {first + i, error, {}});
  }
}

void Outlet::report(u32 partition, const std::string& problem) {
  station_.report("writing " + stream_of(station_.prefix, contract_, partition), problem);
}

}  // namespace troupe::detail::bridge
