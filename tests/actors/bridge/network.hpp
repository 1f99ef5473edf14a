// The fixture of the bridge's tests, with a client that sends whatever bytes it is given.
#pragma once

#include <utility>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/use_future.hpp>
#include <troupe/actors/bridge/connection.hpp>
#include <troupe/actors/bridge/wire.hpp>

#include "backends/on_each_backend.hpp"
#include "processes.hpp"
#include "site.hpp"
#include "skipping.hpp"

namespace accounts {

namespace wire = troupe::detail::bridge;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using processes::Child;
using processes::NatsServer;
using testing::Contains;
using testing::HasSubstr;
using troupe::Error;

inline auto FailsWith(Error error) { return ::FailsWith(error, ""); }

/// Polls until the condition holds. False if it does not within a time that no loaded machine needs.
template <class Condition>
[[nodiscard]] bool eventually(Condition condition) {
  for (const auto deadline = Clock::now() + 30s; !condition(); std::this_thread::sleep_for(2ms)) {
    if (Clock::now() > deadline) return false;
  }
  return true;
}

[[nodiscard]] inline bool has_problem(const Site& site, const std::string& text) {
  return eventually([&] { return testing::Value(site.bridge->status().problems, Contains(HasSubstr(text))); });
}

template <class M>
std::string_view bytes_of(const M& message) {
  return {reinterpret_cast<const char*>(&message), sizeof message};
}

inline std::string frame_of(const wire::Record& record, u64 sender = 0, u64 first = 0) {
  std::string frame = wire::begin_frame(sender, first, "");
  wire::add_record(frame, record);
  return frame;
}

class RawClient {
 public:
  explicit RawClient(const troupe::BridgeOptions& options) : connection(io_, options) {}

  wire::Packet request(const std::string& subject, std::string_view data) {
    heard_.clear();
    connection.publish(subject, data, inbox_ + "reply");
    if (!run_until([&] { return !heard_.empty(); })) throw std::runtime_error("no answer from " + subject);
    return heard_.front();
  }

  template <class Condition>
  [[nodiscard]] bool run_until(Condition condition) {
    return eventually([&] { return io_.poll(), condition(); });
  }

 private:
  boost::asio::io_context io_;
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> work_{io_.get_executor()};
  std::vector<wire::Packet> heard_;

 public:
  wire::Connection connection;

 private:
  std::string inbox_ = connection.open_inbox([this](wire::Packet& packet) { heard_.push_back(packet); });
};

class Network : public OnEachBackend {
 protected:
  void SetUp() override {
    OnEachBackend::SetUp();
    if (!IsSkipped() && processes::find_program("nats-server").empty()) skip_for_lack_of("nats-server");
  }

  /// It starts when it is first used, with `settings`.
  NatsServer& server() {
    if (!server_) server_ = std::make_unique<NatsServer>(settings, jetstream);
    return *server_;
  }
  troupe::BridgeOptions options() { return {.servers = {server().url()}}; }
  /// With the least `queue_limit`.
  troupe::BridgeOptions tight_options() { return {.servers = {server().url()}, .queue_limit = 64 << 10}; }
  Site site(const std::filesystem::path& checkpoint = {}) { return {device(), options(), checkpoint}; }

  std::string settings;
  bool jetstream = true;
  ScratchFolder folder;

 private:
  std::unique_ptr<NatsServer> server_;
};

}  // namespace accounts
