// Runs part of a test in a process of its own, for cases that end a process or need another environment.
#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <optional>
#include <string>

namespace cast {

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread of a test uses the environment, or exits.

/// Sets a variable for the children that start while it lives.
class ChildEnvironment {
 public:
  ChildEnvironment(const char* name, const char* value) : name_(name) {
    if (const char* const before = std::getenv(name)) before_ = before;
    setenv(name, value, 1);
  }
  ChildEnvironment(const ChildEnvironment&) = delete;
  ChildEnvironment& operator=(const ChildEnvironment&) = delete;
  ~ChildEnvironment() { before_ ? setenv(name_, before_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> before_;
};

/// Runs `body` with a time limit, and exits as `main` would. GoogleTest prints no failures in a child, so this does.
template <class Body>
[[noreturn]] void run_as_child(const Body& body) {
  alarm(60);
  body();
  const testing::TestResult& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
  for (int i = 0; i < result.total_part_count(); ++i) std::cerr << result.GetTestPartResult(i);
  std::exit(result.Failed() ? 1 : 0);
}

// NOLINTEND(concurrency-mt-unsafe)

/// Starts the test again in a new process, which runs `body` at this point and must end in that way.
template <class Body, class End = testing::ExitedWithCode>
void expect_of_child(const Body& body, const End& end = End(0),
                     const testing::Matcher<const std::string&>& errors = testing::_) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(run_as_child(body), end, errors);
}

}  // namespace cast
