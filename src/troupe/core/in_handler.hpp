// Marks the threads on which a call that waits could wait for itself.
#pragma once

namespace troupe::detail {

/// True while this thread runs a handler.
inline thread_local bool in_handler = false;

}  // namespace troupe::detail
