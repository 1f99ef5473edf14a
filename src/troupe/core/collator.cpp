#include <troupe/core/collator.hpp>

#include <algorithm>
#include <utility>

#include <troupe/kernels/topic.hpp>

namespace troupe::detail {
namespace {

/// Sorting a message costs a small part of a visit to a mailbox, so it pays unless the rows are long already.
bool is_mixed(Parts messages) {
  constexpr std::size_t kLongRow = 16;
  std::size_t count = 0;
  std::size_t changes = 0;
  const Part* last = messages.data();
  each_message(messages, [&](const Part* message) {
    ++count;
    changes += std::exchange(last, message)->low != message->low ? 1 : 0;
  });
  return changes > 1 && changes * kLongRow > count;
}

}  // namespace

Parts Collator::by_receiver(Parts messages) {
  if (!is_mixed(messages)) return messages;
  sorted_.clear();
  stretch_.clear();
  each_message(messages, [&](const Part* message) {
    if (message->low == kHostSubscribers.bits || Header::in(*message).kind() == Kind::order) {
      flush();
      append(sorted_, first_message(message));
    } else {
      stretch_.push_back(message);
    }
  });
  flush();
  return sorted_;
}

void Collator::flush() {
  std::ranges::sort(stretch_, {}, [](const Part* message) { return std::pair(message->low, message); });
  for (const Part* message : stretch_) append(sorted_, first_message(message));
  stretch_.clear();
}

}  // namespace troupe::detail
