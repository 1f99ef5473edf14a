// The ways in which a message leaves the host: at once, after a wait, or through the backlog.
#include <troupe/core/sending.hpp>

#include <troupe/core/hub.hpp>
#include <troupe/core/in_handler.hpp>
#include <troupe/core/patience.hpp>

namespace troupe::detail {
namespace {

Error to_nowhere(Hub& hub) {
  hub.dead_letters.count(Error::no_such_actor);
  return hub.failure();
}

Error put_or_queue(Hub& hub, Gate& gate, Parts message) {
  if (const Error error = try_send_through(hub, gate, message); error != Error::full) return error;
  if (!hub.backlog.push(gate, message, nullptr)) return hub.dead_letters.count(Error::out_of_memory);
  hub.keeper.nudge();
  return Error::none;
}

Error queue_each(Hub& hub, Gate& gate, Parts messages) {
  Error first_error = Error::none;
  for (std::size_t at = 0; at < messages.size(); at += first_message(&messages[at]).size()) {
    const Error error = put_or_queue(hub, gate, first_message(&messages[at]));
    if (first_error == Error::none) first_error = error;
  }
  return first_error;
}

}  // namespace

Error try_send_through(Hub& hub, Gate& gate, Parts messages) {
  if (const Error failure = hub.failure(); failure != Error::none) return failure;
  return gate.try_put(messages) ? Error::none : Error::full;
}

Error try_send(Hub& hub, const Part* message) {
  Gate* gate = hub.gate_for({message->low});
  return gate != nullptr ? try_send_through(hub, *gate, first_message(message)) : to_nowhere(hub);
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
  return gate != nullptr ? send_through(hub, *gate, first_message(message)) : to_nowhere(hub);
}

Error send_or_queue(Hub& hub, const Part* message) {
  Gate* gate = hub.gate_for({message->low});
  return gate != nullptr ? put_or_queue(hub, *gate, first_message(message))
                         : hub.dead_letters.count(Error::no_such_actor);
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
  // Only the device can claim a ticket, and any pool will do. Always using one keeps answers in order.
  LivePool* pool = hub.pool(0);
  if (pool == nullptr) return hub.dead_letters.count(Error::late_reply);
  const Header header = Header::of(Kind::answer, slots_for(words, false), 0, outcome.error);
  Letter<kMaxSlots> letter;
  for (u32 i = 0; i < 2 * header.slots(); ++i) {
    letter.parts[i] = pack_part(i, header, token.bits, outcome.words.data(), words);
  }
  return put_or_queue(hub, pool->inlet(kAnswerLane), first_message(letter.parts));
}

}  // namespace troupe::detail
