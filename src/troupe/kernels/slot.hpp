// How a message lies in a ring.
//
// A message fills whole slots of two parts. Each part has three words of content and ends in a word whose low byte is
// the stamp; in the first part the rest of that word is the header. The content is the target, then the payload, and
// for an ask the token in the last two words.
#pragma once

#include <troupe/kernels/address.hpp>
#include <troupe/kernels/atomics.hpp>
#include <troupe/kernels/error.hpp>
#include <troupe/kernels/processor.hpp>

namespace troupe::detail {

inline constexpr u32 kSlotBytes = 32;
inline constexpr u32 kSlotWords = 6;
inline constexpr u32 kMaxMessageBytes = 240;
inline constexpr u32 kMaxMessageWords = kMaxMessageBytes / 4;
inline constexpr u32 kMaxSlots = 11;
/// Every stamp has this bit, so zeroed memory is never stamped.
inline constexpr u32 kStampBit = 0x80;

enum class Kind : u8 {
  none,  ///< Not the first slot of a message.
  tell,
  ask,
  stop,
  answer,  ///< The target is a token; the header may carry an error.
  order,   ///< A sweep for a host actor. It overtakes messages.
  // The kinds from here on are handled alone, by a whole crew.
  sweep,
  publication,  ///< Laid out as an ask whose token is the name of a topic.
  jump,         ///< The inbox goes on in another page.
};

/// The id of the ask that sets up a monitor.
inline constexpr u32 kWatchId = 255;

struct Header {
  u32 bits;

