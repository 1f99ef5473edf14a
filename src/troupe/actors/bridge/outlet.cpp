// An import's handler, its beginning and its end.
#include <troupe/actors/bridge/outlet.hpp>

#include <spdlog/logger.h>

#include <troupe/core/log.hpp>
#include <troupe/core/sending.hpp>

namespace troupe::detail::bridge {
namespace {

/// About what an import keeps for an open ask, against `queue_limit`.
constexpr std::size_t kAskBytes = 64;
/// Asks that all leave in one frame come back in one, and then the two ends work by turns.
constexpr u32 kAsksAtOnce = 16;

}  // namespace

Outlet::Outlet(Station& station, const Contract& contract)
    : station_(station), contract_(contract), valve_(station.io), outbox_(contract.partitions), asks_(*station.hub) {}

void Outlet::open() {
  inbox_ = station_.connection.open_inbox([this](const Packet& packet) { hear(packet); });
  address_ = stand_in_for(*this, Role::import, contract_, station_, valve_.executor());
  for (u32 partition = 0; outbox_.bytes() != 0 && partition < contract_.partitions; ++partition) send_soon(partition);
}

void Outlet::close() {
  send_due();
  valve_.open();
  asks_.expire(Clock::time_point::max(), Error::shut_down);
  for (const Flusher& flusher : flushers_) fail_if_open(*station_.hub, flusher.token, Error::shut_down);
  if (outbox_.bytes() == 0) return;
  logger()->warn("bridge: {} bytes for '{}' may not be in the log, and are lost unless a checkpoint holds them",
                 outbox_.bytes(), contract_.name);
}

/// What is not durable is sent at most once, so it is not saved.
void Outlet::save(std::string& to) {
  if (contract_.durable) outbox_.save(to);
}

void Outlet::handle(const Part* message) {
  const u32 id = Header::in(*message).id();
  const Token token = token_in(message);
  const bool is_ask = token.kind() != Token::Kind::none;
  const auto form = std::ranges::find(contract_.forms, id, &Form::id);
  if (form != contract_.forms.end()) return take(*form, message, token);
  if (id != kFlushId) return turn_away(token, Error::interface_mismatch);
  if (!is_ask) return;
  if (flushers_.size() >= station_.queue_limit / kAskBytes) return turn_away(token, Error::full);
  flushers_.push_back({outbox_.last_serial(), token, deadline_after(station_.hub->options.timeout)});
  note_progress();
}

void Outlet::take(const Form& form, const Part* message, Token token) {
  std::array<u32, kMaxMessageWords> words{};
  for (u32 i = 0; i < form.words; ++i) words[i] = word_at(message, 2 + i);
  const auto* const bytes = reinterpret_cast<const char*>(words.data());
  Record record{.name = form.name,
                .version = form.version,
                .is_ask = token.kind() != Token::Kind::none,
                .has_key = contract_.keyed,
                .reply_bytes = static_cast<u8>(form.reply->bytes),
                .clock = station_.clock.tick(),
                .body = {bytes, form.body->bytes}};
  if (contract_.keyed) std::memcpy(&record.key, bytes + form.key_offset, sizeof record.key);

  const u32 partition = partition_of(record.key, contract_.partitions);
  // A partition keeps its share, since the asks to a node that is down soon use up the whole.
  const std::size_t most = station_.queue_limit / kAskBytes;
  if (record.is_ask && asks_.size() >= most && asks_.size_of(partition) * contract_.partitions >= most) {
    return turn_away(token, Error::full);
  }
  const u64 number = outbox_.add(partition, record, [&](u64 first) {
    send_soon(partition);
    // The log answers to NATS's own reply subject, so the frame must carry that of its asks.
    return begin_frame(sender_, first, contract_.durable ? inbox_for(Heard::answers, partition, 0, 0) : "");
  });
  if (record.is_ask) asks_.add(partition, number, token, *form.reply);
  if (outbox_.bytes() > station_.queue_limit) valve_.shut();
  ++station_.sent;
  if (record.is_ask && !contract_.durable && ++unsent_asks_ == kAsksAtOnce) send_due();
}

void Outlet::turn_away(Token token, Error error) {
  station_.hub->dead_letters.count(error, address_);
  answer_quietly(*station_.hub, token, error);
}

void Outlet::send_soon(u32 partition) {
  if (due_.empty()) boost::asio::post(station_.io, [this] { send_due(); });
  due_.insert(partition);
}

}  // namespace troupe::detail::bridge
