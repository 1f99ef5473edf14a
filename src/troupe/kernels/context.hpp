// What a handler can do beyond changing its own state.
#pragma once

#include <troupe/kernels/actor_type.hpp>
#include <troupe/kernels/asking.hpp>
#include <troupe/kernels/herald.hpp>
#include <troupe/kernels/keyed.hpp>
#include <troupe/kernels/metering.hpp>
#include <troupe/kernels/publishing.hpp>
#include <troupe/kernels/view.hpp>
#include <troupe/kernels/watchers.hpp>

namespace troupe {
namespace detail {
template <class A>
class Turn;
}

/// Given to a handler that takes `troupe::Context&` last, and valid until it returns. No call waits for another actor.
/// A send that fails returns the cause and is counted as a dead letter.
class Context {
 public:
  Context(const Context&) = delete;
  Context(Context&&) = delete;
  Context& operator=(const Context&) = delete;
  Context& operator=(Context&&) = delete;
  ~Context() = default;

  /// This actor's address: `context.self(*this)`.
  template <class A>
  [[nodiscard]] TROUPE_INLINE Ref<A> self(const A& /*actor*/) const {
    return detail::Access::make<Ref<A>>(cell_.address);
  }
  /// The range that this actor was spawned in: `context.range(*this)`.
  template <class A>
  [[nodiscard]] TROUPE_INLINE Range<A> range(const A& /*actor*/) const {
    const detail::RangeHeader& header = cell_.header(site_.world());
    return detail::Access::make<Range<A>>(detail::Stretch{header.first, header.count});
  }
  /// This actor's index in its range.
  [[nodiscard]] TROUPE_INLINE std::uint32_t index() const { return cell_.place - cell_.header(site_.world()).place; }

  /// Sends to a `Ref`, `KeyedRef` or `Recipient`.
  template <class To, class M>
  TROUPE_INLINE Error tell(const To& to, const M& message) {
    const detail::Destination at = detail::destination<M>(to);
    return send(at.address, detail::pack<detail::Kind::tell>(at.address.bits, at.id, detail::addressed(to, message)));
  }

  /// Asks on behalf of `*this`. Unless it returns an error, the outcome arrives once, as a `Reply` with this tag.
  /// A host actor, or a handler that takes a `Request`, has `Options::timeout` to answer. Others always answer.
  template <class A, class To, class M>
  TROUPE_INLINE Error ask(const A& /*actor*/, const To& to, const M& message, std::uint64_t tag = 0) {
    const detail::Destination at = detail::destination<M>(to);
    const bool may_be_silent = at.keeps_request != 0 || at.address.pool() == detail::kHostPool;
    return ask_within<A>(to, message, tag, may_be_silent ? site_.world().timeout : detail::kNever);
  }
  /// The same, but the `Reply` carries `timed_out` if none has come by then. With no memory to keep a deadline in, it
  /// carries `out_of_memory` at once. Either way the message may still be handled. `Duration::max()` sets none.
  template <class A, class To, class M>
  TROUPE_INLINE Error ask(const A& /*actor*/, const To& to, const M& message, std::uint64_t tag, Duration timeout) {
    return ask_within<A>(to, message, tag,
                         timeout == Duration::max() ? detail::kNever : detail::nanoseconds_of(timeout));
  }

  /// Sends `message` so that its reply answers `request`. After an error the request is still the caller's to answer.
  template <class R, class To, class M>
  TROUPE_INLINE Error forward(Request<R> request, const To& to, const M& message) {
    detail::check_forward<R, To, M>();
    const detail::Destination at = detail::destination<M>(to);
    const detail::Token token = detail::Access::inner(request);
    return send(at.address,
                detail::pack<detail::Kind::ask>(at.address.bits, at.id, detail::addressed(to, message), token));
  }

  /// Answers a request with a value or an error.
  template <class R>
    requires(!std::is_void_v<R>)
  TROUPE_INLINE Error answer(Request<R> request, const std::type_identity_t<Result<R>>& outcome) {
    return conclude(detail::Access::inner(request), outcome);
  }
  TROUPE_INLINE Error answer(Request<void> request, Error error = Error::none) {
    return conclude(detail::Access::inner(request), error);
  }

