// The pool that most tests use. Tests that need several pools start it several times.
#pragma once

#include "family.hpp"
#include "hoarder.hpp"
#include "questions.hpp"
#include "streams.hpp"

namespace cast {

using Cast =
    troupe::Pool<Counter, Checker, Sender, Flooder, Mixer, Oracle, Desk, Asker, Child, Branch, Parent, Hoarder, Queuer>;

}  // namespace cast
