// The part of a host actor that depends on its type.
#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <string>

#include <troupe/core/host_context.hpp>
#include <troupe/core/type_info.hpp>
#include <troupe/kernels/hooks.hpp>

namespace troupe::detail {

class HostActor {
 public:
  HostActor() = default;
  HostActor(const HostActor&) = delete;
  HostActor(HostActor&&) = delete;
  HostActor& operator=(const HostActor&) = delete;
  HostActor& operator=(HostActor&&) = delete;
  virtual ~HostActor() = default;

  virtual void start(HostContext& context) = 0;
  virtual void handle(const Part* message, HostContext& context) = 0;
  virtual void restart(Error cause, HostContext& context) = 0;
  virtual void stop(Error reason, HostContext& context) = 0;
  virtual std::string save() = 0;
  /// False if it cannot take the state of that version.
  virtual bool load(const std::string& saved, u32 version) = 0;
  [[nodiscard]] virtual TypeInfo type() const = 0;

  std::string (*spelling)() = nullptr;
};

template <class A, class... Args>
std::unique_ptr<A> construct_on_host(Args&&... args) {
  if constexpr (kBuiltByMembers<A, std::decay_t<Args>...>) {
    return std::unique_ptr<A>(new A{std::forward<Args>(args)...});  // NOLINT(modernize-make-unique): it has no braces
  } else {
    return std::make_unique<A>(std::forward<Args>(args)...);
  }
}

template <class A>
concept Saves = HasSchema<A> && requires(A& actor) {
  { actor.save() } -> std::convertible_to<std::string>;
};
template <class A>
concept Loads = HasSchema<A> && requires(A& actor, const std::string& saved) { actor.load(saved); };
template <class A>
concept LoadsVersions = HasSchema<A> && requires(A& actor, const std::string& saved) { actor.load(saved, u32{}); };

template <class A>
class HostActorOf final : public HostActor {
 public:
  using Maker = std::function<std::unique_ptr<A>()>;

  /// Only an actor that has a maker can restart.
  explicit HostActorOf(std::unique_ptr<A> actor, Maker maker = {})
      : actor_(std::move(actor)), maker_(std::move(maker)) {
    spelling = spelling_of<A>;
  }

  template <class... Args>
  static std::unique_ptr<HostActor> restartable(const Args&... args) {
    static_assert((std::is_copy_constructible_v<std::decay_t<Args>> && ...),
                  "A host actor that may restart is built from copies of its arguments, so they must be copyable.");
    const Maker maker = [args...] { return construct_on_host<A>(args...); };
    return std::make_unique<HostActorOf>(maker(), maker);
  }

  void start(HostContext& context) override { call_start(*actor_, context); }

  void handle(const Part* message, HostContext& context) override {
    const Token token = token_in(message);
    visit_type(typename A::Accepts{}, Header::in(*message).id(), [&](auto type) {
      using M = typename decltype(type)::type;
      call_handler(*actor_, unpack<M>(message), token, context, [&](const auto& returned) {
        if (token.kind() == Token::Kind::none || Access::inner(context).failure != Error::none) return;
        context.answer(Access::make<Request<ReplyOf<A, M>>>(token), returned);
      });
    });
  }

  void restart([[maybe_unused]] Error cause, HostContext& context) override {
    std::unique_ptr<A> old = std::exchange(actor_, maker_());
    // Without a hook to see it, the old one lets go of what it holds before the new one starts.
    if constexpr (!HasRestartHook<A, HostContext>) old.reset();
    start(context);
    if constexpr (HasRestartHook<A, HostContext>) {
      if (!Access::inner(context).stopping) call_restart(*actor_, *old, cause, context);
    }
  }

  void stop(Error reason, HostContext& context) override { call_stop(*actor_, reason, context); }

  std::string save() override {
    if constexpr (Saves<A>) return actor_->save();
    return {};
  }

  bool load([[maybe_unused]] const std::string& saved, u32 version) override {
    if constexpr (HasSchema<A>) {
      static_assert(
          Saves<A> || !requires { takes_function(&A::save); },
          "A host actor's 'save' must take nothing, and return a std::string.");
      static_assert(Loads<A> || LoadsVersions<A> || !(Saves<A> || requires { takes_function(&A::load); }),
                    "A host actor that is saved needs a public 'load' that takes a std::string_view.");
    }
    if constexpr (LoadsVersions<A>) {
      actor_->load(saved, version);
      return true;
    }
    if (version != type().version) return false;
    if constexpr (Loads<A>) actor_->load(saved);
    return true;
  }

  [[nodiscard]] TypeInfo type() const override { return describe_interface<A>(typename A::Accepts{}); }

 private:
  std::unique_ptr<A> actor_;
  Maker maker_;
};

}  // namespace troupe::detail
