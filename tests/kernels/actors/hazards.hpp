// Actors for the cases of docs/hazards.md.
#pragma once

#include <cstdio>

#include "streams.hpp"

namespace cast {

struct Scribble {
  u64 address;
};
struct Print {
  u32 number;
};

/// Does what reaches past the runtime.
struct Rogue {
  using Accepts = troupe::Messages<Scribble, Print>;

  TROUPE_FN static void on(Scribble scribble) { *reinterpret_cast<volatile u64*>(scribble.address) = 1; }
  TROUPE_FN static void on(Print print) { printf("line %u\n", print.number); }
};

struct Overwrite {
  u32 value;
};

/// Keeps a view, so that its messages do not mention the buffer.
struct Viewer {
  using Accepts = troupe::Messages<Get, Overwrite>;

  troupe::View<u32> words;

  TROUPE_FN u64 on(Get /*get*/, Context& context) const {
    u64 total = 0;
    for (const u32 word : context.open(troupe::View<const u32>(words))) total += word;
    return total;
  }
  TROUPE_FN void on(Overwrite overwrite, Context& context) const {
    for (u32& word : context.open(words)) word = overwrite.value;
  }
};

/// A slow `Checker` for any number of senders.
struct Basin {
  using Accepts = troupe::Messages<Numbered, Get>;

  troupe::View<u32> next;
  Tally tally{};

  TROUPE_FN void on(Numbered numbered, Context& context) {
    spin(1000);
    ++tally.received;
    if (context.open(next)[numbered.sender]++ != numbered.number) ++tally.faults;
  }
  TROUPE_FN Tally on(Get /*get*/) const { return tally; }
};

struct Tributary {
  using Accepts = troupe::Messages<Numbered>;

  troupe::Ref<Basin> basin;

  TROUPE_FN void on(Numbered numbered, Context& context) const { context.tell(basin, numbered); }
};

}  // namespace cast
