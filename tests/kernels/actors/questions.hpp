// Actors that ask, answer, and keep requests. All of them also run on the host.
#pragma once

#include "counter.hpp"

namespace cast {

/// The right reply is `mix(number)`.
struct Question {
  u64 number;
};
using Answerer = troupe::Recipient<Question, u64>;

struct Oracle {
  using Accepts = troupe::Messages<Question>;

  u64 refused = ~u64{0};

  TROUPE_FN troupe::Result<u64> on(Question question) const {
    if (question.number == refused) return Error::refused;
    return mix(question.number);
  }
};

struct Kept {
  Question question;
  troupe::Request<u64> request;
};
/// Has a desk answer what it keeps, the latest first, and then again with wrong values.
struct AnswerAll {
  u32 repeats = 0;
};
struct ForwardAll {
  Answerer to;
};
struct HandOverAll {
  troupe::Recipient<Kept> to;
};

template <class AContext>
struct BasicDesk {
  using Accepts = troupe::Messages<Question, Kept, AnswerAll, ForwardAll, HandOverAll, Get>;
  static constexpr u32 kRoom = 32;

  u32 count = 0;
  Kept kept[kRoom] = {};

  TROUPE_FN void on(Question question, troupe::Request<u64> request, AContext& context) {
    on(Kept{question, request}, context);
  }
  TROUPE_FN void on(Kept one, AContext& context) {
    if (count < kRoom) {
      kept[count++] = one;
    } else {
      context.answer(one.request, Error::full);
    }
  }
  TROUPE_FN void on(AnswerAll all, AContext& context) {
    while (count != 0) {
      const Kept one = kept[--count];
      for (u32 i = 0; i <= all.repeats; ++i) context.answer(one.request, mix(one.question.number) + i);
    }
  }
  TROUPE_FN void on(ForwardAll all, AContext& context) {
    for (; count != 0; --count) context.forward(kept[count - 1].request, all.to, kept[count - 1].question);
  }
  TROUPE_FN void on(HandOverAll all, AContext& context) {
    for (; count != 0; --count) context.tell(all.to, kept[count - 1]);
  }
  TROUPE_FN u32 on(Get /*get*/) const { return count; }
};
using Desk = BasicDesk<Context>;

struct Score {
  u32 right = 0;
  u32 wrong = 0;
  u32 failed = 0;  ///< Asks that gave an error, at once or as their reply.
  Error last_error = Error::none;

  bool operator==(const Score&) const = default;
};

/// Has an asker put that many questions at once, and reply with its score when each has an outcome.
struct Quiz {
  Answerer to;
  u32 count;
};

template <class AContext>
struct BasicAsker {
  using Accepts = troupe::Messages<Quiz, troupe::Reply<u64>, Get>;
  static constexpr u64 kTagBase = u64{0xABCD} << 48;

  troupe::Request<Score> waiting{};
  Score score{};
  u32 open = 0;

  TROUPE_FN void on(Quiz quiz, troupe::Request<Score> request, AContext& context) {
    waiting = request;
    for (u32 i = 0; i < quiz.count; ++i) {
      const Error error = context.ask(*this, quiz.to, Question{i}, kTagBase + i);
      error == Error::none ? static_cast<void>(++open) : note(error);
    }
    if (open == 0) context.answer(waiting, score);
  }
  TROUPE_FN void on(troupe::Reply<u64> reply, AContext& context) {
    if (reply.error != Error::none) {
      note(reply.error);
    } else {
      ++(reply.value == mix(reply.tag - kTagBase) ? score.right : score.wrong);
    }
    if (--open == 0) context.answer(waiting, score);
  }
  TROUPE_FN Score on(Get /*get*/) const { return score; }

  TROUPE_FN void note(Error error) {
    ++score.failed;
    score.last_error = error;
  }
};
using Asker = BasicAsker<Context>;

}  // namespace cast
