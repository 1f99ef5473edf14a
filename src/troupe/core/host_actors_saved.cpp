// Host actors on their way into a checkpoint and out of one.
#include <troupe/core/mailbox.hpp>

#include <spdlog/fmt/fmt.h>

#include <troupe/core/error.hpp>
#include <troupe/core/hub.hpp>
#include <troupe/core/patience.hpp>

namespace troupe::detail {

void HostActors::pause(Clock::time_point deadline) {
  paused_ = true;
  for (const std::shared_ptr<Mailbox>& mailbox : all()) {
    if (!lock_before(mailbox->running, deadline)) {
      fail(Error::timed_out, "checkpoint: a handler of a host actor has not returned");
    }
  }
}

std::vector<SavedHostActor> HostActors::describe(const std::set<u64>& named) {
  std::vector<SavedHostActor> actors;
  for (const std::shared_ptr<Mailbox>& mailbox : all()) {
    const std::scoped_lock running(mailbox->running);
    if (mailbox->retired) continue;
    HostActorTies& ties = actors.emplace_back(SavedHostActor{mailbox->address, mailbox->ties}).ties;
    if (!mailbox->actor || !named.contains(mailbox->address.bits)) continue;
    check_storable(ties.type = mailbox->actor->type());
    ties.saved = mailbox->actor->save();
  }
  return actors;
}

void HostActors::resume() {
  paused_ = false;
  for (const std::shared_ptr<Mailbox>& mailbox : all()) {
    const std::scoped_lock lock(mailbox->mutex);
    if (!mailbox->incoming.empty() || !mailbox->orders.empty()) schedule(mailbox);
  }
}

std::unique_lock<std::mutex> HostActors::save(std::vector<Part>& messages, u64& spawned) {
  std::unique_lock table(mutex_);
  spawned = spawned_;
  for (const auto& [address, mailbox] : mailboxes_) {
    const std::scoped_lock lock(mailbox->mutex);
    for (const Sweep& order : mailbox->orders) append(messages, pack<Kind::order>(address, 0, order).parts);
    append(messages, mailbox->incoming);
  }
  return table;
}

void HostActors::restore(const std::vector<SavedHostActor>& actors, u64 spawned) {
  const std::scoped_lock lock(mutex_);
  spawned_ = spawned;
  for (const SavedHostActor& actor : actors) {
    const auto mailbox = mailboxes_[actor.address.bits] = std::make_shared<Mailbox>();
    mailbox->hub = hub_.weak_from_this();
    mailbox->address = actor.address;
    mailbox->ties = actor.ties;
    mailbox->dormant = true;
  }
}

void HostActors::drop_unnamed(const std::set<u64>& named) {
  for (const std::shared_ptr<Mailbox>& mailbox : all()) {
    if (!named.contains(mailbox->address.bits)) evict(*mailbox);
  }
}

void HostActors::revive(Address address, const boost::asio::any_io_executor& executor,
                        std::unique_ptr<HostActor> actor) {
  constexpr const char* kNotDormant = "revive: the name is not that of a host actor that waits in a checkpoint";
  const std::shared_ptr<Mailbox> mailbox = find(address.bits);
  if (!mailbox) fail(Error::no_such_actor, kNotDormant);
  const std::scoped_lock running(mailbox->running);
  if (mailbox->actor || mailbox->retired) fail(Error::no_such_actor, kNotDormant);
  const TypeInfo& stored = mailbox->ties.type;
  check_messages(stored, actor->type());
  if (!actor->load(mailbox->ties.saved, stored.version)) {
    fail(Error::bad_checkpoint,
         fmt::format("it holds version {} of the host actor '{}', and the program has version {}; "
                     "give it a load(saved, version)",
                     stored.version, stored.name, actor->type().version));
  }
  mailbox->ties.saved.clear();
  move_in(mailbox, executor, std::move(actor));
}

bool HostActors::used() {
  const std::scoped_lock lock(mutex_);
  return spawned_ != 0;
}

}  // namespace troupe::detail
