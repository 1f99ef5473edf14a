// The actor that finds keyed actors, starts them and lets them go. A key belongs to one directory, through which all
// its messages pass in order, so the table needs no lock and a key never has two actors that get messages by it.
#pragma once

#include <troupe/kernels/charter.hpp>
#include <troupe/kernels/key_table.hpp>

namespace troupe {
namespace detail {

/// A directory's reminder to look for idle actors.
struct Review {
  bool is_backstop;
};

/// Holds the place of a message that does not travel by key.
template <class M>
struct Unaddressed {};
template <class M>
using AtDirectory = std::conditional_t<kTravelsByKey<M>, Addressed<M>, Unaddressed<M>>;

/// A directory's handler for one message. As a template of the directory's own, its `Request` could not be deduced.
template <class A, class M, bool = kTravelsByKey<M>>
struct RelayOf {
  TROUPE_INLINE void on(const Addressed<M>& mail, Request<ReplyOf<A, M>> request, Context& context) {
    const Result<Ref<A>> actor = static_cast<Directory<A>*>(this)->look_up(mail.key, context);
    const Error error = actor ? context.forward(request, *actor, mail.message) : actor.error();
    if (error != Error::none) answer_quietly(Access::site(context), Access::inner(request), error);
  }
};
template <class A, class M>
struct RelayOf<A, M, false> {
  TROUPE_INLINE void on(Unaddressed<M> /*never sent*/) {}
};

template <class A, class = typename A::Accepts>
struct RelaysOf;
template <class A, class... Ms>
struct RelaysOf<A, Messages<Ms...>> : RelayOf<A, Ms>... {
  using Accepts = Messages<Dismiss, Down, Review, Reply<bool>, AtDirectory<Ms>...>;
  using RelayOf<A, Ms>::on...;
};

template <class A>
inline constexpr bool kAcceptsIdle = position_in<Idle>(typename A::Accepts{}) != kNowhere;

}  // namespace detail

/// Stands beside `A` in a pool that holds keyed actors: `troupe::Pool<Account, troupe::Directory<Account>>`.
/// Its members are the runtime's.
template <class A>
class Directory : public detail::RelaysOf<A> {
 public:
  static constexpr Schema kSchema{"troupe.Directory", 1};
  using detail::RelaysOf<A>::on;

  TROUPE_INLINE Directory(detail::Charter charter, detail::u32 salt, const detail::SettingsOf<A>& settings)
      : table_(salt), charter_(charter), settings_(settings) {}

  TROUPE_INLINE void on(detail::Dismiss order, Context& context) {
    const detail::KeyEntry* entry = table_.find(order.key, context);
    if (entry != nullptr) dismiss(*entry, context);
  }

  TROUPE_INLINE void on(Down down, Context& context) {
    detail::KeyEntry* entry = table_.find_tag(down.tag, context);
    if (entry == nullptr) return;
    if (down.reason != Error::out_of_memory) return forget(*entry, context);
    // Either the actor failed with that, or it lives and its monitor did. Another monitor tells which. More than one
    // for each message would spin while memory is short.
    entry->watched = !entry->doubted && watch(*entry, context);
    entry->doubted = entry->watched;
  }

  TROUPE_INLINE void on([[maybe_unused]] detail::Review reminder, [[maybe_unused]] Context& context) {
    if constexpr (detail::kAcceptsIdle<A>) {
      static_assert(std::is_same_v<detail::ReplyOf<A, Idle>, bool>, "The handler of Idle must reply with a bool.");
      if (table_.empty() || (reminder.is_backstop && next_review_)) return;
      plan_review(context);
      table_.for_each(context, [&](detail::KeyEntry& entry) {
        if (entry.asked) return;
        entry.asked = !entry.heard && context.ask(*this, ref(entry), Idle{}, table_.tag_of(entry)) == Error::none;
        entry.heard = false;
      });
    }
  }

  /// The `Idle` came after all that had been passed on, so unless more has passed since, the actor knew of it all.
  TROUPE_INLINE void on(const Reply<bool>& may_stop, Context& context) {
    detail::KeyEntry* entry = table_.find_tag(may_stop.tag, context);
    if (entry == nullptr) return;
    entry->asked = false;
    if (may_stop.error == Error::no_such_actor) {
      forget(*entry, context);
    } else if (may_stop.value && !entry->heard) {
      dismiss(*entry, context);
    }
  }

  TROUPE_INLINE void stop(Error /*reason*/, Context& context) {
    table_.for_each(context, [&](const detail::KeyEntry& entry) {
      if (!order_to_stop(entry, context)) context.kill(ref(entry));
    });
    cancel(next_review_, context);
    detail::release_fence();  // This directory's counting must land before the last one frees the memory.
    if (detail::fetch_add(&population(context).stopped_directories, 1) + 1 == context.range(*this).size()) {
      context.free(detail::Access::make<View<detail::Population>>(detail::Extent{charter_.population, 0, 0}));
    }
  }

