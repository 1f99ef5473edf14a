// Asks from the host: blocking, asynchronous, and on behalf of host actors.
#include <troupe/core/sending.hpp>

#include <condition_variable>

#include <troupe/core/error.hpp>
#include <troupe/core/hub.hpp>
#include <troupe/core/in_handler.hpp>
#include <troupe/core/patience.hpp>

namespace troupe::detail {
namespace {

class BlockingCall final : public Call {
 public:
  void complete(const Outcome& outcome) override {
    const std::scoped_lock lock(mutex_);
    outcome_ = outcome;
    arrived_.notify_one();
  }

  Outcome wait() {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, [&] { return outcome_.has_value(); });
    return outcome_.value_or(Outcome{});
  }

 private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::optional<Outcome> outcome_;
};

/// Polls for that long at most. The clock is first read after the time that a round trip takes.
template <class Ready>
bool spin(const Hub& hub, Duration time, Ready ready) {
  const int polls = hub.traits.shares_host_cores ? 64 : 512;
  for (Clock::time_point until;;) {
    for (int i = 0; i < polls; ++i) {
      if (ready()) return true;
      relax_core();
    }
    if (until == Clock::time_point{}) until = deadline_after(time);
    if (Clock::now() >= until) return false;
    if (hub.traits.shares_host_cores) std::this_thread::yield();
  }
}

void open_call(Hub& hub, const std::shared_ptr<Call>& call, Clock::time_point deadline,
               std::optional<u32> cell = std::nullopt) {
  if (hub.calls.open(call, deadline, cell)) hub.keeper.nudge();
}

std::optional<u32> address_by_cell(Hub& hub, Part* message, ReplyBy reply_by) {
  if (reply_by != ReplyBy::cell || Address{message->low}.pool() == kHostPool) return std::nullopt;
  const std::optional<u32> cell = hub.cells.take();
  if (cell) set_token(message, Token::of(Token::Kind::cell, *cell));
  return cell;
}

}  // namespace

void ask_through(Hub& hub, Gate& gate, Part* message, ReplyBy reply_by, Timeout timeout, Outcome& outcome,
                 Duration spin_time) {
  const HostSpan span(hub.tracer, "ask", {message->low});
  Duration limit = timeout.value_or(hub.options.timeout);
  const std::optional<u32> cell = address_by_cell(hub, message, reply_by);
  if (!cell) {
    const auto call = std::make_shared<BlockingCall>();
    address_by_mail(hub, message, call, limit);
    if (const Error error = send_through(hub, gate, first_message(message), limit); error != Error::none) {
      hub.calls.fail(*call, error);
    }
    spin(hub, std::min(limit, spin_time), [&] { return call->done(); });
    outcome = call->wait();
    return;
  }
  if (try_send_through(hub, gate, first_message(message)) != Error::none) {
    const Clock::time_point began = Clock::now();
    outcome.error = send_through(hub, gate, first_message(message), limit);
    if (outcome.error != Error::none) {
      hub.cells.give(*cell);
      return;
    }
    limit -= std::min<Duration>(limit, Clock::now() - began);
  }
  if (spin(hub, std::min(limit, spin_time), [&] { return hub.cells.collect(*cell, outcome); })) {
    hub.cells.give(*cell);
    return;
  }
  const auto call = std::make_shared<BlockingCall>();
  open_call(hub, call, deadline_after(limit - std::min(limit, spin_time)), cell);
  outcome = call->wait();
}

void ask(Hub& hub, Part* message, ReplyBy reply_by, Timeout timeout, Outcome& outcome, Duration spin_time) {
  if (in_handler) {
    outcome.error = Error::would_deadlock;
  } else if (Gate* gate = hub.gate_for({message->low})) {
    ask_through(hub, *gate, message, reply_by, timeout, outcome, spin_time);
  } else {
    outcome.error = hub.dead_letters.count(Error::no_such_actor, {message->low});
  }
}

void fail_ask(Error error, Address target) {
  const bool may_be_idle = error == Error::timed_out && target.pool() == kHostPool;
  fail(error,
       may_be_idle ? "ask of a host actor, whose executor must run, and which must be revived after a restore" : "ask");
}

std::optional<Vigil> start_ask(Hub& hub, Part* message, ReplyBy reply_by, const std::shared_ptr<Call>& call,
                               Timeout timeout) {
  const Duration limit = timeout.value_or(hub.options.timeout);
  const std::optional<u32> cell = address_by_cell(hub, message, reply_by);
  if (!cell) address_by_mail(hub, message, call, limit);
  if (const Error error = send_or_queue(hub, message); error != Error::none) {
    if (cell) hub.cells.give(*cell);
    hub.calls.fail(*call, error);
    return std::nullopt;
  }
  if (!cell) return std::nullopt;
  return Vigil(hub.shared_from_this(), call, *cell, limit);
}

Vigil::Vigil(std::shared_ptr<Hub> hub, std::shared_ptr<Call> call, u32 cell, Duration timeout)
    : hub_(std::move(hub)), call_(std::move(call)), cell_(cell), timeout_(timeout), began_(Clock::now()) {}

Vigil::~Vigil() {
  if (!call_) return;
  open_call(*hub_, call_, deadline_after(timeout_ - std::min<Duration>(timeout_, Clock::now() - began_)), cell_);
}

Vigil::State Vigil::poll(Outcome& outcome) {
  if (!hub_->cells.collect(cell_, outcome)) {
    return call_->done() || Clock::now() - began_ >= std::min(timeout_, kSpinTime) ? State::over : State::waiting;
  }
  hub_->cells.give(cell_);
  if (std::exchange(call_, nullptr)->settle([] { return true; })) return State::answered;
  hub_->dead_letters.count(Error::late_reply, {});
  return State::over;
}

void cancel(Hub& hub, Call& call) { hub.calls.fail(call, Error::cancelled); }

void address_by_mail(Hub& hub, Part* message, const std::shared_ptr<Call>& call, Duration timeout) {
  open_call(hub, call, deadline_after(timeout));
  set_token(message, Token::of(Token::Kind::mail, call->number));
}

}  // namespace troupe::detail
