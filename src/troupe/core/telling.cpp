// The ways in which a message leaves the host: at once, after a wait, or through the backlog.
#include <troupe/core/sending.hpp>

#include <boost/container/small_vector.hpp>

#include <troupe/core/hub.hpp>
#include <troupe/core/in_handler.hpp>
#include <troupe/core/patience.hpp>

namespace troupe::detail {
namespace {

Error to_nowhere(Hub& hub, const Part* message) {
  hub.dead_letters.count(Error::no_such_actor, {message->low});
  return hub.refusal();
}

/// Dates the messages, so that the trace can find their handlers.
[[gnu::noinline]] bool put_traced(Tracer& tracer, Gate& gate, Parts messages) {
  boost::container::small_vector<Part, 2 * kMaxSlots> copies(messages.begin(), messages.end());
  Event event = HostSpan::event_of(Event::Is::send, {}, tracer.now());
  event.sent = tracer.date_of(event.began);
  const auto is_for_actor = [](const Part& first) {
    const Kind kind = Header::in(first).kind();
    return first.low != 0 && (kind == Kind::tell || kind == Kind::ask);
  };
  for (std::size_t at = 0; at < copies.size(); at += first_message(&copies[at]).size()) {
    if (is_for_actor(copies[at])) copies[at + 1] = dated(copies[at + 1], event.sent);
  }
  const bool put = gate.try_put({copies.data(), copies.size()});
  each_message(put ? messages : Parts(), [&](const Part* message) {
    event.actor = message->low;
    if (is_for_actor(*message)) tracer.add_own(event);
  });
  return put;
}

Error put_or_queue(Hub& hub, Gate& gate, Parts message) {
  if (const Error error = try_send_through(hub, gate, message); error != Error::full) return error;
  if (!hub.backlog.push(gate, message, nullptr)) return hub.dead_letters.count(Error::out_of_memory, {message[0].low});
  hub.keeper.nudge();
  return Error::none;
}

Error queue_each(Hub& hub, Gate& gate, Parts messages) {
  Error first_error = Error::none;
  each_message(messages, [&](const Part* message) {
    const Error error = put_or_queue(hub, gate, first_message(message));
    if (first_error == Error::none) first_error = error;
  });
  return first_error;
}

/// Only the device can claim a ticket, and any pool will do. Always using one keeps answers in order.
Error answer_ticket(Hub& hub, Token token, const Outcome& outcome, u32 words, u32 id) {
  LivePool* pool = hub.pool(0);
  if (pool == nullptr) return hub.dead_letters.count(Error::late_reply, {});
  const Header header = Header::of(Kind::answer, slots_for(words, false), id, outcome.error);
  const auto letter = wrap({{token.bits}, header, outcome.words.data(), words});
  force_through(hub, pool->inlet(kAnswerLane), first_message(letter.parts));
  return hub.failure();
}

}  // namespace

Error try_send_through(Hub& hub, Gate& gate, Parts messages) {
  if (const Error failure = gate.is_control ? hub.failure() : hub.refusal(); failure != Error::none) return failure;
  const bool put = hub.tracer.on() ? put_traced(hub.tracer, gate, messages) : gate.try_put(messages);
  return put ? Error::none : Error::full;
}

Error try_send(Hub& hub, const Part* message) {
  Gate* gate = hub.gate_for({message->low});
  return gate != nullptr ? try_send_through(hub, *gate, first_message(message)) : to_nowhere(hub, message);
}

Error send_through(Hub& hub, Gate& gate, Parts messages, Timeout timeout) {
  if (try_send_through(hub, gate, messages) == Error::none) return Error::none;
  if (in_handler) return queue_each(hub, gate, messages);
  for (Patience patience(timeout.value_or(hub.options.timeout));;) {
    if (const Error error = try_send_through(hub, gate, messages); error != Error::full) return error;
    if (!patience.wait()) return Error::timed_out;
  }
}

Error send(Hub& hub, const Part* message) {
  Gate* gate = hub.gate_for({message->low});
  return gate != nullptr ? send_through(hub, *gate, first_message(message)) : to_nowhere(hub, message);
}

Error send_or_queue(Hub& hub, const Part* message) {
  Gate* gate = hub.gate_for({message->low});
  return gate != nullptr ? put_or_queue(hub, *gate, first_message(message))
                         : hub.dead_letters.count(Error::no_such_actor, {message->low});
}

void force_through(Hub& hub, Gate& gate, Parts message) {
  if (hub.failure() != Error::none || gate.try_put(message)) return;
  hub.backlog.push(gate, message, nullptr, true);
  hub.keeper.nudge();
}

void start_send(Hub& hub, const Part* message, const std::shared_ptr<Call>& call, Timeout timeout) {
  if (const Error error = try_send(hub, message); error != Error::full) {
    call->finish({error});
    return;
  }
  hub.calls.open(call, deadline_after(timeout.value_or(hub.options.timeout)));
  if (!hub.backlog.push(*hub.gate_for({message->low}), first_message(message), call)) {
    hub.calls.fail(*call, Error::out_of_memory);
  }
  hub.keeper.nudge();
}

Error answer(Hub& hub, Token token, const Outcome& outcome, u32 words) {
  if (token.kind() == Token::Kind::none) return Error::none;
  if (token.kind() == Token::Kind::mail) return hub.calls.answer(token.number(), outcome);
  return answer_ticket(hub, token, outcome, words, 0);
}

void answer_quietly(Hub& hub, Token token, Error error) {
  if (token.kind() == Token::Kind::ticket) {
    answer_ticket(hub, token, {error}, 0, kWatchId);
  } else {
    answer(hub, token, {error}, 0);
  }
}

}  // namespace troupe::detail
