#include <troupe/actors/bridge/feed.hpp>

#include <spdlog/logger.h>

#include <nlohmann/json.hpp>

#include <troupe/actors/bridge/subjects.hpp>
#include <troupe/core/log.hpp>

namespace troupe::detail::bridge {
namespace {

using Json = nlohmann::json;

constexpr u32 kPullEntries = 32;
constexpr Duration kPullTime = std::chrono::seconds(2);
constexpr Duration kSilence = 2 * kPullTime;
constexpr Duration kRest = std::chrono::milliseconds(500);
/// The server removes a consumer that has not pulled for this long.
constexpr Duration kConsumerLife = std::chrono::seconds(10);
constexpr u32 kPullExpired = 408;
constexpr int kStreamNotFound = 10059;

}  // namespace

Feed::Feed(Station& station, const Contract& contract, u32 partition, const ExportOptions& options,
           const Position& from, std::function<void()> on_entry)
    : station_(station),
      options_(options),
      stream_(stream_of(station.prefix, contract, partition)),
      subject_(subject_of(station.prefix, contract, partition)),
      on_entry_(std::move(on_entry)),
      inbox_(station.connection.open_inbox([this](Packet& packet) { hear(packet); }, Connection::Flow::pulled)),
      last_(from.entry()),
      needed_(from.needed()) {}

void Feed::tend() {
  const u32 reconnections = station_.connection.reconnections();
  if (step_ == Step::stopped || !station_.connection.connected()) return;
  const bool silent = step_ != Step::paused && Clock::now() >= deadline_;
  if (std::exchange(reconnections_, reconnections) == reconnections && !silent) return;
  if (silent && step_ == Step::describing) station_.report("reading " + stream_, "JetStream does not answer");
  describe();
}

void Feed::request(Step step, const std::string& api, const std::string& body) {
  step_ = step;
  deadline_ = deadline_after(kSilence);
  station_.connection.publish("$JS.API." + api, body, inbox_ + std::to_string(++requests_));
}

void Feed::describe() { request(Step::describing, "STREAM.INFO." + stream_, {}); }

void Feed::create() {
  const Json config{{"name", stream_},
                    {"subjects", Json::array({subject_})},
                    {"storage", "file"},
                    {"max_age", options_.keep_for == Duration::max() ? 0 : options_.keep_for.count()},
                    {"num_replicas", options_.replicas}};
  request(Step::creating, "STREAM.CREATE." + stream_, config.dump());
}

void Feed::attach() {
  const Json config{{"deliver_policy", "by_start_sequence"},
                    {"opt_start_seq", std::max<u64>(last_.sequence, 1)},
                    {"ack_policy", "none"},
                    {"inactive_threshold", kConsumerLife.count()},
                    {"mem_storage", true},
                    {"num_replicas", 1}};
  request(Step::attaching, "CONSUMER.CREATE." + stream_, Json{{"stream_name", stream_}, {"config", config}}.dump());
}

void Feed::pull_if_room() {
  if (step_ != Step::paused || entries.size() >= kPullEntries) return;
  awaited_ = kPullEntries;
  request(Step::pulling, "CONSUMER.MSG.NEXT." + stream_ + '.' + consumer_,
          fmt::format(R"({{"batch":{},"expires":{}}})", kPullEntries, kPullTime.count()));
}

void Feed::rest(const std::string& problem) {
  station_.report("reading " + stream_, problem);
  step_ = Step::resting;
  deadline_ = deadline_after(kRest);
}

void Feed::hear(Packet& packet) {
  if (step_ == Step::pulling && packet.reply.starts_with("$JS.ACK.")) return hear_entry(packet);
  if (step_ == Step::resting || step_ == Step::paused || step_ == Step::stopped) return;
  if (packet.subject != inbox_ + std::to_string(requests_)) return;
  if (step_ == Step::pulling) {
    // If the last entries were lost on the way, no later one may come to show the gap.
    if (packet.status != kPullExpired || packet.undelivered != awaited_) return describe();
    step_ = Step::paused;
    return pull_if_room();
  }
  if (packet.status == kNoResponders) return rest("the server has no JetStream");
  try {
    hear_answer(Json::parse(packet.data));
  } catch (const Json::exception& error) {
    rest(std::string("JetStream's answer cannot be read: ") + error.what());
  }
}

void Feed::hear_answer(const Json& answer) {
  if (const auto error = answer.find("error"); error != answer.end()) {
    if (step_ != Step::describing || error->value("err_code", 0) != kStreamNotFound) {
      return rest(error->value("description", "JetStream refuses"));
    }
    // The server may have started on the wrong folder. A new log there would take in events, and hide the old one.
    if (last_.sequence != 0 && !options_.skip_lost_input) return rest("the log is gone");
    return create();
  }
  if (step_ == Step::attaching) {
    station_.report("reading " + stream_, {});
    consumer_ = answer.at("name").get<std::string>();
    delivered_ = 0;
    step_ = Step::paused;
    return pull_if_room();
  }
  const auto first = answer.at("state").at("first_seq").get<u64>();
  const auto last = answer.at("state").at("last_seq").get<u64>();
  if (last < last_.sequence) {
    if (!survives_loss(fmt::format("the log ends at entry {}, and this node has read {}", last, last_.sequence)))
      return;
  } else if (needed_ != 0 && first > needed_) {
    if (!survives_loss(fmt::format("the log begins at entry {}, and this node needs {}", first, needed_))) return;
  }
  attach();
}

void Feed::hear_entry(Packet& packet) {
  // $JS.ACK.[domain.account.]stream.consumer.attempts.sequence.delivery.time.pending
  const std::vector<std::string_view> tokens = tokens_of(packet.reply);
  const std::size_t consumer = tokens.size() < 11 ? 3 : 5;
  if (tokens.size() < 9 || tokens[consumer] != consumer_) return;
  if (number_in(tokens[consumer + 3]) != ++delivered_) return describe();  // One was lost on the way.
  const EntryName name{number_in(tokens[consumer + 2]), number_in(tokens[consumer + 4])};

  if (name.sequence == last_.sequence && name != last_) {
    if (survives_loss(fmt::format("the log has been replaced, since entry {} is another", name.sequence))) attach();
    return;
  }
  if (needed_ != 0 && name.sequence > needed_ &&
      !survives_loss(fmt::format("the log lacks entries {} to {}", needed_, name.sequence - 1))) {
    return;
  }
  if (name.sequence >= needed_) {
    last_ = name;
    needed_ = name.sequence + 1;
    if (name.time > read_before_loss_) {
      entries.push_back({name, std::move(packet.data)});
      on_entry_();
    }
  }
  deadline_ = deadline_after(kSilence);
  if (--awaited_ == 0) step_ = Step::paused;
  pull_if_room();
}

/// Stops for good, unless the application has chosen to go on with whatever the log has.
bool Feed::survives_loss(const std::string& loss) {
  if (!options_.skip_lost_input) {
    station_.report("reading " + stream_, loss + "; it has stopped (see skip_lost_input)");
    step_ = Step::stopped;
    return false;
  }
  logger()->error("bridge: reading {}: {}; it goes on without that input", stream_, loss);
  read_before_loss_ = std::max(read_before_loss_, last_.time);
  last_ = {};
  needed_ = 0;
  return true;
}

}  // namespace troupe::detail::bridge
