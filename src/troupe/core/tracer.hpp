// Keeps the events of a trace, and tells outside tools of the host's calls.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>

#include <troupe/core/options.hpp>
#include <troupe/kernels/meters.hpp>

namespace troupe::detail {

class Arena;
class Hub;

/// The functions of NVTX, which the CUDA back end supplies. With no tool attached they return at once.
struct OutsideRanges {
  void (*push)(const char* name);
  void (*pop)();
  u64 (*start)(const char* name);
  void (*end)(u64 range);
};
inline std::atomic<const OutsideRanges*> outside_ranges{nullptr};

struct Recording {
  std::array<std::deque<Event>, kMaxPools + 1> events;  ///< For each pool, and for the host.
  u64 dropped = 0;
};

/// Any thread may call it.
class Tracer {
 public:
  explicit Tracer(const Arena& arena) : arena_(arena) {}

  [[nodiscard]] bool on() const { return on_.load(std::memory_order_relaxed); }
  /// `ahead` is how far the device's reading of the runtime's clock is ahead of the host's.
  void start(std::size_t max_events, Duration ahead);
  /// Pools that are in a lease go on until its end, and what they then add is kept until `take`.
  void stop() { on_ = false; }
  Recording take();

  /// The host's reading of the runtime's clock, and the same as the date of a message.
  [[nodiscard]] u64 now() const;
  [[nodiscard]] u32 date() const { return date_of(now()); }
  [[nodiscard]] u32 date_of(u64 time) const { return static_cast<u32>(time + ahead()) & kSentMask; }
  [[nodiscard]] u64 ahead() const { return static_cast<u64>(ahead_.load(std::memory_order_relaxed).count()); }

  /// How many more events it will keep.
  [[nodiscard]] std::size_t room() const { return room_.load(std::memory_order_relaxed); }
  void add(u32 pool, std::span<const Event> events, u64 dropped = 0);
  /// An event of this thread that has begun at `began` and ends now.
  void add_own(const Event& begun, std::string_view name = {});

 private:
  const Arena& arena_;
  std::atomic<bool> on_{false};
  std::atomic<Duration> ahead_{};
  std::atomic<std::size_t> room_{0};
  std::mutex mutex_;
  Recording recording_;
};

Tracer& tracer_of(Hub& hub);

/// A span of the calling thread, in the trace and for outside tools. The name must outlast it.
class [[nodiscard]] HostSpan {
 public:
  HostSpan(Tracer& tracer, const char* name, Address actor = {}, Event::Is is = Event::Is::call)
      : tracer_(tracer.on() ? &tracer : nullptr),
        ranges_(outside_ranges.load(std::memory_order_relaxed)),
        name_(name),
        actor_(actor),
        is_(is),
        began_(tracer_ != nullptr ? tracer.now() : 0) {
    if (ranges_ != nullptr) ranges_->push(name);
  }
  HostSpan(const HostSpan&) = delete;
  HostSpan& operator=(const HostSpan&) = delete;
  ~HostSpan() {
    if (ranges_ != nullptr) ranges_->pop();
    if (tracer_ != nullptr) tracer_->add_own(event_of(is_, actor_, began_), name_);
  }

  static Event event_of(Event::Is is, Address actor, u64 began) {
    Event event{};
    event.is = is;
    event.actor = actor.bits;
    event.began = began;
    return event;
  }

 private:
  Tracer* tracer_;
  const OutsideRanges* ranges_;
  const char* name_;
  Address actor_;
  Event::Is is_;
  u64 began_;
};

/// One pool's ring of events. The pool's mutex guards it.
class TraceRing {
 public:
  [[nodiscard]] bool is_made() const { return ring_ != nullptr; }
  void make(std::byte* memory) { ring_ = reinterpret_cast<Event*>(memory); }

  /// Room for the next lease, which leaves alone what has not been drained.
  TraceRoom lend(const Tracer& tracer);
  /// Once that lease has ended, with the events that it had. A second call does nothing.
  void settle(u32 traced);
  void drain(Tracer& tracer, u32 pool, u64 most_events);

 private:
  Event* ring_ = nullptr;
  u64 written_ = 0;
  u64 read_ = 0;
  u64 dropped_ = 0;
  std::optional<u32> lent_;
};

}  // namespace troupe::detail
