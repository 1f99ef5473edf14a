// The keyed actor of docs/keyed.md.
#pragma once

#include <troupe/actor.hpp>

namespace manual {

struct Click {};
struct Visit {
  std::uint64_t user;
  std::uint32_t clicks;
};
struct LastVisit {};

struct Archive {
  using Accepts = troupe::Messages<Visit, LastVisit>;
  Visit last{};

  TROUPE_FN void on(Visit visit) { last = visit; }
  TROUPE_FN Visit on(LastVisit) const { return last; }
};

// begin: session
struct Session {
  using Accepts = troupe::Messages<Click, troupe::Idle>;
  struct Settings {
    troupe::Ref<Archive> archive;
  };

  troupe::Key key;
  Settings settings;
  std::uint32_t clicks = 0;

  TROUPE_FN std::uint32_t on(Click) { return ++clicks; }
  TROUPE_FN bool on(troupe::Idle) const { return true; }  // It may stop.
  TROUPE_FN void stop(troupe::Error, troupe::Context& context) const {
    context.tell(settings.archive, Visit{key.value, clicks});
  }
};
// end: session

}  // namespace manual
