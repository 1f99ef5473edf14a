// The tail of a lane, which a thread that has it to itself advances without an atomic.
//
// A locked instruction waits for the previous message's stores, and so for a cache line that the device has just read.
// So after a long run of claims by one thread the tail is biased to it: the word names the thread's seat, and the
// thread claims with a plain store. Anyone else first revokes the bias, and pays for a fence on every core.
#pragma once

#include <atomic>

#include <troupe/kernels/base.hpp>

namespace troupe::detail {

/// Asks the system for `fence_all_threads`, which can take milliseconds the first time. Without it there is no bias.
void prepare_for_bias();

class BiasedTail {
 public:
  explicit BiasedTail(u64 position) : word_(position << kSeatBits) {}

  [[nodiscard]] u64 position() const { return word_.load() >> kSeatBits; }
  /// If so, a claim is no fence, and whoever needs to see it must call `fence_all_threads`.
  [[nodiscard]] bool biased() const { return seat_in(word_.load()) != 0; }

  /// Claims slots at `at` if `fits(end)`. It gives up at the first difficulty, such as another thread's claim.
  template <class Fits>
  [[gnu::always_inline]] bool try_claim(u64& at, u64 slots, Fits fits) {
    u64 word = word_.load(std::memory_order_relaxed);
    at = word >> kSeatBits;
    if (!fits(at + slots)) return false;
    if (seat_in(word) == 0) {
      if (!word_.compare_exchange_weak(word, word + (slots << kSeatBits))) return false;
      count_claim();
      return true;
    }
    if (seat_in(word) != own_seat) return false;
    std::atomic<const BiasedTail*>& claiming = seats[own_seat].claiming;
    claiming.store(this, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);  // Pairs with the fence in `revoke`.
    const bool ours = revokers_.load(std::memory_order_acquire) == 0 && word_.load(std::memory_order_relaxed) == word;
    // These pair with the loads in `position` and `revoke`.
    if (ours) word_.store(word + (slots << kSeatBits), std::memory_order_release);
    claiming.store(nullptr, std::memory_order_release);
    std::atomic_signal_fence(std::memory_order_seq_cst);  // Pairs with the fence of a pool that parks.
    return ours;
  }

  /// The same for a lane that has one writer by contract.
  template <class Fits>
  [[gnu::always_inline]] bool claim_alone(u64& at, u64 slots, Fits fits) {
    at = word_.load(std::memory_order_relaxed) >> kSeatBits;
    if (!fits(at + slots)) return false;
    word_.store((at + slots) << kSeatBits, std::memory_order_release);  // Pairs with the load in `position`.
    return true;
  }

  /// Fails only if the slots do not fit, or the favoured thread is descheduled in the middle of its claim.
  template <class Fits>
  bool claim(u64& at, u64 slots, Fits fits) {
    if (claimant_.load(std::memory_order_relaxed) != &own_seat) claimant_.store(nullptr, std::memory_order_relaxed);
    for (;;) {
      u64 word = word_.load(std::memory_order_relaxed);
      at = word >> kSeatBits;
      if (!fits(at + slots)) return false;
      if (seat_in(word) == 0 || seat_in(word) == own_seat) {
        if (word_.compare_exchange_weak(word, word + (slots << kSeatBits))) return true;
      } else if (!revoke()) {
        return false;
      }
    }
  }

 private:
  static constexpr u32 kSeatBits = 6;

  /// A thread's sign that it is inside a plain claim. Seats outlive threads, so anyone may look at any time.
  struct alignas(64) Seat {
    std::atomic<const BiasedTail*> claiming;
    std::atomic<bool> taken;
  };
  class SeatHolder;

  static u32 seat_in(u64 word) { return word & low_bits(kSeatBits); }

  /// Threads that race here only miscount.
  void count_claim() {
    const bool same = claimant_.load(std::memory_order_relaxed) == &own_seat;
    const u32 run = same ? run_.load(std::memory_order_relaxed) + 1 : 0;
    claimant_.store(&own_seat, std::memory_order_relaxed);
    run_.store(run, std::memory_order_relaxed);
    if (run == run_needed_.load(std::memory_order_relaxed)) favour_this_thread();
  }
  void favour_this_thread();
  bool revoke();

  static inline Seat seats[1U << kSeatBits];
  static inline thread_local u32 own_seat = 0;

  std::atomic<u64> word_;
  std::atomic<const void*> claimant_{nullptr};
  std::atomic<u32> revokers_{0};
  std::atomic<u32> run_{0};
  std::atomic<u32> run_needed_{1024};  // It doubles with each revocation.
};

}  // namespace troupe::detail
