#include <troupe/core/actor_call.hpp>

#include <troupe/core/hub.hpp>
#include <troupe/core/sending.hpp>
#include <troupe/kernels/watchers.hpp>

namespace troupe::detail {

void ActorCall::complete(const Outcome& outcome) {
  std::array<u32, kReplyHeadWords + kMaxMessageWords> words{
      static_cast<u32>(asker_.tag), static_cast<u32>(asker_.tag >> 32), static_cast<u32>(outcome.error)};
  std::ranges::copy(outcome.words, words.begin() + kReplyHeadWords);
  const auto letter =
      wrap(Parcel::of(Kind::tell, asker_.actor, asker_.id, words.data(), kReplyHeadWords + asker_.value_words));
  hub_.host_actors.deliver(first_message(letter.parts));
}

Result<u64> ask_for_actor(Hub& hub, Part* message, const Asker& asker, Timeout timeout) {
  const auto call = std::make_shared<ActorCall>(hub, asker);
  const bool watches = asker.watches != 0;
  address_by_mail(hub, message, call, watches ? Duration::max() : timeout.value_or(hub.options.timeout));
  if (watches && hub.gate_for({message->low}) == nullptr) {
    hub.calls.fail(*call, Error::no_such_actor);
  } else if (const Error error = send_or_queue(hub, message);
             error != Error::none && hub.calls.withdraw(call->number)) {
    return error;  // The asker gets either this or a reply, never both.
  }
  return Token::of(Token::Kind::mail, call->number).bits;
}

Error cancel_monitor(Hub& hub, Monitor monitor) {
  const Token token{Access::inner(monitor)};
  if (token.kind() != Token::Kind::mail) return cancel_timer(hub, Access::make<Timer>(token.bits), {});
  const std::shared_ptr<Call> call = hub.calls.withdraw(token.number());
  if (!call) return Error::too_late;
  // A host actor finds out for itself.
  if (const Address target = call->asker()->target; hub.pool(target.pool()) != nullptr) {
    force_through(hub, *hub.gate_for(target), watch_letter(target, {}, token).parts);
  }
  return Error::none;
}

void cancel_monitors_of(Hub& hub, Address watcher) {
  for (const u64 number : hub.calls.monitors_of(watcher)) {
    cancel_monitor(hub, Access::make<Monitor>(Token::of(Token::Kind::mail, number).bits));
  }
}

}  // namespace troupe::detail
