// What the handler of a host actor can do beyond changing its own state.
#pragma once

#include <troupe/core/sending.hpp>
#include <troupe/core/supervising.hpp>
#include <troupe/core/tracer.hpp>
#include <troupe/kernels/tracing.hpp>
#include <troupe/kernels/watchers.hpp>

namespace troupe {

/// What `Mark` is to the handler of a host actor.
class [[nodiscard]] HostMark {
  friend class HostContext;
  HostMark(detail::Tracer& tracer, const char* name, detail::Address actor)
      : span_(tracer, name, actor, detail::Event::Is::mark) {}
  detail::HostSpan span_;
};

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
    return detail::send_or_queue(*inner_.hub, detail::letter_to<detail::Kind::tell>(to, message).parts);
  }

  /// The `Reply` carries `timed_out` if none comes within the timeout, or `Options::timeout`.
  template <class A, class To, class M>
  Error ask(const A& /*actor*/, const To& to, const M& message, std::uint64_t tag = 0,
            std::optional<Duration> timeout = std::nullopt) {
    using R = detail::ReplyTo<To, M>;
    auto letter = detail::letter_to<detail::Kind::ask>(to, message);
    const detail::Asker asker{
        inner_.self, {letter.parts[0].low}, tag, detail::reply_id<A, R>(), detail::kReplyValueWords<R>, 0};
    return detail::ask_for_actor(*inner_.hub, letter.parts, asker, timeout).error();
  }

  template <class R, class To, class M>
  Error forward(Request<R> request, const To& to, const M& message) {
    detail::check_forward<R, To, M>();
    const auto letter = detail::letter_to<detail::Kind::ask>(to, message, detail::Access::inner(request));
    return detail::send_or_queue(*inner_.hub, letter.parts);
  }

  template <class R>
    requires(!std::is_void_v<R>)
  Error answer(Request<R> request, const std::type_identity_t<Result<R>>& result) {
    detail::Outcome outcome{result.error()};
    std::memcpy(outcome.words.data(), static_cast<const void*>(&*result), sizeof(R));
    return detail::answer(*inner_.hub, detail::Access::inner(request), outcome, detail::kWordsOf<R>);
  }
  Error answer(Request<void> request, Error error = Error::none) {
    return request ? detail::answer(*inner_.hub, detail::Access::inner(request), {error}, 0) : Error::none;
  }

  [[nodiscard]] Duration now() const { return detail::runtime_now(*inner_.hub); }
  template <class To, class M>
  Result<Timer> tell_after(Duration delay, const To& to, const M& message) {
    return detail::tell_after(*inner_.hub, detail::letter_to<detail::Kind::tell>(to, message).parts, delay);
  }
  template <class To, class M>
  Result<Timer> tell_every(Duration period, const To& to, const M& message) {
    return detail::tell_every(*inner_.hub, detail::letter_to<detail::Kind::tell>(to, message).parts, period,
                              inner_.self);
  }
  Error cancel(Timer timer) { return detail::cancel_timer(*inner_.hub, timer, inner_.self); }

  template <class A, class M>
  Error subscribe(const A& /*actor*/, Topic<M> topic) {
    return detail::subscribe(*inner_.hub, detail::Access::inner(topic), inner_.self, detail::message_id<A, M>());
  }
  template <class M>
  void unsubscribe(Topic<M> topic) {
    detail::unsubscribe(*inner_.hub, detail::Access::inner(topic), inner_.self);
  }
  template <class M>
  Error publish(Topic<M> topic, const std::type_identity_t<M>& message) {
    return detail::publish(*inner_.hub, detail::publication(topic, message).parts);
  }

  template <class A>
  Result<Monitor> monitor(const A& /*watcher*/, AnyRef actor, std::uint64_t tag = 0) {
    auto letter = detail::watch_letter(detail::Access::inner(actor), {});
    const detail::Asker asker{inner_.self, detail::Access::inner(actor), tag, detail::message_id<A, Down>(), 0, 1};
    const Result<detail::u64> name = detail::ask_for_actor(*inner_.hub, letter.parts, asker, std::nullopt);
    return name ? Result<Monitor>(detail::Access::make<Monitor>(*name)) : Result<Monitor>(name.error());
  }
  Error cancel(Monitor monitor) { return detail::cancel_monitor(*inner_.hub, monitor); }

  template <std::size_t kSize>
  HostMark mark(const char (&name)[kSize]) const {
    detail::check_mark_name<kSize>();
    return {detail::tracer_of(*inner_.hub), name, inner_.self};
  }

  /// An exception that leaves a handler does the same, with `handler_threw`.
  void fail(Error cause) {
    inner_.failure = cause == Error::none ? Error::refused : cause;
    inner_.stopping = true;
  }
  Error kill(AnyRef actor) { return detail::kill(*inner_.hub, detail::Access::inner(actor)); }
  void stop(Supervisor supervisor) { detail::stop_supervisor(*inner_.hub, supervisor); }
  /// Stops and destroys this actor when the handler returns.
  void stop() { inner_.stopping = true; }
  template <class A>
  Error stop(Ref<A> actor) {
    const detail::u64 address = detail::Access::inner(actor).bits;
    return detail::send_or_queue(*inner_.hub, detail::stop_letter(address).parts);
  }
  template <class A>
  Error stop(KeyedRef<A> actor) {
    return detail::send_or_queue(*inner_.hub, detail::dismissal(actor).parts);
  }

 private:
  friend detail::Access;
  HostContext(detail::Hub* hub, detail::Address address) : inner_{hub, address} {}

  struct Inner {
    detail::Hub* hub;
    detail::Address self;
    bool stopping = false;
    Error failure = Error::none;
  } inner_;
};

}  // namespace troupe
