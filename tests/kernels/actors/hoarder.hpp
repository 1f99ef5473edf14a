// An actor that does everything that a handler can do with buffers.
#pragma once

#include "counter.hpp"

namespace cast {

using Words = troupe::View<u32>;

struct Hoarder;

struct Allocate {
  std::size_t count;
};
struct Sum {
  troupe::View<const u32> words;
};
/// Sets every word, and replies with the sum that `reader` then finds.
struct FillAndShow {
  Words words;
  u32 value;
  troupe::Ref<Hoarder> reader;
};
struct Release {
  enum class How : std::uint8_t { free, disown, adopt };
  Words words;
  How how;
};
/// Adds to the hoarder's own list, which doubles as needed.
struct Append {
  u32 value;
};
/// Keeps a buffer open while it waits, then counts the words that are no longer `value`, and overwrites them all.
struct Linger {
  Words words;
  u32 value;
  Latch latch;
};
/// Replaces one of the hoarder's own buffers with one of another size, and goes on for that many rounds.
struct Churn {
  u32 rounds;
};

struct Hoarder {
  using Accepts = troupe::Messages<Allocate, Sum, FillAndShow, Release, Append, Linger, Churn, Get>;

  Words list{};
  Words churned[3] = {};
  u32 length = 0;
  u32 faults = 0;

  TROUPE_FN troupe::Result<Words> on(Allocate allocate, Context& context) const {
    return context.allocate<u32>(allocate.count);
  }
  TROUPE_FN troupe::Result<u64> on(Sum sum, Context& context) const {
    const auto words = context.open(sum.words);
    if (!words) return words.error();
    u64 total = 0;
    for (const u32 word : words) total += word;
    return total;
  }
  TROUPE_FN void on(FillAndShow fill, troupe::Request<u64> request, Context& context) const {
    const auto words = context.open(fill.words);
    for (u32& word : words) word = fill.value;
    context.forward(request, fill.reader, Sum{fill.words});
  }
  TROUPE_FN Error on(Release release, Context& context) const {
    if (release.how == Release::How::free) return context.free(release.words);
    return release.how == Release::How::disown ? context.disown(release.words) : context.adopt(release.words);
  }
  TROUPE_FN Error on(Append append, Context& context) {
    if (length == list.size()) {
      const auto larger = context.allocate<u32>(2 * list.size() + 1);
      if (!larger) return larger.error();
      const auto from = context.open(list);
      const auto to = context.open(*larger);
      for (u32 i = 0; i < length; ++i) to[i] = from[i];
      if (list) context.free(list);
      list = *larger;
    }
    context.open(list)[length++] = append.value;
    return Error::none;
  }
  TROUPE_FN Words on(Get /*get*/) const { return list.subview(0, length); }
  TROUPE_FN void on(Linger linger, Context& context) {
    const auto words = context.open(linger.words);
    linger.latch.wait(context);
    if (!words) ++faults;
    replace(words, linger.value, ~linger.value);
  }
  TROUPE_FN void on(Churn churn, Context& context) {
    const u32 mark = context.index() + 1;
    const u64 random = mix(u64{mark} << 32 | churn.rounds);
    Words& words = churned[random % 3];
    replace(context.open(words), mark, mark);
    if (words && context.free(words) != Error::none) ++faults;
    words = *context.allocate<u32>((random >> 8) % (churn.rounds % 4 == 0 ? 1500 : 100));
    if (!words) ++faults;
    replace(context.open(words), 0, mark);
    if (churn.rounds > 1) context.tell(context.self(*this), Churn{churn.rounds - 1});
  }

  TROUPE_FN void replace(const troupe::Span<u32>& words, u32 expected, u32 value) {
    for (u32& word : words) {
      if (word != expected) ++faults;
      word = value;
    }
  }
};

/// Pushes that many numbers from `first` on, and replies with the queue's size.
struct Enqueue {
  u64 first;
  u64 count;
};

struct Queuer {
  using Accepts = troupe::Messages<Enqueue, Get>;
  troupe::Queue<u64> queue;

  TROUPE_FN troupe::Result<u64> on(Enqueue order, Context& context) {
    for (u64 i = 0; i < order.count; ++i) {
      if (const Error error = queue.push(order.first + i, context); error != Error::none) return error;
    }
    return queue.size();
  }
  TROUPE_FN troupe::Result<u64> on(Get /*get*/, Context& context) { return queue.pop(context); }
};

}  // namespace cast