  /// Sets aside memory so that this handler's next `sends` tells, forwards and stops cannot fail for lack of it.
  TROUPE_INLINE Error reserve(std::uint32_t sends) {
    if (sends <= reserved_) return Error::none;
    if (!detail::draw_mail(site_.world(), sends - reserved_)) return Error::out_of_memory;
    reserved_ = sends;
    return Error::none;
  }

  /// The time since the runtime started. It goes on from where it was in a checkpoint.
  [[nodiscard]] TROUPE_INLINE Duration now() const { return Duration(detail::runtime_now(site_.world())); }

  /// Sends a message after a delay, even if this actor has stopped by then.
  template <class To, class M>
  TROUPE_INLINE Result<Timer> tell_after(Duration delay, const To& to, const M& message) {
    return set_timer(to, message, [&](const detail::Parcel& parcel) {
      return detail::send_later(site_, parcel, detail::nanoseconds_of(delay));
    });
  }
  /// Sends a message once a period, until this actor cancels that, restarts or stops.
  template <class To, class M>
  TROUPE_INLINE Result<Timer> tell_every(Duration period, const To& to, const M& message) {
    if (period.count() <= 0) return Error::invalid_argument;
    return set_timer(to, message, [&](const detail::Parcel& parcel) {
      return detail::send_periodically(site_, cell_, parcel, detail::nanoseconds_of(period));
    });
  }
  /// Returns `too_late` if the message is on its way, and `not_owner` for the host's timers and others' periodic ones.
  TROUPE_INLINE Error cancel(Timer timer) {
    return detail::cancel_alarm(site_.world(), detail::Access::inner(timer), as_owner());
  }

  /// Has `*this` get what is published from now on, until it unsubscribes or stops. A second call changes nothing.
  template <class A, class M>
  TROUPE_INLINE Error subscribe(const A& /*actor*/, Topic<M> topic) {
    return detail::subscribe(site_, detail::Access::inner(topic), cell_, detail::message_id<A, M>());
  }
  /// It does nothing if this actor has not subscribed.
  template <class M>
  TROUPE_INLINE void unsubscribe(Topic<M> topic) {
    detail::unsubscribe(site_, detail::Access::inner(topic), cell_.address);
  }
  /// Sends to all subscribers, or after an error to none.
  template <class M>
  TROUPE_INLINE Error publish(Topic<M> topic, const std::type_identity_t<M>& message) {
    detail::check_payload<M>();
    const detail::u64 name = detail::Access::inner(topic);
    return detail::publish_words(site_, detail::pack<detail::Kind::ask>(0, 0, message, {name}).parts, name);
  }

  /// Spawns `count` copies of `A(args...)` in this pool.
  template <class A, class... Args>
  TROUPE_INLINE Result<Range<A>> spawn(Under under, std::uint32_t count, const Args&... args) {
    constexpr detail::u64 kKey = detail::kTypeKey<A>;
    detail::u32 type = 0;
    while (type < detail::kMaxTypes && site_.block->type_keys[type] != kKey) ++type;
    if (type == detail::kMaxTypes) return Error::not_in_pool;
    if (count == 0) return Range<A>{};
    const A prototype = detail::construct<A>(args...);
    const Result<detail::Address> first =
        detail::spawn_under(site_.world(), detail::id_of(under.supervisor),
                            detail::brood_of<A>(site_.lease->pool, type, count), &prototype, site_.home);
    if (!first) return first.error();
    return detail::Access::make<Range<A>>(detail::Stretch{*first, count});
  }
  template <class A, class... Args>
  TROUPE_INLINE Result<Range<A>> spawn(std::uint32_t count, const Args&... args) {
    return spawn<A>(Under{}, count, args...);
  }
  /// The same for one, whose memory is free again as soon as it stops.
  template <class A, class... Args>
  TROUPE_INLINE Result<Ref<A>> spawn_one(Under under, const Args&... args) {
    const Result<Range<A>> one = spawn<A>(under, 1, args...);
    return one ? Result<Ref<A>>((*one)[0]) : Result<Ref<A>>(one.error());
  }
  template <class A, class... Args>
  TROUPE_INLINE Result<Ref<A>> spawn_one(const Args&... args) {
    return spawn_one<A>(Under{}, args...);
  }

  /// Makes a supervisor, which lasts until it is stopped or gives up.
  TROUPE_INLINE Result<Supervisor> supervise(Under under, const Supervision& policy) {
    const auto made = detail::make_supervisor(site_.world(), policy, detail::id_of(under.supervisor), site_.home);
    if (!made) return made.error();
    return detail::Access::make<Supervisor>(made->name());
  }
  TROUPE_INLINE Result<Supervisor> supervise(const Supervision& policy) { return supervise({}, policy); }

