// The plainest actor. On a GPU its state is small enough to be worked on in registers.
#pragma once

#include "pacing.hpp"

namespace cast {

struct Add {
  u64 amount;
};
/// Changes the total in a way that depends on the order of messages.
struct Fold {
  u64 value;
};
/// Adds one, with a pause between reading the total and writing it.
struct SlowIncrement {
  u64 ns;
};
struct Withdraw {
  u64 amount;
};
struct Fail {
  Error error;
};
struct Get {};
struct Quit {};
/// Throws on the CPU, which stands for a hardware fault.
struct Crash {};
struct Locate {};

struct Place {
  bool on_gpu;
  u32 processor;
  u64 now_ns;
};

struct Counter {
  using Accepts = troupe::Messages<Add, Fold, SlowIncrement, Withdraw, Fail, Get, Quit, Crash, Locate, Latch>;

  u64 total = 0;

  TROUPE_FN u64 on(Add add) { return total += add.amount; }
  TROUPE_FN u64 on(Fold fold) { return total = mix(total) + fold.value; }
  TROUPE_FN void on(SlowIncrement increment) {
    const volatile u64 before = total;
    spin(increment.ns);
    total = before + 1;
  }
  TROUPE_FN troupe::Result<u64> on(Withdraw withdraw) {
    if (withdraw.amount > total) return Error::refused;
    return total -= withdraw.amount;
  }
  TROUPE_FN Error on(Fail fail) const { return fail.error; }
  TROUPE_FN u64 on(Get /*get*/) const { return total; }
  TROUPE_FN u64 on(Quit /*quit*/, Context& context) const {
    context.stop();
    return total;
  }
  TROUPE_FN void on(Crash /*crash*/) const {
#ifndef __CUDA_ARCH__
    throw total;  // NOLINT(*-exception-baseclass)
#endif
  }
  TROUPE_FN Place on(Locate /*locate*/, Context& context) const {
    return {Context::on_gpu(), context.processor(), troupe::detail::now_ns()};
  }
  TROUPE_FN u64 on(Latch latch, Context& context) const {
    latch.wait(context);
    return total;
  }
};

}  // namespace cast
