// What a piece of work must come to, worked out with no actors.
#pragma once

#include "work.hpp"

namespace bench::field {

/// How many actors it has, all told.
std::uint64_t actors_in(const Work& work);
/// The messages that the program's description calls for, without those that start it.
std::uint64_t messages_in(const Work& work);
std::uint64_t answer_to(const Work& work);

}  // namespace bench::field
