// A pool that is correct until one of these macros plants a mistake in it.
#pragma once

#include <troupe/actor.hpp>

struct Stranger {};
struct Ring {};

struct Order {
#if defined(MISUSE_NOT_TRIVIALLY_COPYABLE)
  Order() = default;
  TROUPE_FN Order(const Order& /*other*/) {}
#elif defined(MISUSE_OVERSIZE)
  char text[241];
#else
  char text[240];  // NOLINT(*-avoid-c-arrays)
#endif
};

struct Shop {
#ifdef MISUSE_NO_HANDLER
  using Accepts = troupe::Messages<Order, Ring, Stranger>;
#else
  using Accepts = troupe::Messages<Order, Ring>;
#endif
  troupe::Ref<Shop> neighbour;
  int orders = 0;
  int restart = 0;  // Data may have the name of a hook.

#ifndef MISUSE_FORGOTTEN_TROUPE_FN
  TROUPE_FN
#endif
  int on(const Order& /*order*/) {
    return ++orders;
  }

#ifdef MISUSE_SIGNATURES
  TROUPE_FN void start(troupe::Context& context, int /*more*/) { context.ask(*this, neighbour, Order{}); }
  TROUPE_FN void stop(troupe::Context& /*context*/) {}
#endif

  TROUPE_FN void on(Ring /*ring*/, troupe::Context& context) const {
#ifdef MISUSE_UNACCEPTED_FROM_HANDLER
    context.tell(neighbour, Stranger{});
#else
    context.tell(neighbour, Order{});
#endif
  }
};

using Street = troupe::Pool<Shop>;
