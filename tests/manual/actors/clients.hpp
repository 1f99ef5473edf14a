// Actors that use the storage actor, the tensor actor and the profiler.
#pragma once

#include <troupe/actor.hpp>

namespace manual {

struct Fetch {
  troupe::File file;
  std::uint64_t offset;
};

struct Reader {
  using Accepts = troupe::Messages<Fetch, troupe::Reply<troupe::Transfer>>;
  troupe::View<char> page{};
  std::uint64_t filled = 0;

  // begin: read
  TROUPE_FN void on(Fetch fetch, troupe::Context& context) {
    context.ask(*this, fetch.file.actor(), troupe::ReadFile{fetch.file, fetch.offset, page.bytes()});
  }
  TROUPE_FN void on(const troupe::Reply<troupe::Transfer>& reply) {
    if (reply.error == troupe::Error::none) filled = reply.value.bytes;
  }
  // end: read
};

struct Score {
  troupe::Program program;
};

struct Customer {
  using Accepts = troupe::Messages<Score, troupe::Reply<troupe::Output>>;
  float features[16]{};
  float risk = 0;

  // begin: run
  TROUPE_FN void on(Score score, troupe::Context& context) {
    context.ask(*this, score.program.actor(), troupe::Run(score.program, features));  // float features[16]
  }
  TROUPE_FN void on(const troupe::Reply<troupe::Output>& reply) {
    if (reply.error == troupe::Error::none) risk = reply.value.at(0);
  }
  // end: run
};

struct Order {
  std::uint32_t shares;
};

struct Book {
  using Accepts = troupe::Messages<Order>;
  std::uint64_t traded = 0;

  TROUPE_FN void match(Order order) { traded += order.shares; }
  // begin: mark
  TROUPE_FN void on(Order order, troupe::Context& context) {
    const auto matching = context.mark("match");  // Until the end of the scope.
    match(order);
  }
  // end: mark
};

}  // namespace manual
