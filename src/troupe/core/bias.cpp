#include <troupe/core/bias.hpp>

#include <troupe/core/patience.hpp>
#include <troupe/core/system.hpp>

namespace troupe::detail {

void prepare_for_bias() { can_fence_all_threads(); }

/// Holds a seat, if one is free, until the thread ends. The next holder inherits the lanes that are biased to it.
class BiasedTail::SeatHolder {
 public:
  SeatHolder() {
    for (u32 seat = 1; seat < std::size(seats) && own_seat == 0; ++seat) {
      if (!seats[seat].taken.exchange(true)) own_seat = seat;
    }
  }
  SeatHolder(const SeatHolder&) = delete;
  SeatHolder& operator=(const SeatHolder&) = delete;
  ~SeatHolder() {
    seats[own_seat].taken = false;
    own_seat = 0;
  }
};

void BiasedTail::favour_this_thread() {
  if (!can_fence_all_threads()) return;
  thread_local const SeatHolder holder;
  u64 word = word_.load();
  if (seat_in(word) == 0) word_.compare_exchange_strong(word, word | own_seat);
}

bool BiasedTail::revoke() {
  constexpr int kLooks = 4096;
  ++revokers_;
  // From here on, a plain claim either shows at its seat or sees the count and withdraws.
  fence_all_threads();
  u64 word = word_.load();
  for (int looks = 0; seat_in(word) != 0 && looks < kLooks; ++looks, word = word_.load()) {
    if (seats[seat_in(word)].claiming.load() != this && word_.compare_exchange_strong(word, word - seat_in(word))) {
      run_needed_ = std::min(2 * run_needed_.load(), 1U << 20);
    } else {
      relax_core();
    }
  }
  --revokers_;  // Pairs with the load in `try_claim`, which then sees the word without its seat.
  return seat_in(word) == 0;
}

}  // namespace troupe::detail