  /// Fails when the handler returns: the ask gets `cause`, and the supervisor decides. With none, the actor stops.
  TROUPE_INLINE void fail(Error cause) {
    failure_ = cause == Error::none ? Error::refused : cause;
    stopping_ = true;
  }
  /// Stops this actor when the handler returns.
  TROUPE_INLINE void stop() { stopping_ = true; }
  /// Stops an actor after the messages that this one has already sent it.
  template <class A>
  TROUPE_INLINE Error stop(Ref<A> actor) {
    const detail::Address address = detail::Access::inner(actor);
    return send(address, detail::stop_letter(address.bits));
  }
  /// The same for the actor that has a key, if there is one.
  template <class A>
  TROUPE_INLINE Error stop(KeyedRef<A> actor) {
    return send(detail::Access::inner(actor).directory, detail::dismissal(actor));
  }
  /// Ends a supervisor, and stops all that is under it.
  TROUPE_INLINE void stop(Supervisor supervisor) {
    detail::PoolHerald herald(site_);
    detail::stop_supervisor(herald, detail::id_of(supervisor));
  }
  /// Stops an actor without waiting for its backlog. Its supervisor does not restart it.
  TROUPE_INLINE Error kill(AnyRef actor) { return detail::kill_from_pool(site_, detail::Access::inner(actor)); }

  /// Has `*this` get one `Down` with this tag when `actor` ends, or at once if it has. A restart is no end.
  template <class A>
  TROUPE_INLINE Result<Monitor> monitor(const A& /*watcher*/, AnyRef actor, std::uint64_t tag = 0) {
    const detail::Address address = detail::Access::inner(actor);
    const detail::Token token =
        detail::await_reply(site_, cell_, detail::message_id<A, Down>(), tag, detail::kReplyHeadWords);
    if (token.bits == 0) return Error::out_of_memory;
    const auto letter = detail::watch_letter(address, token);
    if (!detail::can_reach(site_.world(), address)) {
      detail::answer_quietly(site_, token, Error::no_such_actor);
    } else if (const Error error = send(address, letter, true); error != Error::none) {
      detail::withdraw_ticket(site_.world(), token);
      return error;
    }
    return detail::Access::make<Monitor>(token.bits);
  }
  /// Returns `too_late` if the `Down` is on its way.
  TROUPE_INLINE Error cancel(Monitor monitor) {
    return detail::cancel_alarm(site_.world(), detail::Access::inner(monitor), {});
  }

  /// Allocates a zeroed buffer that this actor owns, and that is freed when it stops or restarts.
  template <class T>
  TROUPE_INLINE Result<View<T>> allocate(std::size_t count) {
    const detail::u64 bytes = detail::buffer_bytes<T>(count);
    const detail::BufferId id = detail::allocate_owned(site_.world(), cell_, bytes, site_.home);
    if (id.granule == 0) return Error::out_of_memory;
    return detail::Access::make<View<T>>(detail::Extent{id, 0, bytes});
  }
  /// Opens a view. What is written is visible to whoever gets a message sent afterwards.
  template <class T>
  TROUPE_INLINE Span<T> open(View<T> view) {
    wrote_ = wrote_ || !std::is_const_v<T>;
    return detail::Access::make<Span<T>>(&site_.world(), detail::Access::inner(view));
  }
  /// Frees the whole buffer behind a view. It must be this actor's or nobody's.
  template <class T>
  TROUPE_INLINE Error free(View<T> view) {
    return hand_over(detail::Access::inner(view), detail::kFreedOwner);
  }
  /// Gives up a buffer, so that it outlives this actor and anyone may free or adopt it.
  template <class T>
  TROUPE_INLINE Error disown(View<T> view) {
    return hand_over(detail::Access::inner(view), 0);
  }
  /// Takes over a buffer that has no owner, such as one that the host allocated. In the hooks of a restart,
  /// it keeps one that the old state owned.
  template <class T>
  TROUPE_INLINE Error adopt(View<T> view) {
    return hand_over(detail::Access::inner(view), cell_.address.bits);
  }

