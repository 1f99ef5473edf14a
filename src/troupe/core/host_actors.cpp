#include <troupe/core/mailbox.hpp>

#include <spdlog/fmt/fmt.h>

#include <boost/asio/post.hpp>

#include <troupe/core/error.hpp>
#include <troupe/core/hub.hpp>
#include <troupe/core/in_handler.hpp>
#include <troupe/core/patience.hpp>

namespace troupe::detail {
namespace {

/// Notes the time for the watchdog. Reading the clock takes as long as a quick handler, so after those it does so less.
class Pulse {
 public:
  explicit Pulse(Mailbox& mailbox) : since_(mailbox.busy_since) { since_ = last_; }
  Pulse(const Pulse&) = delete;
  Pulse& operator=(const Pulse&) = delete;
  ~Pulse() { since_ = Clock::time_point::max(); }

  void beat() {
    if (++skipped_ < interval_) return;
    const Clock::time_point now = Clock::now();
    interval_ = now - std::exchange(last_, now) < kSpinTime ? std::min(2 * interval_, 32U) : 1;
    skipped_ = 0;
    since_.store(now, std::memory_order_relaxed);
  }

 private:
  std::atomic<Clock::time_point>& since_;
  Clock::time_point last_ = Clock::now();
  u32 skipped_ = 0;
  u32 interval_ = 1;
};

}  // namespace

void Mailbox::evict() {
  if (const std::shared_ptr<Hub> live = hub.lock()) live->host_actors.evict(*this);
}

void HostActors::move_in(const std::shared_ptr<Mailbox>& mailbox, const boost::asio::any_io_executor& executor,
                         std::unique_ptr<HostActor> actor) {
  Tenant::move_in(mailbox, executor);
  HostTypeMeter& meter = hub_.host_meters.of(*actor);
  const std::scoped_lock lock(mailbox->mutex);
  mailbox->meter = &meter;
  meter.add(mailbox->incoming);
  mailbox->spelling = actor->spelling;
  mailbox->actor = std::move(actor);
  mailbox->strand.emplace(boost::asio::prefer(executor, boost::asio::execution::outstanding_work_t::tracked));
  mailbox->dormant = false;
  schedule(mailbox);
}

Address HostActors::spawn(Under under, const boost::asio::any_io_executor& executor, std::unique_ptr<HostActor> actor) {
  const auto mailbox = std::make_shared<Mailbox>();
  mailbox->hub = hub_.weak_from_this();
  mailbox->dormant = true;
  const std::scoped_lock running(mailbox->running);
  {
    const std::scoped_lock lock(mutex_);
    check(hub_.failure(), "spawn_on_host");
    const u64 number = hub_.arena.world().salt + ++spawned_;
    mailbox->address = Address::of(kHostPool, 0, (number >> 32) % kGenerations, static_cast<u32>(number));
    mailboxes_.emplace(mailbox->address.bits, mailbox);
  }
  order(mailbox->address, {0, 0, 1, Sweep::Op::birth});
  if (under.supervisor) {
    const Result<Membership> membership = enrol(hub_, under.supervisor, mailbox->address);
    if (!membership) evict(*mailbox);
    check(membership.error(), "spawn_on_host");
    mailbox->ties.membership = *membership;
  }
  move_in(mailbox, executor, std::move(actor));
  return mailbox->address;
}

std::shared_ptr<Mailbox> HostActors::find(u64 address) {
  const std::scoped_lock lock(mutex_);
  const auto found = mailboxes_.find(address);
  return found == mailboxes_.end() ? nullptr : found->second;
}

std::vector<std::shared_ptr<Mailbox>> HostActors::all() {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<Mailbox>> mailboxes;
  mailboxes.reserve(mailboxes_.size());
  for (const auto& [address, mailbox] : mailboxes_) mailboxes.push_back(mailbox);
  return mailboxes;
}

bool HostActors::keeps_up(const Part* message) {
  if (message->low != kHostSubscribers.bits) return is_idle(message->low);
  return std::ranges::all_of(hub_.topics.listeners(token_in(message).bits),
                             [&](auto one) { return is_idle(one.first); });
}

bool HostActors::is_idle(u64 address) {
  const std::shared_ptr<Mailbox> mailbox = find(address);
  if (!mailbox) return true;
  const std::scoped_lock lock(mailbox->mutex);
  return mailbox->incoming.empty();
}

bool HostActors::put(Parts messages) {
  const u64 finished = finished_.load();
  const u64 bytes = (posted() - finished) * sizeof(Part);
  // The second half of the limit is for actors that have nothing waiting.
  if (bytes > byte_limit_) return false;
  for (std::size_t at = 0; bytes > byte_limit_ / 2 && at < messages.size(); at += first_message(&messages[at]).size()) {
    if (!keeps_up(&messages[at])) return false;
  }
  deliver(messages);
  return true;
}

void HostActors::deliver(Parts messages) {
  const auto is_order = [](const Part& first) { return Header::in(first).kind() == Kind::order; };
  while (!messages.empty()) {
    std::size_t size = first_message(messages.data()).size();
    while (size < messages.size() && messages[size].low == messages[0].low && !is_order(messages[0]) &&
           !is_order(messages[size])) {
      size += first_message(&messages[size]).size();
    }
    const Parts run = messages.first(size);
    messages = messages.subspan(size);
    if (run[0].low == kHostSubscribers.bits) {
      each_message(run, [&](const Part* message) { hub_.topics.fan_out(message); });
    } else if (is_order(run[0]) && unpack<Sweep>(run.data()).op == Sweep::Op::stop) {
      enqueue(stop_letter(run[0].low).parts);
    } else if (!enqueue(run) && !is_order(run[0])) {
      each_message(run, [&](const Part* message) { bury(message); });
    }
  }
}

/// Takes one order, or messages for one actor. False if there is no such actor.
bool HostActors::enqueue(Parts run) {
  std::unique_lock table(mutex_);
  const auto found = mailboxes_.find(run[0].low);
  if (found == mailboxes_.end()) return false;
  const std::shared_ptr<Mailbox> mailbox = found->second;
  const std::scoped_lock lock(mailbox->mutex);
  table.unlock();  // Only now, so that whoever holds the table's mutex can wait out every delivery.
  if (!mailbox->strand && !mailbox->dormant) return false;
  if (Header::in(run[0]).kind() == Kind::order) {
    mailbox->orders.push_back(unpack<Sweep>(run.data()));
    mailbox->has_orders = true;
    ++posted_;
  } else {
    std::vector<Part>& incoming = mailbox->incoming;
    incoming.insert(incoming.end(), run.begin(), run.end());
    if (mailbox->meter != nullptr) mailbox->meter->add(run);
    // The device's clock drifts from the host's, so its dates are kept only for a trace, which has compared the two.
    const u32 date = hub_.tracer.on() ? 0 : hub_.tracer.date();
    for (std::size_t at = incoming.size() - run.size(); date != 0 && at < incoming.size();
         at += first_message(&incoming[at]).size())
      incoming[at + 1] = dated(incoming[at + 1], date);
    const u64 finished = finished_.load();
    const u64 queued = (posted_ += run.size()) - finished;
    if (queued > most_queued_.load(std::memory_order_relaxed)) most_queued_.store(queued, std::memory_order_relaxed);
  }
  schedule(mailbox);
  return true;
}

/// The caller holds the mailbox's mutex.
void HostActors::schedule(const std::shared_ptr<Mailbox>& mailbox) {
  if (!mailbox->strand || std::exchange(mailbox->scheduled, true)) return;
  boost::asio::post(*mailbox->strand, [weak = hub_.weak_from_this(), mailbox] {
    if (const std::shared_ptr<Hub> hub = weak.lock()) hub->host_actors.drain(mailbox);
  });
}

void HostActors::bury(const Part* message) {
  if (!Header::in(*message).is_watch()) hub_.dead_letters.count(Error::no_such_actor, {message->low});
  answer_quietly(hub_, token_in(message), Error::no_such_actor);
}

void HostActors::evict(Mailbox& mailbox) {
  const std::scoped_lock running(mailbox.running);
  retire(mailbox, Error::no_such_actor);
  std::unique_lock lock(mailbox.mutex);
  mailbox.strand.reset();
  mailbox.dormant = false;
  const std::vector<Part> left = std::exchange(mailbox.incoming, {});
  const std::size_t orders = std::exchange(mailbox.orders, {}).size();
  lock.unlock();
  if (mailbox.meter != nullptr) mailbox.meter->remove(left);
  each_message(left, [&](const Part* message) { bury(message); });
  finished_ += left.size() + orders;
  forget(mailbox);
}

void HostActors::forget(const Mailbox& mailbox) {
  const std::scoped_lock lock(mutex_);
  mailboxes_.erase(mailbox.address.bits);
}

void HostActors::obey_orders(Mailbox& mailbox) {
  std::unique_lock lock(mailbox.mutex);
  const std::deque<Sweep> orders = std::exchange(mailbox.orders, {});
  mailbox.has_orders = false;
  lock.unlock();
  for (const Sweep& order : orders) {
    if (!closed_) obey(mailbox, order);
  }
  finished_ += orders.size();
}

/// Returns how many parts of the batch it got through.
std::size_t HostActors::run_batch(Mailbox& mailbox) {
  const std::vector<Part>& batch = mailbox.batch;
  Pulse pulse(mailbox);
  u64 handled = 0;
  std::size_t at = 0;
  for (; !closed_ && !paused_; at += first_message(&batch[at]).size()) {
    if (mailbox.has_orders) obey_orders(mailbox);
    if (at == batch.size() || closed_ || mailbox.ties.restart_cause != Error::none) break;
    handled += run(mailbox, &batch[at]) ? 1U : 0U;
    pulse.beat();
  }
  handled_ += handled;
  return at;
}

void HostActors::drain(const std::shared_ptr<Mailbox>& mailbox) {
  const std::scoped_lock running(mailbox->running);
  std::vector<Part>& batch = mailbox->batch;
  // A checkpoint looks only at `incoming`, and sets the flag before it waits for `running`.
  if (const std::scoped_lock lock(mailbox->mutex); !paused_) batch.swap(mailbox->incoming);
  const bool was_in_handler = std::exchange(in_handler, true);
  mailbox->draining = true;
  const std::size_t done = run_batch(*mailbox);
  if (closed_) mailbox->actor.reset();
  mailbox->draining = false;
  in_handler = was_in_handler;
  mailbox->meter->remove(Parts(batch).first(done));
  finished_ += done;

  std::unique_lock lock(mailbox->mutex);
  if (done != batch.size()) {
    batch.erase(batch.begin(), batch.begin() + static_cast<std::ptrdiff_t>(done));
    batch.insert(batch.end(), mailbox->incoming.begin(), mailbox->incoming.end());
    batch.swap(mailbox->incoming);
  }
  // The room of a burst is not kept, or idle actors together could hold many times the limit.
  if (batch.capacity() * sizeof(Part) > 256 * 1024) batch = std::vector<Part>();
  batch.clear();
  mailbox->scheduled = false;
  const bool suspended = mailbox->ties.restart_cause != Error::none;
  if (!mailbox->orders.empty() || (!mailbox->incoming.empty() && !suspended)) {
    if (!paused_ && !closed_) schedule(mailbox);
  } else if (!mailbox->actor) {
    mailbox->strand.reset();
    lock.unlock();
    forget(*mailbox);
  }
}

Health HostActors::health(Clock::time_point limit) {
  for (const std::shared_ptr<Mailbox>& mailbox : all()) {
    if (mailbox->busy_since.load() >= limit) continue;
    const std::scoped_lock lock(mailbox->mutex);
    return {Health::State::stalled, fmt::format("a handler of the host actor {} has not returned", mailbox->spelling()),
            Access::make<AnyRef>(mailbox->address)};
  }
  return {};
}

bool HostActors::close(Clock::time_point deadline) {
  closed_ = true;
  std::unique_lock table(mutex_);
  const auto mailboxes = std::exchange(mailboxes_, {});
  table.unlock();
  bool clean = true;
  for (const auto& [address, mailbox] : mailboxes) {
    // A handler that is still running has the actor destroyed when it returns.
    const auto running = lock_before(mailbox->running, deadline);
    if (running && !mailbox->draining) mailbox->actor.reset();
    const std::scoped_lock lock(mailbox->mutex);
    clean = clean && running && mailbox->incoming.empty();
    mailbox->strand.reset();
  }
  return clean;
}

}  // namespace troupe::detail
