// For tests that need nats-server, or a program that goes with it.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

/// TROUPE_REQUIRE_NATS=1 makes it a failure.
inline void skip_for_lack_of(const std::string& what) {
  const char* const required = std::getenv("TROUPE_REQUIRE_NATS");  // NOLINT(concurrency-mt-unsafe)
  if (required != nullptr && std::string(required) == "1") FAIL() << what << " is not installed";
  GTEST_SKIP() << what << " is not installed";
}