  TROUPE_INLINE static constexpr Header of(Kind kind, u32 slots, u32 id = 0, Error error = Error::none) {
    return {static_cast<u32>(kind) << 8 | slots << 12 | id << 16 | static_cast<u32>(error) << 24};
  }
  TROUPE_INLINE static constexpr Header in(const Part& part) { return {static_cast<u32>(part.high >> 32)}; }
  [[nodiscard]] TROUPE_INLINE constexpr Kind kind() const { return static_cast<Kind>(bits >> 8 & 15); }
  [[nodiscard]] TROUPE_INLINE constexpr u32 slots() const { return bits >> 12 & 15; }
  /// All but the stamp.
  [[nodiscard]] TROUPE_INLINE constexpr u32 content() const { return bits >> 8; }
  /// The message's position in the receiver's `Accepts`.
  [[nodiscard]] TROUPE_INLINE constexpr u32 id() const { return bits >> 16 & 255; }
  [[nodiscard]] TROUPE_INLINE constexpr Error error() const { return static_cast<Error>(bits >> 24); }
  [[nodiscard]] TROUPE_INLINE constexpr bool is_watch() const { return id() == kWatchId; }
};

TROUPE_INLINE constexpr u32 stamp_in(u64 high) { return high >> 32 & 255; }

TROUPE_INLINE constexpr Part with_stamp(Part part, u32 stamp) {
  return {part.low, (part.high & ~(u64{255} << 32)) | u64{stamp} << 32};
}

template <class T>
inline constexpr u32 kWordsOf = (sizeof(T) + 3) / 4;
template <>
inline constexpr u32 kWordsOf<void> = 0;

TROUPE_INLINE constexpr u32 slots_for(u32 payload_words, bool with_token) {
  return divide_up(2 + payload_words + (with_token ? 2 : 0), kSlotWords);
}

TROUPE_INLINE constexpr Part make_part(u32 a, u32 b, u32 c, u32 last) {
  return {u64{b} << 32 | a, u64{last} << 32 | c};
}

/// Content word 0, 1 or 2 of a part.
TROUPE_INLINE constexpr u32 word_in(const Part& part, u32 index) {
  return static_cast<u32>(index == 0 ? part.low : index == 1 ? part.low >> 32 : part.high);
}

/// The content word at `index`, counting from `parts`. On the GPU, messages are read only from shared memory.
TROUPE_INLINE u32 word_at(const Part* parts, u32 index) { return word_in(load_staged(parts + index / 3), index % 3); }

/// Room for a `T` that is about to be copied in, whatever its constructors.
template <class T>
union Blank {
  static_assert(std::is_trivially_copyable_v<T>, "A message or reply must be trivially copyable.");
  TROUPE_INLINE Blank() {}  // NOLINT(*-use-equals-default): defaulted, it would need T's default constructor
  T value;
};

template <class T>
TROUPE_INLINE T from_words(const void* words) {
  Blank<T> blank;
  memcpy(static_cast<void*>(&blank.value), words, sizeof(T));
  return blank.value;
}

template <class T>
struct WordsOf {
  u32 words[kWordsOf<T>];
};

TROUPE_BEGIN_COPYING_PADDING

// nvcc keeps a bit cast in registers and sends `memcpy` through memory; g++ does the opposite.
template <class T>
TROUPE_INLINE T from_words(const WordsOf<T>& from) {
  if constexpr (kOnGpu && sizeof(T) == sizeof(from)) {
    return __builtin_bit_cast(T, from);
  } else {
    return from_words<T>(static_cast<const void*>(from.words));
  }
}

template <class T>
TROUPE_INLINE WordsOf<T> to_words(const T& value) {
  WordsOf<T> to{};
  if constexpr (kOnGpu && sizeof(T) == sizeof(to)) {
    to = __builtin_bit_cast(WordsOf<T>, value);
  } else if constexpr (!std::is_empty_v<T>) {
    memcpy(to.words, static_cast<const void*>(&value), sizeof(T));
  }
  return to;
}

/// The payload of the message at `parts`.
template <class T>
TROUPE_INLINE WordsOf<T> payload_at(const Part* parts) {
  WordsOf<T> payload;
  Part part{};
  for (u32 at = 2; at < 2 + kWordsOf<T>; ++at) {
    if (at == 2 || at % 3 == 0) part = load_staged(parts + at / 3);
    payload.words[at - 2] = word_in(part, at % 3);
  }
  return payload;
}

template <class T>
TROUPE_INLINE T unpack(const Part* parts) {
  return from_words<T>(payload_at<T>(parts));
}

TROUPE_INLINE Token token_in_last(const Part& last) { return {last.low >> 32 | last.high << 32}; }

TROUPE_INLINE Token token_in(const Part* parts) {
  const Header header = Header::in(load_staged(parts));
  return header.kind() == Kind::ask ? token_in_last(load_staged(parts + 2 * header.slots() - 1)) : Token{};
}

TROUPE_INLINE void set_token(Part* parts, Token token) {
  Part& last = parts[2 * Header::in(parts[0]).slots() - 1];
  last = {static_cast<u32>(last.low) | token.bits << 32, token.bits >> 32};
}

/// For a message from before a checkpoint: the cell that it names now serves other asks.
TROUPE_INLINE void forget_reply_cell(Part* parts) {
  const Header header = Header::in(parts[0]);
  if (header.kind() == Kind::ask && token_in_last(parts[2 * header.slots() - 1]).kind() == Token::Kind::cell) {
    set_token(parts, {});
  }
}

/// A message's first part with another target and header.
TROUPE_INLINE Part readdressed(const Part& first, Address target, Header header) {
  return {target.bits, u64{header.bits} << 32 | static_cast<u32>(first.high)};
}

/// A message laid out in parts, not yet stamped.
template <u32 kSlots>
struct Letter {
  static constexpr u32 kSize = kSlots;
  Part parts[2 * kSlots];
};

template <Kind kKind, class M>
TROUPE_INLINE auto pack(u64 target, u32 id, const M& payload, Token token = {}) {
  constexpr u32 kSlots = slots_for(kWordsOf<M>, kKind == Kind::ask);
  constexpr u32 kWords = kSlots * kSlotWords;
  static_assert(kSlots <= kMaxSlots, "A message or reply must fit in 240 bytes.");
  u32 words[kWords] = {static_cast<u32>(target), static_cast<u32>(target >> 32)};
  if constexpr (kOnGpu) {
    const WordsOf<M> content = to_words(payload);
    for (u32 i = 0; i < kWordsOf<M>; ++i) words[2 + i] = content.words[i];
  } else if constexpr (!std::is_empty_v<M>) {
    // By shifts: a load that straddles two fresh stores stalls until every earlier store has left the core.
    u64 pairs[divide_up<u32>(sizeof(M), 8)] = {};
    memcpy(pairs, static_cast<const void*>(&payload), sizeof(M));
    for (u32 i = 0; i < kWordsOf<M>; ++i) words[2 + i] = static_cast<u32>(pairs[i / 2] >> i % 2 * 32);
  }
  if constexpr (kKind == Kind::ask) {
    words[kWords - 2] = static_cast<u32>(token.bits);
    words[kWords - 1] = static_cast<u32>(token.bits >> 32);
  }
  Letter<kSlots> letter;
  for (u32 i = 0; i < 2 * kSlots; ++i) {
    const u32 header = i == 0 ? Header::of(kKind, kSlots, id).bits : 0;
    letter.parts[i] = make_part(words[3 * i], words[3 * i + 1], words[3 * i + 2], header);
  }
  return letter;
}

TROUPE_END_COPYING_PADDING

/// Part `index` of a message whose size is known only at run time.
TROUPE_INLINE Part pack_part(u32 index, Header header, u64 target, const u32* payload, u32 payload_words) {
  const auto word = [&](u32 at) { return at - 2 < payload_words ? payload[at - 2] : 0; };
  if (index == 0) return {target, u64{header.bits} << 32 | word(2)};
  return make_part(word(3 * index), word(3 * index + 1), word(3 * index + 2), 0);
}

/// The payload of messages that have none.
struct Nothing {};

TROUPE_INLINE auto stop_letter(u64 actor) { return pack<Kind::stop>(actor, 0, Nothing{}); }

}  // namespace troupe::detail
