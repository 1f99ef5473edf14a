// A pool for messages, replies and states of the sizes at which their layout changes, and for hazards.
#pragma once

#include "hazards.hpp"

namespace cast {

template <u32 kSize>
struct Bytes {
  std::uint8_t at[kSize];
  bool operator==(const Bytes&) const = default;
};
template <>
struct Bytes<0> {
  bool operator==(const Bytes&) const = default;
};

/// A slot holds 16 bytes of a tell or 8 of an ask, each further slot 24, and each part of a reply cell 12.
using Sizes = troupe::Messages<Bytes<0>, Bytes<1>, Bytes<8>, Bytes<9>, Bytes<13>, Bytes<16>, Bytes<17>, Bytes<41>,
                               Bytes<233>, Bytes<240>>;

/// Replies with the message, and keeps a digest of all that it has seen. It also runs on the host.
struct Echo {
  using Accepts = Sizes;

  u64 digest = 0;

  template <u32 kSize>
  TROUPE_FN Bytes<kSize> on(const Bytes<kSize>& bytes) {
    digest = mix(digest + kSize);
    if constexpr (kSize != 0) {
      for (const std::uint8_t byte : bytes.at) digest = digest * 31 + byte;
    }
    return bytes;
  }
};

/// Asks an echo, and answers with its reply.
template <class AContext, u32 kSize>
struct Relay {
  using Accepts = troupe::Messages<Bytes<kSize>, troupe::Reply<Bytes<kSize>>>;

  troupe::Ref<Echo> echo;
  troupe::Request<Bytes<kSize>> waiting{};

  TROUPE_FN void on(const Bytes<kSize>& bytes, troupe::Request<Bytes<kSize>> request, AContext& context) {
    waiting = request;
    context.ask(*this, echo, bytes);
  }
  TROUPE_FN void on(const troupe::Reply<Bytes<kSize>>& reply, AContext& context) const {
    context.answer(waiting, reply.value);
  }
};

/// Has many asks out at once, for replies whose `Reply` ends in a slot of padding.
template <class AContext>
struct Gatherer {
  using Accepts = troupe::Messages<Add, troupe::Reply<Bytes<17>>, Get>;

  troupe::Ref<Echo> echo;
  u64 right = 0;

  TROUPE_FN void on(Add asks, AContext& context) const {
    for (u64 tag = 0; tag < asks.amount; ++tag)
      context.ask(*this, echo, Bytes<17>{{static_cast<std::uint8_t>(tag)}}, tag);
  }
  TROUPE_FN void on(const troupe::Reply<Bytes<17>>& reply) {
    if (reply.error == Error::none && reply.value.at[0] == reply.tag % 256) right += reply.tag + 1;
  }
  TROUPE_FN u64 on(Get /*get*/) const { return right; }
};

/// Its state is that many bytes, of which a message changes the last.
template <u32 kSize>
struct Blob {
  using Accepts = troupe::Messages<Add>;

  Bytes<kSize> bytes{};

  TROUPE_FN void on(Add add) { bytes.at[kSize - 1] += static_cast<std::uint8_t>(add.amount); }
};

using Echoes = troupe::Pool<Echo, Relay<Context, 1>, Relay<Context, 240>, Gatherer<Context>, Blob<3>, Blob<97>,
                            Blob<4096>, Rogue, Viewer, Tributary, Basin>;

}  // namespace cast
