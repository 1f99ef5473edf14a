#include <troupe/core/log.hpp>

#include <spdlog/logger.h>

#include <mutex>
#include <utility>

#include <troupe/core/error.hpp>

namespace troupe {
namespace {

struct Current {
  std::mutex mutex;
  std::shared_ptr<spdlog::logger> logger = std::make_shared<spdlog::logger>("troupe");
};

// Never destroyed: a runtime with static storage may log while the process exits.
Current& current() {
  static auto* const instance = new Current;
  return *instance;
}

}  // namespace

std::shared_ptr<spdlog::logger> logger() {
  const std::scoped_lock lock(current().mutex);
  return current().logger;
}

void set_logger(std::shared_ptr<spdlog::logger> replacement) {
  if (!replacement) detail::fail(Error::invalid_argument, "set_logger needs a logger");
  const std::scoped_lock lock(current().mutex);
  current().logger.swap(replacement);
}

}  // namespace troupe
