#include <troupe/core/host_actors.hpp>

#include <spdlog/logger.h>

#include <boost/asio/post.hpp>
#include <boost/asio/strand.hpp>
#include <optional>

#include <troupe/core/error.hpp>
#include <troupe/core/host_context.hpp>
#include <troupe/core/hub.hpp>
#include <troupe/core/in_handler.hpp>
#include <troupe/core/log.hpp>
#include <troupe/core/tenancy.hpp>

namespace troupe::detail {

namespace asio = boost::asio;

struct HostActors::Mailbox final : Tenant {
  void evict() override {
    if (const std::shared_ptr<Hub> live = hub.lock()) live->host_actors.evict(*this);
  }

  std::weak_ptr<Hub> hub;
  Address address;

  std::mutex mutex;  // Guards the next three.
  // Counts as work for its context, as a pending read does, until the actor stops.
  std::optional<asio::strand<asio::any_io_executor>> strand;
  std::vector<Part> incoming;
  bool scheduled = false;

  // Held while handlers run. It is recursive because a handler may destroy the runtime.
  std::recursive_mutex running;
  std::unique_ptr<HostActor> actor;
  std::vector<Part> batch;
  bool draining = false;
};

Address HostActors::spawn(const asio::any_io_executor& executor, std::unique_ptr<HostActor> actor) {
  const auto mailbox = std::make_shared<Mailbox>();
  mailbox->strand.emplace(asio::prefer(executor, asio::execution::outstanding_work_t::tracked));
  mailbox->actor = std::move(actor);
  mailbox->hub = hub_.weak_from_this();
  Tenant::move_in(mailbox, executor);
  {
    const std::scoped_lock lock(mutex_);
    check(hub_.failure(), "spawn_on_host");
    const u64 number = hub_.arena.world().salt + ++spawned_;
    mailbox->address = Address::of(kHostPool, 0, (number >> 32) % kGenerations, static_cast<u32>(number));
    mailboxes_.emplace(mailbox->address.bits, mailbox);
  }
  deliver(pack<Kind::sweep>(mailbox->address.bits, 0, Nothing{}).parts);
  return mailbox->address;
}

std::shared_ptr<HostActors::Mailbox> HostActors::find(u64 address) {
  const std::scoped_lock lock(mutex_);
  const auto found = mailboxes_.find(address);
  return found == mailboxes_.end() ? nullptr : found->second;
}

bool HostActors::keeps_up(u64 address) {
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
    if (!keeps_up(messages[at].low)) return false;
  }
  deliver(messages);
  return true;
}

void HostActors::deliver(Parts messages) {
  while (!messages.empty()) {
    std::size_t size = 0;
    while (size < messages.size() && messages[size].low == messages[0].low)
      size += first_message(&messages[size]).size();
    const Parts run = messages.first(size);
    messages = messages.subspan(size);

    if (const std::shared_ptr<Mailbox> mailbox = find(run[0].low)) {
      const std::scoped_lock lock(mailbox->mutex);
      if (mailbox->strand) {
        mailbox->incoming.insert(mailbox->incoming.end(), run.begin(), run.end());
        posted_ += run.size();
        if (!std::exchange(mailbox->scheduled, true)) schedule(mailbox);
        continue;
      }
    }
    for (std::size_t at = 0; at < run.size(); at += first_message(&run[at]).size()) bury(&run[at]);
  }
}

void HostActors::schedule(const std::shared_ptr<Mailbox>& mailbox) {
  if (!mailbox->strand) return;
  asio::post(*mailbox->strand, [weak = hub_.weak_from_this(), mailbox] {
    if (const std::shared_ptr<Hub> hub = weak.lock()) hub->host_actors.drain(mailbox);
  });
}

void HostActors::bury(const Part* message) {
  if (Header::in(*message).kind() == Kind::sweep) return;  // The order to start is the runtime's own.
  hub_.dead_letters.count(Error::no_such_actor);
  answer(hub_, token_in(message), {Error::no_such_actor}, 0);
}

/// Runs one message. True if a handler did.
bool HostActors::run(Mailbox& mailbox, const Part* message) {
  if (!mailbox.actor) {
    bury(message);
    return false;
  }
  const Kind kind = Header::in(*message).kind();
  auto context = Access::make<HostContext>(&hub_, mailbox.address);
  const auto report = [&](const char* what) {
    logger()->error("a host actor's handler threw: {}", what);
    answer(hub_, token_in(message), {Error::handler_threw}, 0);
  };
  try {
    if (kind == Kind::sweep) mailbox.actor->start(context);
    if (kind == Kind::tell || kind == Kind::ask) mailbox.actor->handle(message, context);
  } catch (const std::exception& error) {
    report(error.what());
  } catch (...) {
    report("something that is not a std::exception");
  }
  if (kind == Kind::stop || Access::inner(context).stopping) retire(mailbox);
  return kind == Kind::tell || kind == Kind::ask;
}

void HostActors::retire(Mailbox& mailbox) {
  mailbox.actor.reset();
  const std::scoped_lock lock(mutex_);
  mailboxes_.erase(mailbox.address.bits);
}

/// Stops an actor whose context is being destroyed.
void HostActors::evict(Mailbox& mailbox) {
  const std::scoped_lock running(mailbox.running);
  retire(mailbox);
  std::unique_lock lock(mailbox.mutex);
  mailbox.strand.reset();
  const std::vector<Part> left = std::exchange(mailbox.incoming, {});
  lock.unlock();
  for (std::size_t at = 0; at < left.size(); at += first_message(&left[at]).size()) bury(&left[at]);
  finished_ += left.size();
}

void HostActors::drain(const std::shared_ptr<Mailbox>& mailbox) {
  const std::scoped_lock running(mailbox->running);
  std::vector<Part>& batch = mailbox->batch;
  {
    const std::scoped_lock lock(mailbox->mutex);
    batch.swap(mailbox->incoming);
  }
  const bool was_in_handler = std::exchange(in_handler, true);
  mailbox->draining = true;
  u64 handled = 0;
  for (std::size_t at = 0; at < batch.size() && !closed_; at += first_message(&batch[at]).size()) {
    handled += run(*mailbox, &batch[at]) ? 1U : 0U;
  }
  if (closed_) mailbox->actor.reset();
  mailbox->draining = false;
  in_handler = was_in_handler;
  handled_ += handled;
  finished_ += batch.size();
  // The room of a burst is not kept, or idle actors together could hold many times the limit.
  if (batch.capacity() * sizeof(Part) > 256 * 1024) batch = std::vector<Part>();
  batch.clear();

  const std::scoped_lock lock(mailbox->mutex);
  mailbox->scheduled = !mailbox->incoming.empty();
  if (mailbox->scheduled) {
    schedule(mailbox);
  } else if (!mailbox->actor) {
    mailbox->strand.reset();
  }
}

std::size_t HostActors::close() {
  closed_ = true;
  std::unique_lock table(mutex_);
  const auto mailboxes = std::exchange(mailboxes_, {});
  table.unlock();
  std::size_t with_mail = 0;
  for (const auto& [address, mailbox] : mailboxes) {
    const std::scoped_lock running(mailbox->running);
    if (!mailbox->draining) mailbox->actor.reset();
    const std::scoped_lock lock(mailbox->mutex);
    with_mail += mailbox->incoming.empty() ? 0U : 1U;
    mailbox->strand.reset();
  }
  return with_mail;
}

}  // namespace troupe::detail
