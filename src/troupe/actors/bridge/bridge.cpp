#include <troupe/actors/bridge/bridge.hpp>

#include <boost/asio/executor_work_guard.hpp>
#include <future>
#include <thread>

#include <troupe/actors/bridge/checks.hpp>
#include <troupe/actors/bridge/door.hpp>
#include <troupe/actors/bridge/intake.hpp>
#include <troupe/actors/bridge/outlet.hpp>

namespace troupe {
namespace detail::bridge {

/// Owns a bridge's thread, and all that runs on it.
class Node {
 public:
  Node(const std::shared_ptr<Hub>& hub, const BridgeOptions& options)
      : station_(hub, *io_, options), thread_([this] { run(); }) {}
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  ~Node() {
    boost::asio::post(*io_, [this] {
      io_->stop();
      for (const std::unique_ptr<Post>& post : posts_) post->close();
      station_.replies->send();
    });
    thread_.join();
    station_.replies->close();
    station_.connection.close();
    io_.reset();  // This stops the host actors, and waits for a checkpoint that is saving one.
  }

  template <class Export, class... Args>
  void add_export(const Contract& contract, const Args&... args) {
    const std::scoped_lock lock(opening_);
    if (exports_.contains(contract.name))
      fail(Error::invalid_argument, "bridge: '" + contract.name + "' is exported already");
    open(std::make_unique<Export>(station_, contract, args...));
    exports_.insert(contract.name);
    station_.connection.settle();
  }

  Address add_import(const Contract& contract) {
    const std::scoped_lock lock(opening_);
    if (imports_.contains(contract.name))
      fail(Error::invalid_argument, "bridge: '" + contract.name + "' is imported already");
    auto outlet = std::make_unique<Outlet>(station_, contract);
    const Outlet& opened = *outlet;
    open(std::move(outlet));
    return imports_[contract.name] = opened.address();
  }

  Address find_import(const std::string& name) {
    const std::scoped_lock lock(opening_);
    const auto found = imports_.find(name);
    if (found == imports_.end()) fail(Error::no_such_name, "bridge: '" + name + "' has not been imported");
    return found->second;
  }

  [[nodiscard]] BridgeStatus status() const { return station_.status(); }

 private:
  void run() {
    const auto work = boost::asio::make_work_guard(*io_);
    while (!io_->stopped()) {
      try {
        io_->run();
      } catch (const std::exception& error) {
        station_.report("the bridge's thread", error.what());
      }
    }
  }

  /// It opens on the bridge's thread, so that nothing reaches it before it is ready.
  void open(std::unique_ptr<Post> post) {
    check(in_handler ? Error::would_deadlock : station_.hub->refusal(), "bridge");
    std::packaged_task<Refusal()> task([&]() -> Refusal {
      try {
        posts_.emplace_back(std::move(post))->open();
        return {Error::none, {}};
      } catch (const Exception& error) {
        return {error_in(error), particulars_of(error)};
      }
    });
    std::future<Refusal> opened = task.get_future();
    boost::asio::post(*io_, [job = std::move(task)]() mutable { job(); });
    if (const Refusal outcome = opened.get(); outcome.error != Error::none) fail(outcome.error, outcome.cause);
  }

  std::unique_ptr<boost::asio::io_context> io_ = std::make_unique<boost::asio::io_context>(1);
  Station station_;
  std::vector<std::unique_ptr<Post>> posts_;
  std::mutex opening_;  // Guards the next two.
  std::set<std::string> exports_;
  std::map<std::string, Address> imports_;
  std::thread thread_;
};

}  // namespace detail::bridge

Bridge::Bridge(Runtime& runtime, const BridgeOptions& options) {
  detail::bridge::check_options(options);
  node_ = std::make_unique<detail::bridge::Node>(detail::Access::hub(runtime), options);
}

Bridge::~Bridge() = default;

BridgeStatus Bridge::status() const { return node_->status(); }

void Bridge::add_export(const detail::bridge::Contract& contract, detail::Directories target,
                        const ExportOptions& options) {
  const std::vector<std::uint32_t> owned = detail::bridge::check_export(contract, target, options);
  if (contract.durable) return node_->add_export<detail::bridge::Intake>(contract, target, owned, options);
  node_->add_export<detail::bridge::Door>(contract, target, owned);
}

detail::Address Bridge::add_import(const detail::bridge::Contract& contract) {
  detail::bridge::check_contract(contract);
  return node_->add_import(contract);
}

detail::Address Bridge::find_import(const std::string& name) const { return node_->find_import(name); }

}  // namespace troupe
