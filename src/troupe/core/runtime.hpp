// The application's way to its actors.
#pragma once

// Boost 1.81's awaitable.hpp uses std::exchange without including this.
#include <utility>

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/async_result.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <filesystem>
#include <span>
#include <vector>

#include <troupe/core/async_call.hpp>
#include <troupe/core/batch.hpp>
#include <troupe/core/bulk.hpp>
#include <troupe/core/compiled_pool.hpp>
#include <troupe/core/device.hpp>
#include <troupe/core/health.hpp>
#include <troupe/core/host_actor.hpp>
#include <troupe/core/inlet.hpp>
#include <troupe/core/names.hpp>
#include <troupe/core/pool_image.hpp>
#include <troupe/core/running_pool.hpp>
#include <troupe/core/upgrade.hpp>
#include <troupe/kernels/view.hpp>

namespace troupe {

/// Owns pools, actors and buffers on one device. Any thread may call it, and it throws `troupe::Exception`.
/// `to` is a `Ref`, `KeyedRef` or `Recipient`. A call that waits gives up after its timeout, or `Options::timeout`.
class Runtime {
 public:
  explicit Runtime(const Device& device, const Options& options = {});
  Runtime(const Runtime&) = delete;
  Runtime(Runtime&&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  Runtime& operator=(Runtime&&) = delete;
  /// Lets running handlers finish, fails open asks with `shut_down`, and drops queued messages.
  /// It waits 10 seconds at most.
  ~Runtime();

  [[nodiscard]] const Device& device() const;
  /// It reads the counters on the device, and stops nothing.
  [[nodiscard]] Stats stats() const;
  /// It never waits for the device or for an actor.
  [[nodiscard]] Health health() const;
  /// The time since the runtime started. It goes on from where it was in a checkpoint.
  [[nodiscard]] Duration now() const;

  /// Starts a pool that `troupe_add_pool` has compiled. A runtime has up to 15.
  template <class P>
  RunningPool<P> start(const PoolOptions& options = {}) {
    return detail::Access::make<RunningPool<P>>(hub_, start_pool(detail::image_from_troupe_add_pool<P>(), options));
  }
  /// Starts a pool that `troupe::compile` has made. Throws `invalid_argument` if that was for another model of device.
  template <class P>
  RunningPool<P> start(const CompiledPool<P>& pool, const PoolOptions& options = {}) {
    return detail::Access::make<RunningPool<P>>(hub_, start_compiled(detail::Access::inner(pool), options));
  }

  /// Spawns an actor whose handlers run on a strand of `executor`. It counts as work there until it stops,
  /// and it stops if the executor's context is destroyed.
  template <class A, class... Args>
  Ref<A> spawn_on_host(const boost::asio::any_io_executor& executor, Args&&... args) {
    auto actor = std::make_unique<detail::HostActorOf<A>>(detail::construct_on_host<A>(std::forward<Args>(args)...));
    return detail::Access::make<Ref<A>>(add_host_actor({}, executor, std::move(actor)));
  }
  /// The same under a supervisor. The arguments are copied, and kept for restarts.
  template <class A, class... Args>
  Ref<A> spawn_on_host(Under under, const boost::asio::any_io_executor& executor, const Args&... args) {
    return detail::Access::make<Ref<A>>(add_host_actor(under, executor, detail::HostActorOf<A>::restartable(args...)));
  }

  /// Makes a supervisor, which lasts until it is stopped or gives up.
  Supervisor supervise(Under under, const Supervision& policy);
  Supervisor supervise(const Supervision& policy) { return supervise({}, policy); }

  /// Sends a message, and waits only if the receiver is overloaded. If it throws, the message was not accepted.
  template <class To, class M>
  void tell(const To& to, const M& message) {
    if (!tell_quickly(to, message))
      detail::check(detail::send(*hub_, detail::letter_to<detail::Kind::tell>(to, message).parts), "tell");
  }

  /// Returns `Error::full` where `tell` would wait.
  template <class To, class M>
  [[nodiscard]] ErrorCode try_tell(const To& to, const M& message) {
    if (tell_quickly(to, message)) return {};
    return make_error_code(detail::try_send(*hub_, detail::letter_to<detail::Kind::tell>(to, message).parts));
  }

  /// An empty batch, for one thread at a time.
  [[nodiscard]] Batch batch() { return detail::Access::make<Batch>(hub_); }

  /// Sends a message and returns the handler's reply, or throws its error.
  template <class To, class M>
  auto ask(const To& to, const M& message, std::optional<Duration> timeout = std::nullopt) {
    auto question = detail::letter_to<detail::Kind::ask>(to, message);
    detail::Outcome outcome;
    detail::ask(*hub_, question.parts, reply_by<M>(to), timeout, outcome);
    if (outcome.error != Error::none) detail::fail_ask(outcome.error, {question.parts[0].low});
    using R = detail::ReplyTo<To, M>;
    if constexpr (!std::is_void_v<R>) return detail::from_words<R>(outcome.words.data());
  }

  /// Completes with `(ErrorCode)` once the message is accepted. After an error it was not.
  template <class To, class M, class Token = boost::asio::use_awaitable_t<>>
  auto async_tell(const To& to, const M& message, std::optional<Duration> timeout, Token&& token = {}) {
    const auto packed = detail::letter_to<detail::Kind::tell>(to, message);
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
    const auto packed = detail::letter_to<detail::Kind::ask>(to, message);
    return boost::asio::async_initiate<Token, typename detail::SignatureFor<R>::type>(
        detail::StartAsk<R, decltype(packed)::kSize>{hub_, packed, reply_by<M>(to), timeout}, token);
  }
  template <class To, class M, detail::IsNoDuration Token = boost::asio::use_awaitable_t<>>
  auto async_ask(const To& to, const M& message, Token&& token = {}) {
    return async_ask(to, message, std::nullopt, std::forward<Token>(token));
  }

  /// Sends a message after a delay.
  template <class To, class M>
  Timer tell_after(Duration delay, const To& to, const M& message) {
    const auto packed = detail::letter_to<detail::Kind::tell>(to, message);
    return detail::checked(detail::tell_after(*hub_, packed.parts, delay), "tell_after");
  }
  /// Sends a message once a period, until that is cancelled.
  template <class To, class M>
  Timer tell_every(Duration period, const To& to, const M& message) {
    const auto packed = detail::letter_to<detail::Kind::tell>(to, message);
    return detail::checked(detail::tell_every(*hub_, packed.parts, period, {}), "tell_every");
  }
  /// Returns `too_late` if the message is on its way, and `not_owner` for an actor's periodic timer.
  ErrorCode cancel(Timer timer) { return make_error_code(detail::cancel_timer(*hub_, timer, {})); }

  /// Finds the topic with that name, or makes it. It lasts as long as the runtime.
  template <class M>
  Topic<M> topic(const std::string& name) {
    return detail::Access::make<Topic<M>>(open_topic(name, detail::kind_of(Topic<M>{})));
  }
  /// Sends to all subscribers, and waits only if some are overloaded. If it throws, none gets the message.
  template <class M>
  void publish(Topic<M> topic, const std::type_identity_t<M>& message) {
    detail::check(detail::publish(*hub_, detail::publication(topic, message).parts), "publish");
  }
  /// The topic on which the runtime reports what dies from the first call on, a few milliseconds later.
  Topic<DeadLetters> dead_letters();

  /// Stops an actor after the messages that the caller has already sent it.
  template <class A>
  void stop(Ref<A> actor) {
    const auto order = detail::stop_letter(detail::Access::inner(actor).bits);
    detail::check(detail::send(*hub_, order.parts), "stop");
  }
  /// The same for all that still live in a range. A range's memory is free again once all its actors have stopped.
  template <class A>
  void stop(Range<A> actors) {
    detail::stop_range(*hub_, detail::Access::inner(actors));
  }
  /// The same for the actor that has a key, if there is one. The next message by that key starts another.
  template <class A>
  void stop(KeyedRef<A> actor) {
    detail::check(detail::send(*hub_, detail::dismissal(actor).parts), "stop");
  }
  /// The same for a whole group, which starts no more.
  template <class A>
  void stop(Keyed<A> group) {
    const detail::Directories directories = detail::Access::inner(group);
    detail::stop_range(*hub_, {directories.first, directories.count});
  }

  /// The same for all that is under a supervisor, which ends too.
  void stop(Supervisor supervisor) { detail::stop_supervisor(*hub_, supervisor); }
  /// Stops an actor without waiting for its backlog, even under overload. Its supervisor does not restart it.
  void kill(AnyRef actor);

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
  /// Copies a view out. It sees what a handler wrote before a reply or message that the caller has had.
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

  /// The same four with failure as a value. `try_read` fills data of the view's size.
  template <class T>
  [[nodiscard]] Result<View<T>> try_allocate(std::size_t count) {
    View<T> view;
    const Error error = detail::error_of([&] { view = allocate<T>(count); });
    return error == Error::none ? Result<View<T>>(view) : Result<View<T>>(error);
  }
  template <class T>
  [[nodiscard]] ErrorCode try_write(View<T> view, std::type_identity_t<std::span<const T>> data) {
    return make_error_code(detail::error_of([&] { write(view, data); }));
  }
  template <class T>
  [[nodiscard]] ErrorCode try_read(View<T> view, std::span<std::remove_const_t<T>> data) {
    return make_error_code(
        detail::error_of([&] { read_bytes(detail::Access::inner(view), std::as_writable_bytes(data)); }));
  }
  template <class T>
  [[nodiscard]] ErrorCode try_free(View<T> view) {
    return make_error_code(detail::error_of([&] { free(view); }));
  }

  /// Returns at a moment when no message is queued and no handler runs. Kept requests and future timers do not count.
  void wait_quiet(std::optional<Duration> timeout = std::nullopt);

  /// Refuses new messages from outside, lets actors finish what is queued, and then ends as the destructor does.
  /// Returns `timed_out` if it had to drop work or leave a handler running.
  ErrorCode shutdown(std::optional<Duration> timeout = std::nullopt);

  /// Gives a name to a `Ref`, `Range`, `Keyed`, `View`, `Supervisor` or `Program`. Checkpoints save names.
  template <class T>
  void name(const std::string& name, const T& value) {
    set_name(name, detail::named(value));
  }
  /// Throws `no_such_name` unless the name stands for a `T`.
  template <class T>
  [[nodiscard]] T find(const std::string& name) {
    return detail::from_words<T>(find_name(name, detail::kind_of(T{})).value.data());
  }

  /// Saves the whole runtime at one instant, with some bytes of the application's, and replaces the file atomically.
  /// All that was sent before the call is in it. After an exception the file is as it was.
  void checkpoint(const std::filesystem::path& path, std::string_view application_data = {});
  /// Carries on from a checkpoint, and returns the application's bytes. Call it right after starting the same pools in
  /// the same order, while no other thread uses the runtime. After `bad_checkpoint`, `file_error` or `out_of_memory`
  /// the runtime is as it was.
  std::string restore(const std::filesystem::path& path, const std::vector<Upgrade>& upgrades = {});
  /// Gives a named host actor from a checkpoint a new object, which gets `load` and then the mail that has waited.
  template <class A, class... Args>
  Ref<A> revive(const std::string& name, const boost::asio::any_io_executor& executor, const Args&... args) {
    static_assert(detail::HasSchema<A>, "A host actor that is saved must declare a kSchema.");
    const auto actor = find<Ref<A>>(name);
    revive_host_actor(detail::Access::inner(actor), executor, detail::HostActorOf<A>::restartable(args...));
    return actor;
  }

 private:
  friend detail::Access;

  template <class To, class M>
  bool tell_quickly(const To& to, const M& message) {
    const detail::Address target = detail::destination<M>(to).address;
    detail::Inlets* inlets = switchboard_->find(target);
    return inlets != nullptr && inlets->shared(target).put_quickly<detail::Inlet::Writers::many>(
                                    detail::letter_to<detail::Kind::tell>(to, message));
  }
  template <class M, class To>
  static detail::ReplyBy reply_by(const To& to) {
    return detail::destination<M>(to).keeps_request != 0 ? detail::ReplyBy::mail : detail::ReplyBy::cell;
  }
  template <class T>
  static std::vector<T> blank_vector(std::size_t count) {
    const std::array<std::byte, sizeof(T)> zeros{};
    return std::vector<T>(count, detail::from_words<T>(zeros.data()));
  }

  detail::LivePool* start_pool(const detail::PoolImage& image, const PoolOptions& options);
  detail::LivePool* start_compiled(const detail::Compiled& pool, const PoolOptions& options);
  detail::Address add_host_actor(Under under, const boost::asio::any_io_executor& executor,
                                 std::unique_ptr<detail::HostActor> actor);
  void revive_host_actor(detail::Address address, const boost::asio::any_io_executor& executor,
                         std::unique_ptr<detail::HostActor> actor);
  detail::u64 open_topic(const std::string& name, const detail::Named& kind);
  void set_name(const std::string& name, const detail::Named& entry);
  detail::Named find_name(const std::string& name, const detail::Named& kind);
  detail::Extent allocate_bytes(detail::u64 bytes);
  void write_bytes(const detail::Extent& extent, std::span<const std::byte> from);
  void read_bytes(const detail::Extent& extent, std::span<std::byte> to);
  void free_bytes(const detail::Extent& extent);

  std::shared_ptr<detail::Hub> hub_;
  const detail::Switchboard* switchboard_;
};

}  // namespace troupe
