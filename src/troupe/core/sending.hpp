// Sending and asking from the host, with the types erased. A message is given by its first part.
#pragma once

#include <memory>
#include <optional>

#include <troupe/core/call.hpp>
#include <troupe/core/gate.hpp>
#include <troupe/core/options.hpp>
#include <troupe/core/patience.hpp>
#include <troupe/kernels/keyed.hpp>
#include <troupe/kernels/topic.hpp>

namespace troupe::detail {

class Hub;

/// A timeout, or nothing for the one in `Options`.
using Timeout = std::optional<Duration>;

// In telling.cpp. A tell to a pool that does not exist succeeds and is a dead letter, as is one to an actor that does
// not.

/// Returns `full` rather than wait.
Error try_send(Hub& hub, const Part* message);
Error try_send_through(Hub& hub, Gate& gate, Parts messages);
/// Waits for room, except in a handler, where it queues.
Error send(Hub& hub, const Part* message);
Error send_through(Hub& hub, Gate& gate, Parts messages, Timeout timeout = std::nullopt);
/// Queues the message if there is no room. A failure is counted as a dead letter.
Error send_or_queue(Hub& hub, const Part* message);
/// The same past the ceiling, and while a shutdown drains.
void force_through(Hub& hub, Gate& gate, Parts message);
/// Completes `call` when the message is accepted.
void start_send(Hub& hub, const Part* message, const std::shared_ptr<Call>& call, Timeout timeout);

/// Answers on behalf of a host actor, with the first `words` of the outcome.
Error answer(Hub& hub, Token token, const Outcome& outcome, u32 words);

/// The runtime's own answer. If an actor's ask has completed already, nothing is lost and nothing counted.
void answer_quietly(Hub& hub, Token token, Error error);

// In asking.cpp.

/// Whether a reply can come straight to a cell. It cannot if the handler takes a `Request`, which may be answered
/// twice or never.
enum class ReplyBy : u8 { cell, mail };

/// Asks, polls for `spin_time` and then sleeps. These fill in the message's token.
void ask(Hub& hub, Part* message, ReplyBy reply_by, Timeout timeout, Outcome& outcome, Duration spin_time = kSpinTime);
void ask_through(Hub& hub, Gate& gate, Part* message, ReplyBy reply_by, Timeout timeout, Outcome& outcome,
                 Duration spin_time = kSpinTime);

[[noreturn]] void fail_ask(Error error, Address target);

/// An ask whose caller polls for a while, and then leaves it to the keeper.
class Vigil {
 public:
  Vigil(std::shared_ptr<Hub> hub, std::shared_ptr<Call> call, u32 cell, Duration timeout);
  Vigil(Vigil&&) noexcept = default;
  Vigil(const Vigil&) = delete;
  Vigil& operator=(const Vigil&) = delete;
  Vigil& operator=(Vigil&&) = delete;
  /// Hands the cell to the keeper if its reply has not been collected.
  ~Vigil();

  enum class State : u8 { waiting, answered, over };
  /// After `answered` the call is settled, and the caller completes it. After `over` it is someone else's to complete.
  State poll(Outcome& outcome);

 private:
  std::shared_ptr<Hub> hub_;
  std::shared_ptr<Call> call_;
  u32 cell_;
  Duration timeout_;
  Clock::time_point began_;
};

/// Asks without waiting. `call` completes in any case; if a vigil is returned, polling it makes that sooner.
std::optional<Vigil> start_ask(Hub& hub, Part* message, ReplyBy reply_by, const std::shared_ptr<Call>& call,
                               Timeout timeout);

/// Completes a call with `cancelled`, unless it has completed.
void cancel(Hub& hub, Call& call);

/// Opens the call before the message leaves, since the answer may come at once.
void address_by_mail(Hub& hub, Part* message, const std::shared_ptr<Call>& call, Duration timeout);

// In actor_call.cpp.

/// Asks or monitors on behalf of a host actor. Returns the token's bits.
Result<u64> ask_for_actor(Hub& hub, Part* message, const Asker& asker, Timeout timeout);
Error cancel_monitor(Hub& hub, Monitor monitor);
void cancel_monitors_of(Hub& hub, Address watcher);

// In host_timers.cpp.

Duration runtime_now(const Hub& hub);
Result<Timer> tell_after(Hub& hub, const Part* message, Duration delay);
/// The timer ends with its `owner`, if it has one.
Result<Timer> tell_every(Hub& hub, const Part* message, Duration period, Address owner);
Error cancel_timer(Hub& hub, Timer timer, Address caller);

// In topics.cpp.

/// The message is an ask whose token is the topic's name.
Error publish(Hub& hub, const Part* message);
Error subscribe(Hub& hub, u64 topic, Address actor, u32 id);
void unsubscribe(Hub& hub, u64 topic, Address actor);

/// Out of line, which g++ chooses in a large source, the letter would go through the stack at a third of the rate.
template <Kind kKind, class To, class M>
[[gnu::always_inline]] inline auto letter_to(const To& to, const M& message, Token token = {}) {
  const Destination at = destination<M>(to);
  return pack<kKind>(at.address.bits, at.id, addressed(to, message), token);
}

template <class M>
auto publication(Topic<M> topic, const M& message) {
  check_payload<M>();
  return pack<Kind::ask>(0, 0, message, {Access::inner(topic)});
}

}  // namespace troupe::detail
