// Actors with planted faults, and some without.
#pragma once

#include <troupe/actor.hpp>

namespace ward {

struct Patient;

struct Touch {};
/// Takes that long.
struct Linger {
  troupe::Duration time;
};
struct Faint {};
/// Goes on to the next in the range until no hops are left.
struct Pass {
  std::uint32_t hops;
};
/// The same arithmetic, by one way for all or by a way of each actor's own.
struct MarchInStep {};
struct Wander {};
struct Consult {
  troupe::Ref<troupe::ProfilerActor> profiler;
};

struct Patient {
  static constexpr troupe::Schema kSchema{"ward.Patient", 1};
  using Accepts = troupe::Messages<Touch, Linger, Faint, Pass, MarchInStep, Wander>;

  std::uint32_t touches = 0;
  std::uint32_t value = 1;

  TROUPE_FN std::uint32_t on(Touch /*touch*/) { return ++touches; }
  TROUPE_FN static void on(Linger linger, troupe::Context& context) {
    const troupe::Mark waiting = context.mark("wait <for> \"it\"");
    for (const troupe::Duration until = context.now() + linger.time; context.now() < until;) {
    }
  }
  TROUPE_FN static void on(Faint /*faint*/, troupe::Context& context) { context.fail(troupe::Error::refused); }
  TROUPE_FN void on(Pass pass, troupe::Context& context) const {
    const troupe::Range<Patient> all = context.range(*this);
    if (pass.hops != 0) context.tell(all[(context.index() + 1) % all.size()], Pass{pass.hops - 1});
  }
  TROUPE_FN void on(MarchInStep /*march*/) { stir(kRounds); }
  TROUPE_FN void on(Wander /*wander*/, const troupe::Context& context) {
    const std::uint32_t way = context.index() * 0x9E3779B1U >> 28;
    for (std::uint32_t turn = 0; turn < 16; ++turn) stir(turn == way ? kRounds : 0);
  }

 private:
  static constexpr std::uint32_t kRounds = 400;

  TROUPE_FN void stir(std::uint32_t rounds) {
    for (std::uint32_t i = 0; i < rounds; ++i) value = (value ^ value >> 15) * 0x85EBCA77U + i;
  }
};

struct Doctor {
  static constexpr troupe::Schema kSchema{"ward.Doctor", 1};
  using Accepts = troupe::Messages<Consult, troupe::Reply<troupe::Vitals>, Touch>;

  troupe::Ref<Patient> patient;
  troupe::Vitals found{};

  TROUPE_FN void on(Consult consult, troupe::Context& context) {
    context.ask(*this, consult.profiler, troupe::Inspect{patient});
  }
  TROUPE_FN void on(const troupe::Reply<troupe::Vitals>& reply) { found = reply.value; }
  TROUPE_FN static void on(Touch /*touch*/, troupe::BlockTeam& team) { team.sync(); }
};

using Ward = troupe::Pool<Patient, Doctor>;

}  // namespace ward
