// Mail for host actors changes places only where no order is promised.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <troupe/core/collator.hpp>
#include <troupe/kernels/topic.hpp>

namespace troupe::detail {
namespace {

struct Numbered {
  u64 receiver;
  u32 number;
  bool is_barrier;

  bool operator==(const Numbered&) const = default;
};

/// Receiver 0 stands for a publication, and 1 for an order to receiver 2. Sizes vary.
std::vector<Part> numbered_mail(const std::vector<u32>& receivers) {
  std::vector<Part> mail;
  for (u32 number = 0; const u32 receiver : receivers) {
    const u64 target =
        receiver == 0 ? kHostSubscribers.bits : Address::of(kHostPool, 0, 0, std::max(receiver, 2U)).bits;
    if (receiver == 1) {
      append(mail, pack<Kind::order>(target, 0, number).parts);
    } else if (number % 3 == 0) {
      append(mail, pack<Kind::ask>(target, 0, std::array<u32, 20>{number}).parts);
    } else {
      append(mail, pack<Kind::tell>(target, 0, number).parts);
    }
    ++number;
  }
  return mail;
}

std::vector<Numbered> numbers_in(Parts mail) {
  std::vector<Numbered> all;
  each_message(mail, [&](const Part* message) {
    const bool is_barrier = message->low == kHostSubscribers.bits || Header::in(*message).kind() == Kind::order;
    all.push_back({message->low, unpack<u32>(message), is_barrier});
  });
  return all;
}

TEST(Collator, Promise2NoMessagePassesOneForItsReceiverOrAnOrderOrAPublication) {
  setenv("RC_PARAMS", "seed=2718 max_success=40", 0);  // NOLINT(concurrency-mt-unsafe)
  Collator collator;
  EXPECT_TRUE(rc::check([&] {
    const std::vector<Part> mail = numbered_mail(*rc::gen::container<std::vector<u32>>(rc::gen::inRange(0U, 12U)));
    const std::vector<Numbered> after = numbers_in(collator.by_receiver(mail));
    RC_ASSERT(std::ranges::is_permutation(after, numbers_in(mail)));
    for (std::size_t late = 0; late < after.size(); ++late) {
      for (const Numbered& early : std::span(after).first(late)) {
        const bool bound = early.receiver == after[late].receiver || early.is_barrier || after[late].is_barrier;
        RC_ASSERT(!bound || early.number < after[late].number);
      }
    }
  }));
}

TEST(Collator, MixedMailComesOutInRows) {
  Collator collator;
  std::vector<u32> numbers;
  for (const Numbered& message : numbers_in(collator.by_receiver(numbered_mail({2, 3, 2, 3, 0, 3, 2, 3}))))
    numbers.push_back(message.number);
  EXPECT_EQ(numbers, (std::vector<u32>{0, 2, 1, 3, 4, 6, 5, 7}));
}

}  // namespace
}  // namespace troupe::detail
