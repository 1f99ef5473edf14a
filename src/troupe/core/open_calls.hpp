// The calls that nobody is polling for: the keeper completes them, or times them out.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <unordered_map>
#include <vector>

#include <troupe/core/dead_letters.hpp>
#include <troupe/core/options.hpp>
#include <troupe/core/reply_cells.hpp>

namespace troupe::detail {

struct SavedCall {
  u64 number;
  u64 remaining;  ///< Nanoseconds, or `kNever`.
  Asker asker;
};

class OpenCalls {
 public:
  OpenCalls(ReplyCells& cells, DeadLetterOffice& dead_letters) : cells_(cells), dead_letters_(dead_letters) {}

  /// Gives a call its number. With a cell, the cell becomes this table's to watch and give back.
  /// Returns true if the keeper must be woken to notice.
  bool open(const std::shared_ptr<Call>& call, Clock::time_point deadline, std::optional<u32> cell = std::nullopt);

  /// Completes the call with that number. A reply to a call that has ended is a dead letter.
  Error answer(u64 number, const Outcome& outcome);

  /// Forgets a call that has completed in some other way.
  void forget(const Call& call) { remove(call.number.load()); }

  /// Completes a call with an error, unless it has completed, and forgets it.
  void fail(Call& call, Error error) {
    call.finish({error});
    forget(call);
  }

  /// Ends a call without completing it. Null if it had completed.
  std::shared_ptr<Call> withdraw(u64 number);
  std::vector<u64> monitors_of(Address watcher);

  std::vector<SavedCall> save(u64& last_number);
  void restore(Hub& hub, const std::vector<SavedCall>& calls, u64 last_number);
  [[nodiscard]] bool is_open(u64 number);

  /// Collects replies and enforces deadlines. Returns the next deadline. For the keeper alone.
  Clock::time_point tend(Clock::time_point now);

  /// Fails every call, now and from now on.
  void close(Error cause);

 private:
  using Deadlines = std::multimap<Clock::time_point, u64>;
  struct Entry {
    std::shared_ptr<Call> call;
    Deadlines::iterator deadline;
  };
  struct Watch {
    u32 cell;
    u64 number;
  };

  /// Marks the number of a monitor. Its answer may come after it was cancelled, and is then no dead letter.
  static constexpr u64 kMonitorBit = u64{1} << 60;

  void insert(const std::shared_ptr<Call>& call, u64 number, Clock::time_point deadline);
  std::shared_ptr<Call> remove(u64 number);

  ReplyCells& cells_;
  DeadLetterOffice& dead_letters_;
  std::mutex mutex_;
  std::unordered_map<u64, Entry> entries_;
  Deadlines deadlines_;
  std::set<std::pair<u64, u64>> monitors_;  // By watcher.
  std::vector<Watch> arrivals_;
  u64 last_number_ = 0;
  Error closed_ = Error::none;
  // These two let the keeper's loop pass by without taking the mutex.
  std::atomic<bool> has_arrivals_{false};
  std::atomic<Clock::time_point> earliest_{Clock::time_point::max()};
  std::vector<Watch> watches_;  // The keeper's own.
};

}  // namespace troupe::detail