  /// Begins a span in the trace, if one is on: `const auto parsing = context.mark("parse");`. The name must outlast it.
  template <std::size_t kSize>
  TROUPE_INLINE Mark mark(const char (&name)[kSize]) const {
    detail::check_mark_name<kSize>();
    return {site_, cell_.address, name, kSize - 1};
  }

  /// False on the CPU back end, and on WebGPU, whose pools run on the CPU.
  [[nodiscard]] TROUPE_INLINE static bool on_gpu() { return detail::kOnGpu; }
  /// The SM that runs this handler, or on the CPU the number of the pool's thread.
  [[nodiscard]] TROUPE_INLINE std::uint32_t processor() const { return detail::processor_id(site_.block_number()); }

 private:
  template <class A>
  friend class detail::Turn;
  template <class Threads>
  friend class Team;
  friend detail::Access;

  TROUPE_INLINE Context(const detail::Site& site, detail::Cell cell) : site_(site), cell_(cell) {}
  [[nodiscard]] TROUPE_INLINE const detail::Site& site() const { return site_; }

  template <detail::u32 kSlots>
  TROUPE_INLINE Error send(detail::Address to, const detail::Letter<kSlots>& letter, bool with_ticket = false) {
    detail::Inbox* inbox = detail::inbox_of(site_, to);
    if (inbox == nullptr || to.bits == 0) return detail::count_dead_letter(site_.world(), Error::no_such_actor, to);
    const bool prepaid = reserved_ != 0;
    const detail::Claim claim = detail::post(
        site_.world(), *inbox, letter, prepaid ? detail::Fund::prepaid : detail::Fund::ordinary, wrote_ || with_ticket);
    if (prepaid) reserved_ -= claim.pages;
    if (detail::is_traced(site_)) detail::call_apart<detail::trace_send>(site_, to, claim.sent);
    return claim.position != 0 ? Error::none : detail::count_dead_letter(site_.world(), Error::out_of_memory, to);
  }

  template <class A, class To, class M>
  TROUPE_INLINE Error ask_within(const To& to, const M& message, std::uint64_t tag, detail::u64 timeout) {
    using R = detail::ReplyTo<To, M>;
    constexpr detail::u32 kWords = detail::kWordsOf<Reply<R>>;
    const detail::Destination at = detail::destination<M>(to);
    const detail::Token token = detail::await_reply(site_, cell_, detail::reply_id<A, R>(), tag, kWords);
    if (token.bits == 0) return detail::count_dead_letter(site_.world(), Error::out_of_memory, at.address);
    const Error error =
        send(at.address, detail::pack<detail::Kind::ask>(at.address.bits, at.id, detail::addressed(to, message), token),
             true);
    if (error == Error::none) {
      detail::follow_up_ask(site_, token, kWords, timeout);
    } else {
      detail::withdraw_ticket(site_.world(), token);
    }
    return error;
  }

  template <class To, class M, class Set>
  TROUPE_INLINE Result<Timer> set_timer(const To& to, const M& message, Set set) {
    const detail::Destination at = detail::destination<M>(to);
    if (!detail::can_reach(site_.world(), at.address)) return Error::no_such_actor;
    const auto payload = detail::to_words(detail::addressed(to, message));
    constexpr detail::u32 kWords = detail::kWordsOf<std::remove_cvref_t<decltype(detail::addressed(to, message))>>;
    const detail::u64 name = set(detail::Parcel::of(detail::Kind::tell, at.address, at.id, payload.words, kWords));
    if (name == 0) return Error::out_of_memory;
    return detail::Access::make<Timer>(name);
  }

  [[nodiscard]] TROUPE_INLINE detail::Owner as_owner() const {
    detail::Owner owner = cell_.as_owner(site_.world());
    owner.legacy = legacy_;
    return owner;
  }

  template <class Outcome>
  TROUPE_INLINE Error conclude(detail::Token token, const Outcome& outcome) {
    return detail::answer_with(site_, token, outcome, wrote_);
  }

  TROUPE_INLINE Error hand_over(const detail::Extent& extent, detail::u64 heir) {
    return detail::hand_over(site_.world(), extent.buffer, as_owner(), heir);
  }

  detail::Site site_;
  detail::Cell cell_;
  detail::u32* legacy_ = nullptr;
  detail::u32 reserved_ = 0;
  Error failure_ = Error::none;
  bool wrote_ = false;
  bool stopping_ = false;
};

}  // namespace troupe
