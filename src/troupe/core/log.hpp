// Where the library's messages go.
#pragma once

#include <memory>

namespace spdlog {
class logger;
}

namespace troupe {

/// The logger in use. Until `set_logger` is called it has no sink, so the library prints nothing.
std::shared_ptr<spdlog::logger> logger();

/// Replaces the logger for the whole process, from any thread. Throws `invalid_argument` if it is null.
void set_logger(std::shared_ptr<spdlog::logger> replacement);

}  // namespace troupe
