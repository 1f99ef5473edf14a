// The application's way to its actors.
#pragma once

// Boost 1.81's awaitable.hpp uses std::exchange without including this.
#include <utility>

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/async_result.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <span>
#include <vector>

#include <troupe/core/async_call.hpp>
#include <troupe/core/batch.hpp>
#include <troupe/core/bulk.hpp>
#include <troupe/core/device.hpp>
#include <troupe/core/host_context.hpp>
#include <troupe/core/inlet.hpp>
#include <troupe/core/pool_image.hpp>
#include <troupe/core/running_pool.hpp>
#include <troupe/kernels/view.hpp>

namespace troupe {
namespace detail {

template <class T>
concept IsNoDuration = !std::is_convertible_v<T, Duration>;

}  // namespace detail

/// Owns pools, actors and buffers on one device. Any thread may call it, and it throws `troupe::Exception`.
/// `to` is a `Ref` or a `Recipient`. A call that waits gives up after its timeout, or `Options::timeout`.
class Runtime {
 public:
  explicit Runtime(const Device& device, const Options& options = {});
  Runtime(const Runtime&) = delete;
  Runtime(Runtime&&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  Runtime& operator=(Runtime&&) = delete;
  /// Lets running handlers finish, fails open asks with `shut_down`, and drops queued messages.
  ~Runtime();

  [[nodiscard]] const Device& device() const;
  [[nodiscard]] Stats stats() const;

  /// Starts a pool that `troupe_add_pool` has compiled. A runtime has up to 15.
  template <class P>
  RunningPool<P> start(const PoolOptions& options = {}) {
    return detail::Access::make<RunningPool<P>>(hub_, start_pool(detail::image_from_troupe_add_pool<P>(), options));
  }

  /// Spawns an actor whose handlers run on a strand of `executor`. It counts as work there until it stops,
  /// and it stops if the executor's context is destroyed.
  template <class A, class... Args>
  Ref<A> spawn_on_host(const boost::asio::any_io_executor& executor, Args&&... args) {
    auto actor = std::make_unique<detail::HostActorOf<A>>(std::in_place, std::forward<Args>(args)...);
    return detail::Access::make<Ref<A>>(add_host_actor(executor, std::move(actor)));
  }

  /// Sends a message, and waits only if the receiver is overloaded. If it throws, the message was not accepted.
  template <class To, class M>
  void tell(const To& to, const M& message) {
    if (!tell_quickly(to, message))
      detail::check(detail::send(*hub_, letter<detail::Kind::tell>(to, message).parts), "tell");
  }

  /// Returns `Error::full` where `tell` would wait.
  template <class To, class M>
  [[nodiscard]] ErrorCode try_tell(const To& to, const M& message) {
    if (tell_quickly(to, message)) return {};
    return detail::code_of(detail::try_send(*hub_, letter<detail::Kind::tell>(to, message).parts));
  }

  [[nodiscard]] Batch batch() { return detail::Access::make<Batch>(hub_); }

  /// Sends a message and returns the handler's reply, or throws its error.
  template <class To, class M>
  auto ask(const To& to, const M& message, std::optional<Duration> timeout = std::nullopt) {
    auto question = letter<detail::Kind::ask>(to, message);
    detail::Outcome outcome;
    detail::ask(*hub_, question.parts, reply_by<M>(to), timeout, outcome);
    detail::check(outcome.error, "ask");
    using R = detail::ReplyTo<To, M>;
    if constexpr (!std::is_void_v<R>) return detail::from_words<R>(outcome.words.data());
  }

  /// Completes with `(ErrorCode)` once the message is accepted. After an error it was not.
  template <class To, class M, class Token = boost::asio::use_awaitable_t<>>
  auto async_tell(const To& to, const M& message, std::optional<Duration> timeout, Token&& token = {}) {
    const auto packed = letter<detail::Kind::tell>(to, message);
    return boost::asio::async_initiate<Token, void(ErrorCode)>(
        detail::StartTell<decltype(packed)::kSize>{hub_, packed, timeout}, token);
  }
  template <class To, class M, detail::IsNoDuration Token = boost::asio::use_awaitable_t<>>
  auto async_tell(const To& to, const M& message, Token&& token = {}) {
    return async_tell(to, message, std::nullopt, std::forward<Token>(token));
  }

  /// Completes with `(ErrorCode, reply)`, or `(ErrorCode)` if there is no reply value, on the handler's executor.
  /// After a timeout or a cancellation the message may still be handled.
  template <class To, class M, class Token = boost::asio::use_awaitable_t<>>
  auto async_ask(const To& to, const M& message, std::optional<Duration> timeout, Token&& token = {}) {
    using R = detail::ReplyTo<To, M>;
    const auto packed = letter<detail::Kind::ask>(to, message);
    return boost::asio::async_initiate<Token, typename detail::SignatureFor<R>::type>(
        detail::StartAsk<R, decltype(packed)::kSize>{hub_, packed, reply_by<M>(to), timeout}, token);
  }
  template <class To, class M, detail::IsNoDuration Token = boost::asio::use_awaitable_t<>>
  auto async_ask(const To& to, const M& message, Token&& token = {}) {
    return async_ask(to, message, std::nullopt, std::forward<Token>(token));
  }

  /// Stops an actor after the messages that the caller has already sent it.
  template <class A>
  void stop(Ref<A> actor) {
    const auto order = detail::pack<detail::Kind::stop>(detail::Access::inner(actor).bits, 0, detail::Nothing{});
    detail::check(detail::send(*hub_, order.parts), "stop");
  }
  /// The same for all that still live in a range. A range's memory is free again once all its actors have stopped.
  template <class A>
  void stop(Range<A> actors) {
    detail::stop_range(*hub_, detail::Access::inner(actors));
  }

  /// Copies out each actor's state, between two of its messages. Throws `no_such_actor` if one has stopped.
  template <class A>
  [[nodiscard]] std::vector<A> read(Range<A> actors) {
    auto states = blank_vector<A>(actors.size());
    detail::read_range(*hub_, detail::Access::inner(actors), std::as_writable_bytes(std::span(states)), sizeof(A));
    return states;
  }
  /// Replaces each actor's state, between two of its messages.
  template <class A>
  void write(Range<A> actors, std::type_identity_t<std::span<const A>> states) {
    detail::write_range(*hub_, detail::Access::inner(actors), std::as_bytes(states), sizeof(A));
  }

  /// Allocates a zeroed buffer with no owner. Throws `out_of_memory` at the ceiling.
  template <class T>
  [[nodiscard]] View<T> allocate(std::size_t count) {
    return detail::Access::make<View<T>>(allocate_bytes(detail::buffer_bytes<T>(count)));
  }
  /// Fills a view from data of the same size. Handlers of messages sent afterwards see it.
  template <class T>
  void write(View<T> view, std::type_identity_t<std::span<const T>> data) {
    static_assert(!std::is_const_v<T>, "A view of const elements cannot be written.");
    write_bytes(detail::Access::inner(view), std::as_bytes(data));
  }
  template <class T>
  [[nodiscard]] std::vector<std::remove_const_t<T>> read(View<T> view) {
    auto data = blank_vector<std::remove_const_t<T>>(view.size());
    read_bytes(detail::Access::inner(view), std::as_writable_bytes(std::span(data)));
    return data;
  }
  /// Frees the whole buffer behind a view, which no actor may own. Handlers that have it open finish undisturbed.
  template <class T>
  void free(View<T> view) {
    free_bytes(detail::Access::inner(view));
  }

  /// The same four with failure as a value.
  template <class T>
  [[nodiscard]] Result<View<T>> try_allocate(std::size_t count) {
    View<T> view;
    const Error error = attempt([&] { view = allocate<T>(count); });
    return error == Error::none ? Result<View<T>>(view) : Result<View<T>>(error);
  }
  template <class T>
  [[nodiscard]] ErrorCode try_write(View<T> view, std::type_identity_t<std::span<const T>> data) {
    return detail::code_of(attempt([&] { write(view, data); }));
  }
  template <class T>
  [[nodiscard]] ErrorCode try_read(View<T> view, std::span<std::remove_const_t<T>> data) {
    return detail::code_of(attempt([&] { read_bytes(detail::Access::inner(view), std::as_writable_bytes(data)); }));
  }
  template <class T>
  [[nodiscard]] ErrorCode try_free(View<T> view) {
    return detail::code_of(attempt([&] { free(view); }));
  }

  /// Returns at a moment when no message is queued and no handler runs. Kept requests do not count.
  void wait_quiet(std::optional<Duration> timeout = std::nullopt);

 private:
  template <detail::Kind kKind, class To, class M>
  static auto letter(const To& to, const M& message) {
    const detail::Destination at = detail::destination<M>(to);
    return detail::pack<kKind>(at.address.bits, at.id, message);
  }
  template <class To, class M>
  bool tell_quickly(const To& to, const M& message) {
    const detail::Address target = detail::destination<M>(to).address;
    detail::Inlets* inlets = switchboard_->find(target);
    return inlets != nullptr &&
           inlets->shared(target).put_quickly<detail::Inlet::Writers::many>(letter<detail::Kind::tell>(to, message));
  }
  template <class M, class To>
  static detail::ReplyBy reply_by(const To& to) {
    return detail::destination<M>(to).keeps_request != 0 ? detail::ReplyBy::mail : detail::ReplyBy::cell;
  }
  template <class Work>
  static Error attempt(Work work) try {
    work();
    return Error::none;
  } catch (const Exception& error) {
    return static_cast<Error>(error.code().value());
  }
  template <class T>
  static std::vector<T> blank_vector(std::size_t count) {
    const std::array<std::byte, sizeof(T)> zeros{};
    return std::vector<T>(count, detail::from_words<T>(zeros.data()));
  }

  detail::LivePool* start_pool(const detail::PoolImage& image, const PoolOptions& options);
  detail::Address add_host_actor(const boost::asio::any_io_executor& executor,
                                 std::unique_ptr<detail::HostActor> actor);
  detail::Extent allocate_bytes(detail::u64 bytes);
  void write_bytes(const detail::Extent& extent, std::span<const std::byte> from);
  void read_bytes(const detail::Extent& extent, std::span<std::byte> to);
  void free_bytes(const detail::Extent& extent);

  std::shared_ptr<detail::Hub> hub_;
  const detail::Switchboard* switchboard_;
};

}  // namespace troupe
