// Joins a call to an Asio completion handler.
#pragma once

#include <boost/asio/associated_cancellation_slot.hpp>
#include <boost/asio/associated_executor.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/system_executor.hpp>

#include <troupe/core/error.hpp>
#include <troupe/core/sending.hpp>
#include <troupe/core/tenancy.hpp>

namespace troupe::detail {

/// Tells a completion token from the timeout that may come before it.
template <class T>
concept IsNoDuration = !std::is_convertible_v<T, Timeout>;

template <class R>
struct SignatureFor : std::type_identity<void(ErrorCode, R)> {};
template <>
struct SignatureFor<void> : std::type_identity<void(ErrorCode)> {};

template <class R, class Handler>
class AsyncCall final : public Call, public Tenant {
 public:
  using Executor = boost::asio::associated_executor_t<Handler>;

  explicit AsyncCall(Handler handler) : held_(std::in_place, std::move(handler)) {}

  static std::shared_ptr<AsyncCall> make(const std::shared_ptr<Hub>& hub, Handler handler) {
    auto slot = boost::asio::get_associated_cancellation_slot(handler);
    const Executor executor = boost::asio::get_associated_executor(handler);
    auto call = std::make_shared<AsyncCall>(std::move(handler));
    if (slot.is_connected()) slot.template emplace<Canceller>(hub, call);
    move_in(call, executor);
    return call;
  }

  void complete(const Outcome& outcome) override {
    // Held until the post is made, so that the context cannot finish shutting down under it.
    const std::scoped_lock lock(held_mutex_);
    if (!held_) return;
    boost::asio::post(held_->work.get_executor(),
                      [handler = std::move(held_->handler), outcome]() mutable { invoke(handler, outcome); });
    held_.reset();
  }

  void evict() override { release(); }

  /// Polls from the handler's executor, between its other work, since waking a thread costs more than a round trip.
  static void keep_vigil(std::shared_ptr<AsyncCall>&& call, const Executor& executor, Vigil&& vigil) {
    // A handler with no executor of its own runs on Asio's threads, which would have to be woken anyway.
    if constexpr (!std::is_same_v<Executor, boost::asio::system_executor>) {
      boost::asio::post(executor, Poll{std::move(call), executor, std::move(vigil)});
    }
  }

 private:
  struct Held {
    explicit Held(Handler its_handler)
        : work(boost::asio::get_associated_executor(its_handler)), handler(std::move(its_handler)) {}

    boost::asio::executor_work_guard<Executor> work;
    Handler handler;
  };

  std::optional<Held> release() {
    const std::scoped_lock lock(held_mutex_);
    std::optional<Held> held = std::move(held_);
    held_.reset();
    return held;
  }

  struct Poll {
    std::shared_ptr<AsyncCall> call;
    Executor executor;
    Vigil vigil;

    void operator()() {
      Outcome outcome;
      const Vigil::State state = vigil.poll(outcome);
      if (state == Vigil::State::waiting) {
        const Executor same = executor;
        boost::asio::post(same, std::move(*this));
      } else if (state == Vigil::State::answered) {
        if (std::optional<Held> held = call->release()) invoke(held->handler, outcome);
      }
    }
  };

  struct Canceller {
    Canceller(const std::shared_ptr<Hub>& its_hub, const std::shared_ptr<Call>& its_call)
        : hub(its_hub), call(its_call) {}

    /// An ask may already have had its effect, so total cancellation is not offered.
    void operator()(boost::asio::cancellation_type_t type) const {
      using Type = boost::asio::cancellation_type_t;
      if ((type & (Type::terminal | Type::partial)) == Type::none) return;
      const std::shared_ptr<Hub> live_hub = hub.lock();
      const std::shared_ptr<Call> live_call = call.lock();
      if (live_hub && live_call) cancel(*live_hub, *live_call);
    }

    std::weak_ptr<Hub> hub;
    std::weak_ptr<Call> call;
  };

  static void invoke(Handler& handler, const Outcome& outcome) {
    const ErrorCode code = make_error_code(outcome.error);
    if constexpr (std::is_void_v<R>) {
      std::move(handler)(code);
    } else {
      std::move(handler)(code, from_words<R>(outcome.words.data()));
    }
  }

  std::mutex held_mutex_;
  std::optional<Held> held_;
};

/// The initiations hold the message by value, so a deferred operation may start long after it was made.
template <u32 kSlots>
struct StartTell {
  std::shared_ptr<Hub> hub;
  Letter<kSlots> letter;
  Timeout timeout;

  template <class Handler>
  void operator()(Handler handler) const {
    start_send(*hub, letter.parts, AsyncCall<void, Handler>::make(hub, std::move(handler)), timeout);
  }
};

template <class R, u32 kSlots>
struct StartAsk {
  std::shared_ptr<Hub> hub;
  Letter<kSlots> letter;
  ReplyBy reply_by;
  Timeout timeout;

  template <class Handler>
  void operator()(Handler handler) const {
    const auto executor = boost::asio::get_associated_executor(handler);
    auto call = AsyncCall<R, Handler>::make(hub, std::move(handler));
    Letter<kSlots> addressed = letter;
    if (std::optional<Vigil> vigil = start_ask(*hub, addressed.parts, reply_by, call, timeout)) {
      AsyncCall<R, Handler>::keep_vigil(std::move(call), executor, std::move(*vigil));
    }
  }
};

}  // namespace troupe::detail
