#include <troupe/actors/bridge/stand_in.hpp>

#include <spdlog/fmt/fmt.h>

#include <troupe/core/error.hpp>
#include <troupe/core/host_actor.hpp>

namespace troupe::detail::bridge {
namespace {

constexpr Schema kStandInSchema{"troupe.Bridge", 1};

/// What must not change while a checkpoint holds mail, frames or positions of an endpoint.
std::string terms_of(const Contract& contract) {
  return fmt::format("{} {} with {} partitions", contract.durable ? "a durable" : "a plain",
                     contract.keyed ? "group" : "actor", contract.partitions);
}

/// Keeps two bridges of one runtime from sharing a name, which would leave one of them out of checkpoints.
class Claim {
 public:
  Claim(const Hub& hub, const std::string& name) : key_(&hub, name) {
    const std::scoped_lock lock(held().mutex);
    if (!held().keys.insert(key_).second) {
      fail(Error::invalid_argument, fmt::format("bridge: another bridge of this runtime has {}", name));
    }
  }
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim() {
    const std::scoped_lock lock(held().mutex);
    held().keys.erase(key_);
  }

 private:
  using Key = std::pair<const Hub*, std::string>;
  struct Held {
    std::mutex mutex;
    std::set<Key> keys;
  };

  /// It is never destroyed, since a bridge may be a static too.
  static Held& held() {
    static auto* const all = new Held;
    return *all;
  }

  Key key_;
};

class StandIn final : public HostActor {
 public:
  StandIn(ActingPost& post, Role role, const Contract& contract, Station& station, const std::string& name)
      : claim_(*station.hub, name), post_(post), role_(role), contract_(contract), clock_(station.clock) {
    spelling = [] { return std::string("troupe::Bridge"); };
  }

  // It has no supervisor, and all that it holds is its post's.
  void start(HostContext& /*context*/) override {}
  void restart(Error /*cause*/, HostContext& /*context*/) override {}
  void stop(Error /*reason*/, HostContext& /*context*/) override {}

  void handle(const Part* message, HostContext& /*context*/) override { post_.handle(message); }

  std::string save() override {
    std::string saved;
    put_text(saved, terms_of(contract_));
    put<u64>(saved, clock_.last().bits);
    post_.save(saved);
    return saved;
  }

  bool load(const std::string& saved, u32 version) override {
    if (version != kStandInSchema.version) return false;
    Reader reader(saved);
    if (const std::string_view terms = reader.text(); terms != terms_of(contract_)) {
      fail(Error::bad_checkpoint,
           fmt::format("bridge: '{}' was {}, and is now {}", contract_.name, terms, terms_of(contract_)));
    }
    clock_.observe({reader.get<u64>()});
    post_.load(reader);
    if (!reader.good())
      fail(Error::bad_checkpoint, fmt::format("bridge: the state of '{}' is cut short", contract_.name));
    return true;
  }

  [[nodiscard]] TypeInfo type() const override {
    TypeInfo info{kStandInSchema.name, kStandInSchema.version, 0, 0, {}, {}, spelling()};
    if (role_ == Role::import) info.messages = contract_.layouts;
    return info;
  }

 private:
  Claim claim_;
  ActingPost& post_;
  Role role_;
  const Contract& contract_;
  HybridClock& clock_;
};

}  // namespace

Address stand_in_for(ActingPost& post, Role role, const Contract& contract, Station& station,
                     const boost::asio::any_io_executor& executor) {
  Hub& hub = *station.hub;
  const std::string name =
      fmt::format("troupe.bridge.{}.{}.{}", role == Role::import ? "import" : "export", station.prefix, contract.name);
  const auto actor = [&] { return std::make_unique<StandIn>(post, role, contract, station, name); };
  Named entry{"Ref", kStandInSchema.name};
  try {
    const Address saved{hub.names.find(name, entry).value[0]};
    hub.host_actors.revive(saved, executor, actor());
    return saved;
  } catch (const Exception& error) {
    const bool has_lived = error.code() == Error::no_such_actor;
    if (!has_lived && error.code() != Error::no_such_name) throw;
    // Reading the log from its start would count its events again.
    if (has_lived && role == Role::durable_export) {
      fail(Error::bad_checkpoint, fmt::format("bridge: the position of '{}' ended with an earlier bridge; restore a "
                                              "checkpoint that was taken while that bridge lived",
                                              contract.name));
    }
  }
  entry.value[0] = hub.host_actors.spawn({}, executor, actor()).bits;
  hub.names.set(name, entry);
  return {entry.value[0]};
}

}  // namespace troupe::detail::bridge