 private:
  template <class, class, bool>
  friend struct detail::RelayOf;

  TROUPE_INLINE static Ref<A> ref(const detail::KeyEntry& entry) { return detail::Access::make<Ref<A>>(entry.actor); }

  /// It lasts as long as any directory of the group does.
  [[nodiscard]] TROUPE_INLINE detail::Population& population(const Context& context) const {
    const detail::World& world = detail::Access::site(context).world();
    return *world.at<detail::Population>(detail::data_offset(charter_.population.granule));
  }

  /// The actor for a message. After an error the message has been counted as a dead letter.
  TROUPE_INLINE Result<Ref<A>> look_up(detail::u64 key, Context& context) {
    detail::KeyEntry* entry = table_.find(key, context);
    if (entry == nullptr) {
      const Result<Ref<A>> actor = start_actor(key, context);
      if (!actor) {
        return count_dead_letter(detail::Access::site(context).world(), actor.error(),
                                 detail::Access::inner(context.self(*this)));
      }
      entry = &table_.insert(key, detail::Access::inner(*actor), context);
    }
    if (!entry->watched) entry->watched = watch(*entry, context);
    entry->heard = true;
    entry->doubted = false;
    return ref(*entry);
  }

  TROUPE_INLINE Result<Ref<A>> start_actor(detail::u64 key, Context& context) {
    // Without the look first, a flood of refused keys would keep the count over the capacity.
    detail::u64* const actors = &population(context).actors;
    if (detail::load(actors) >= charter_.capacity) return Error::table_full;
    Result<Ref<A>> actor = Error::table_full;
    if (detail::fetch_add(actors, 1) < charter_.capacity) {
      actor = table_.make_room(context) && keep_reviewing(context)
                  ? context.spawn_one<A>(Under{charter_.supervisor}, detail::construct_keyed<A>({key}, settings_))
                  : Error::out_of_memory;
    }
    if (!actor) give_place_back(context);
    return actor;
  }

  TROUPE_INLINE bool watch(const detail::KeyEntry& entry, Context& context) const {
    return static_cast<bool>(context.monitor(*this, ref(entry), table_.tag_of(entry)));
  }

  /// Each review plans the next, so that they cannot pile up. That may fail just when idle actors must make room, and
  /// then a slow periodic timer, which needs no more memory, starts them again.
  TROUPE_INLINE bool keep_reviewing(Context& context) {
    if (!detail::kAcceptsIdle<A> || backstop_ || charter_.idle_after == Duration::max()) return true;
    const Duration second = std::chrono::seconds(1);
    backstop_ = *context.tell_every(charter_.idle_after < second ? second : charter_.idle_after, context.self(*this),
                                    detail::Review{true});
    if (backstop_) plan_review(context);
    return static_cast<bool>(backstop_);
  }
  TROUPE_INLINE void plan_review(Context& context) {
    cancel(next_review_, context);
    next_review_ = *context.tell_after(charter_.idle_after, context.self(*this), detail::Review{false});
  }
  TROUPE_INLINE static void cancel(Timer& timer, Context& context) {
    if (timer) context.cancel(timer);
    timer = {};
  }

  /// As `Context::stop`, with the memory that is kept for orders.
  TROUPE_INLINE static bool order_to_stop(const detail::KeyEntry& entry, const Context& context) {
    const detail::Site& site = detail::Access::site(context);
    const auto letter = detail::stop_letter(entry.actor.bits);
    return post(site.world(), *inbox_of(site, entry.actor), letter, detail::Fund::order).position != 0;
  }
  TROUPE_INLINE void dismiss(const detail::KeyEntry& entry, Context& context) {
    if (order_to_stop(entry, context)) return forget(entry, context);
    count_dead_letter(detail::Access::site(context).world(), Error::out_of_memory, entry.actor);
  }
  TROUPE_INLINE void forget(const detail::KeyEntry& entry, Context& context) {
    table_.erase(entry, context);
    give_place_back(context);
  }
  TROUPE_INLINE void give_place_back(Context& context) {
    detail::fetch_sub(&population(context).actors, 1);
    if (!table_.empty()) return;
    table_.release(context);
    cancel(backstop_, context);
    cancel(next_review_, context);
  }

  detail::KeyTable table_;
  detail::Charter charter_;
  Timer next_review_{};
  Timer backstop_{};
  detail::SettingsOf<A> settings_;
};

}  // namespace troupe
