// What a handler can do beyond changing its own state.
#pragma once

#include <troupe/kernels/actor_type.hpp>
#include <troupe/kernels/answer.hpp>
#include <troupe/kernels/ref.hpp>
#include <troupe/kernels/view.hpp>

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
    return detail::Access::make<Range<A>>(detail::Stretch{{header.first}, header.count});
  }
  /// This actor's index in its range.
  [[nodiscard]] TROUPE_INLINE std::uint32_t index() const {
    return cell_.address.cell() - detail::Address{cell_.header(site_.world()).first}.cell();
  }

  /// Sends to a `Ref` or `Recipient`.
  template <class To, class M>
  TROUPE_INLINE Error tell(const To& to, const M& message) {
    const detail::Destination at = detail::destination<M>(to);
    return send(at.address, detail::pack<detail::Kind::tell>(at.address.bits, at.id, message));
  }

  /// Asks on behalf of `*this`. Unless it returns an error, the outcome arrives once, as a `Reply` with this tag.
  template <class A, class To, class M>
  TROUPE_INLINE Error ask(const A& /*actor*/, const To& to, const M& message, std::uint64_t tag = 0) {
    using R = detail::ReplyTo<To, M>;
    const detail::Token token =
        detail::open_ticket(site_, cell_.address, detail::message_id<A, Reply<R>>(), tag, detail::kReplyValueWords<R>);
    if (token.bits == 0) return detail::count_dead_letter(site_.world(), Error::out_of_memory);
    const Error error = forward(detail::Access::make<Request<R>>(token), to, message);
    if (error != Error::none) detail::discard_ticket(site_.world(), token);
    return error;
  }

  /// Sends `message` so that its reply answers `request`. After an error the request is still the caller's to answer.
  template <class R, class To, class M>
  TROUPE_INLINE Error forward(Request<R> request, const To& to, const M& message) {
    detail::check_forward<R, To, M>();
    const detail::Destination at = detail::destination<M>(to);
    const detail::Token token = detail::Access::inner(request);
    return send(at.address, detail::pack<detail::Kind::ask>(at.address.bits, at.id, message, token));
  }

  /// Answers a request with a value or an error.
  template <class R>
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

  /// Spawns `count` copies of `A(args...)` in this pool.
  template <class A, class... Args>
  TROUPE_INLINE Result<Range<A>> spawn(std::uint32_t count, const Args&... args) {
    constexpr detail::u64 kKey = detail::kTypeKey<A>;
    detail::u32 type = 0;
    while (type < detail::kMaxTypes && site_.block->type_keys[type] != kKey) ++type;
    if (type == detail::kMaxTypes) return Error::not_in_pool;
    if (count == 0) return Range<A>{};
    const A prototype = detail::construct<A>(args...);
    const detail::Address first =
        detail::spawn_range(site_.world(), detail::brood_of<A>(site_.lease->pool, type, count), &prototype, site_.home);
    if (first.bits == 0) return Error::out_of_memory;
    return detail::Access::make<Range<A>>(detail::Stretch{first, count});
  }
  template <class A, class... Args>
  TROUPE_INLINE Result<Ref<A>> spawn_one(const Args&... args) {
    const Result<Range<A>> one = spawn<A>(1, args...);
    return one ? Result<Ref<A>>((*one)[0]) : Result<Ref<A>>(one.error());
  }

  /// Stops this actor when the handler returns.
  TROUPE_INLINE void stop() { stopping_ = true; }
  /// Stops an actor after the messages that this one has already sent it.
  template <class A>
  TROUPE_INLINE Error stop(Ref<A> actor) {
    const detail::Address address = detail::Access::inner(actor);
    return send(address, detail::pack<detail::Kind::stop>(address.bits, 0, detail::Nothing{}));
  }

  /// Allocates a zeroed buffer that this actor owns, and that is freed when it stops.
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
  /// Takes over a buffer that has no owner, such as one that the host allocated.
  template <class T>
  TROUPE_INLINE Error adopt(View<T> view) {
    return hand_over(detail::Access::inner(view), cell_.address.bits);
  }

  [[nodiscard]] TROUPE_INLINE static bool on_gpu() { return detail::kOnGpu; }
  /// The SM that runs this handler, or on the CPU the number of the pool's thread.
  [[nodiscard]] TROUPE_INLINE std::uint32_t processor() const {
    return detail::processor_id(site_.home >> detail::kHomeShift);
  }
  /// The device's clock. Only differences mean anything.
  [[nodiscard]] TROUPE_INLINE static std::uint64_t now_ns() { return detail::now_ns(); }

 private:
  template <class A>
  friend class detail::Turn;

  TROUPE_INLINE Context(const detail::Site& site, detail::Cell cell) : site_(site), cell_(cell) {}

  template <detail::u32 kSlots>
  TROUPE_INLINE Error send(detail::Address to, const detail::Letter<kSlots>& letter) {
    detail::Inbox* inbox = detail::inbox_of(site_, to);
    if (inbox == nullptr || to.bits == 0) return detail::count_dead_letter(site_.world(), Error::no_such_actor);
    if (wrote_) detail::release_fence();  // Pairs with the acquire in `pin`.
    const bool prepaid = reserved_ != 0;
    const detail::Claim claim =
        detail::post(site_.world(), *inbox, letter, prepaid ? detail::Fund::prepaid : detail::Fund::ordinary);
    if (prepaid) reserved_ -= claim.pages;
    return claim.position != 0 ? Error::none : detail::count_dead_letter(site_.world(), Error::out_of_memory);
  }

  template <class Outcome>
  TROUPE_INLINE Error conclude(detail::Token token, const Outcome& outcome) {
    if (wrote_) detail::release_fence();  // As in `send`.
    return detail::answer_with(site_, token, outcome);
  }

  TROUPE_INLINE Error hand_over(const detail::Extent& extent, detail::u64 heir) {
    return detail::hand_over(site_.world(), extent.buffer, cell_.as_owner(site_.world()), heir);
  }

  detail::Site site_;
  detail::Cell cell_;
  detail::u32 reserved_ = 0;
  bool wrote_ = false;
  bool stopping_ = false;
};

}  // namespace troupe
