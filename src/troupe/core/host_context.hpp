// What the handler of a host actor can do beyond changing its own state.
#pragma once

#include <troupe/core/host_actor.hpp>
#include <troupe/core/sending.hpp>
#include <troupe/kernels/actor_type.hpp>
#include <troupe/kernels/answer.hpp>
#include <troupe/kernels/ref.hpp>

namespace troupe {

/// Given to a host actor's handler that takes `troupe::HostContext&` last, and valid until it returns. Its calls mean
/// what those of `Context` do, and none of them waits.
class HostContext {
 public:
  HostContext(const HostContext&) = delete;
  HostContext(HostContext&&) = delete;
  HostContext& operator=(const HostContext&) = delete;
  HostContext& operator=(HostContext&&) = delete;
  ~HostContext() = default;

  template <class A>
  [[nodiscard]] Ref<A> self(const A& /*actor*/) const {
    return detail::Access::make<Ref<A>>(inner_.self);
  }

  template <class To, class M>
  Error tell(const To& to, const M& message) {
    const detail::Destination at = detail::destination<M>(to);
    return detail::send_or_queue(*inner_.hub, detail::pack<detail::Kind::tell>(at.address.bits, at.id, message).parts);
  }

  /// The `Reply` carries `timed_out` if none comes within `Options::timeout`.
  template <class A, class To, class M>
  Error ask(const A& /*actor*/, const To& to, const M& message, std::uint64_t tag = 0) {
    using R = detail::ReplyTo<To, M>;
    const detail::Destination at = detail::destination<M>(to);
    auto letter = detail::pack<detail::Kind::ask>(at.address.bits, at.id, message);
    return detail::ask_for_actor(*inner_.hub, letter.parts, inner_.self, detail::message_id<A, Reply<R>>(), tag,
                                 detail::kReplyValueWords<R>);
  }

  template <class R, class To, class M>
  Error forward(Request<R> request, const To& to, const M& message) {
    detail::check_forward<R, To, M>();
    const detail::Destination at = detail::destination<M>(to);
    const detail::Token token = detail::Access::inner(request);
    return detail::send_or_queue(*inner_.hub,
                                 detail::pack<detail::Kind::ask>(at.address.bits, at.id, message, token).parts);
  }

  template <class R>
  Error answer(Request<R> request, const std::type_identity_t<Result<R>>& result) {
    detail::Outcome outcome{result.error()};
    std::memcpy(outcome.words.data(), static_cast<const void*>(&*result), sizeof(R));
    return detail::answer(*inner_.hub, detail::Access::inner(request), outcome, detail::kWordsOf<R>);
  }
  Error answer(Request<void> request, Error error = Error::none) {
    return request ? detail::answer(*inner_.hub, detail::Access::inner(request), {error}, 0) : Error::none;
  }

  /// Stops and destroys this actor when the handler returns.
  void stop() { inner_.stopping = true; }
  template <class A>
  Error stop(Ref<A> actor) {
    const detail::u64 address = detail::Access::inner(actor).bits;
    return detail::send_or_queue(*inner_.hub, detail::pack<detail::Kind::stop>(address, 0, detail::Nothing{}).parts);
  }

 private:
  friend detail::Access;
  HostContext(detail::Hub* hub, detail::Address address) : inner_{hub, address} {}

  struct Inner {
    detail::Hub* hub;
    detail::Address self;
    bool stopping = false;
  } inner_;
};

namespace detail {

template <class A>
class HostActorOf final : public HostActor {
 public:
  template <class... Args>
  explicit HostActorOf(std::in_place_t /*tag*/, Args&&... args) : actor_(make(std::forward<Args>(args)...)) {}

  void start([[maybe_unused]] HostContext& context) override {
    if constexpr (requires { actor_.start(context); }) {
      actor_.start(context);
    } else if constexpr (requires { actor_.start(); }) {
      actor_.start();
    }
  }

  void handle(const Part* message, HostContext& context) override {
    const Token token = token_in(message);
    visit_type(typename A::Accepts{}, Header::in(*message).id(), [&](auto type) {
      using M = typename decltype(type)::type;
      call_handler(actor_, unpack<M>(message), token, context, [&](const auto& returned) {
        if (token.kind() != Token::Kind::none) context.answer(Access::make<Request<ReplyOf<A, M>>>(token), returned);
      });
    });
  }

 private:
  template <class... Args>
  static A make(Args&&... args) {
    if constexpr (std::is_aggregate_v<A> && !(sizeof...(Args) == 1 && (std::is_same_v<std::decay_t<Args>, A> && ...))) {
      return A{std::forward<Args>(args)...};
    } else {
      return A(std::forward<Args>(args)...);
    }
  }

  A actor_;
};

}  // namespace detail
}  // namespace troupe
